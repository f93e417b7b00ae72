package dev.steppe.gotemplate.sockaddr;

import java.math.BigInteger;
import java.net.InetAddress;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An IPv4 or IPv6 address, as a number of {@code bits} bits, with the length of its network's prefix. */
public record IpNetwork(BigInteger address, int bits, int prefix) {
    public static IpNetwork of(InetAddress address, int prefix) {
        return new IpNetwork(new BigInteger(1, address.getAddress()), address.getAddress().length * Byte.SIZE, prefix);
    }

    /**
     * Reads {@code 10.0.0.0/8}, or one address. No name is looked up.
     *
     * @throws IllegalArgumentException for any other text
     */
    public static IpNetwork parse(String text) {
        String[] parts = text.strip().split("/", 2);
        InetAddress address = InetAddress.ofLiteral(parts[0]);
        int bits = address.getAddress().length * Byte.SIZE;
        int prefix = parts.length == 1 ? bits : Integer.parseInt(parts[1]);
        if (prefix < 0 || prefix > bits) {
            throw new IllegalArgumentException("the prefix is longer than the address");
        }
        return of(address, prefix);
    }

    public boolean contains(IpNetwork other) {
        return bits == other.bits && first().equals(other.withPrefix(prefix).first());
    }

    IpNetwork withPrefix(int length) {
        return new IpNetwork(address, bits, length);
    }

    /** Wraps around at the ends of the address space. */
    IpNetwork withAddress(BigInteger value) {
        return new IpNetwork(value.mod(BigInteger.ONE.shiftLeft(bits)), bits, prefix);
    }

    BigInteger size() {
        return BigInteger.ONE.shiftLeft(bits - prefix);
    }

    BigInteger first() {
        return address.subtract(address.mod(size()));
    }

    BigInteger last() {
        return first().add(size()).subtract(BigInteger.ONE);
    }

    /** The address cut into numbers of {@code width} bits, each in that radix. */
    String parts(int width, int radix, String separator) {
        return IntStream.range(0, bits / width)
                .mapToObj(i -> address.shiftRight(bits - (i + 1) * width)
                        .mod(BigInteger.ONE.shiftLeft(width))
                        .toString(radix))
                .collect(Collectors.joining(separator));
    }

    /** IPv6 is in its canonical form, which leaves out the longest run of zeros. */
    String text() {
        if (bits == Integer.SIZE) {
            return parts(8, 10, ".");
        }
        String full = ":" + parts(16, 16, ":") + ":";
        for (int zeros = 8; zeros > 1 && !full.contains("::"); zeros--) {
            full = full.replaceFirst(":" + "0:".repeat(zeros), "::");
        }
        return full.replaceAll("^:(?!:)|(?<!:):$", "");
    }

    @Override
    public String toString() {
        return prefix == bits ? text() : text() + "/" + prefix;
    }
}
