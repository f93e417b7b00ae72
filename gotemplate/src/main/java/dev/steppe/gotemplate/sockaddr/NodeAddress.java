package dev.steppe.gotemplate.sockaddr;

import dev.steppe.gotemplate.TemplateException;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * One address of one of the node's network interfaces.
 *
 * @param interfaceFlags any of {@code up}, {@code broadcast}, {@code loopback}, {@code point-to-point} and {@code multicast}
 * @param isDefault whether the default route goes through the interface
 */
public record NodeAddress(String name, List<String> interfaceFlags, boolean isDefault, IpNetwork network) {
    /** The blocks that each RFC sets aside. */
    private static final Map<String, List<IpNetwork>> RFC_BLOCKS = Map.of(
            "1918", networks("10.0.0.0/8 172.16.0.0/12 192.168.0.0/16"),
            "3927", networks("169.254.0.0/16"),
            "4193", networks("fc00::/7"),
            "5737", networks("192.0.2.0/24 198.51.100.0/24 203.0.113.0/24"),
            "6598", networks("100.64.0.0/10"),
            "6890",
                    networks(
                            "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 "
                                    + "192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 64:ff9b::/96 "
                                    + "100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10"));

    /** The blocks that RFC 6890 says routers do not forward. */
    private static final List<IpNetwork> NOT_FORWARDABLE = networks(
            "0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 192.0.0.0/24 192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 "
                    + "::/127 2001:db8::/32 2001:10::/28 fe80::/10");

    private static final List<IpNetwork> LINK_LOCAL = networks("169.254.0.0/16 fe80::/10");
    private static final List<IpNetwork> LOOPBACK = networks("127.0.0.0/8 ::1");

    private static List<IpNetwork> networks(String blocks) {
        return Stream.of(blocks.split(" ", -1)).map(IpNetwork::parse).toList();
    }

    NodeAddress with(IpNetwork other) {
        return new NodeAddress(name, interfaceFlags, isDefault, other);
    }

    boolean isInRfc(String number) {
        List<IpNetwork> blocks = RFC_BLOCKS.get(number);
        if (blocks == null) {
            throw new TemplateException("the RFCs that are known are " + new TreeSet<>(RFC_BLOCKS.keySet()));
        }
        return isIn(blocks);
    }

    boolean hasFlag(String flag) {
        return switch (flag) {
            case "up", "broadcast", "loopback", "point-to-point", "multicast" -> interfaceFlags.contains(flag);
            case "down" -> !interfaceFlags.contains("up");
            case "forwardable" -> !isIn(NOT_FORWARDABLE);
            case "link-local unicast" -> isIn(LINK_LOCAL);
            case "global unicast" -> !isIn(LINK_LOCAL) && !isIn(LOOPBACK);
            case "unspecified" -> network.address().signum() == 0;
            case "interface-local multicast" -> isIn(networks("ff01::/16"));
            case "link-local multicast" -> isIn(networks("224.0.0.0/24 ff02::/16"));
            default -> throw new TemplateException("there is no flag " + TemplateException.quote(flag));
        };
    }

    String attribute(String attribute) {
        boolean isV4 = network.bits() == Integer.SIZE;
        BigInteger margin = isV4 && network.prefix() < 31 ? BigInteger.ONE : BigInteger.ZERO;
        return switch (attribute) {
            case "name" -> name;
            case "flags" -> String.join("|", interfaceFlags).replace("-", "");
            case "type" -> isV4 ? "IPv4" : "IPv6";
            case "string" -> network.toString();
            case "address", "host" -> network.text();
            case "network" -> network.withAddress(network.first()).text();
            case "netmask" -> network.withAddress(network.size().negate()).text();
            case "broadcast" -> network.withAddress(network.last()).text();
            case "first_usable" ->
                network.withAddress(network.first().add(margin)).text();
            case "last_usable" ->
                network.withAddress(network.last().subtract(margin)).text();
            case "mask_bits" -> String.valueOf(network.prefix());
            case "size" -> network.size().toString();
            case "port" -> "0";
            case "binary" -> network.parts(1, 2, "");
            case "hex" -> network.parts(4, 16, "");
            case "octets" -> network.parts(8, 10, " ");
            case "uint32", "uint128" -> network.address().toString();
            default -> throw new TemplateException("there is no attribute " + TemplateException.quote(attribute));
        };
    }

    private boolean isIn(List<IpNetwork> blocks) {
        return blocks.stream().anyMatch(block -> block.contains(network));
    }

    @Override
    public String toString() {
        return network + " " + name;
    }
}
