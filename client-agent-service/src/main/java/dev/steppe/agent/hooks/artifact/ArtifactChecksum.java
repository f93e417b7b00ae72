package dev.steppe.agent.hooks.artifact;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Problems;
import dev.steppe.model.TextDecoder;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/** The digest that a download must have, as the {@code checksum} option gives it or a published file lists it. */
record ArtifactChecksum(String type, String digits) {
    private static final int MAX_LIST_BYTES = 4 * 1024 * 1024;
    private static final Map<String, String> ALGORITHMS =
            Map.of("md5", "MD5", "sha1", "SHA-1", "sha256", "SHA-256", "sha512", "SHA-512");
    private static final Map<Integer, String> TYPE_BY_DIGITS =
            Map.of(32, "md5", 40, "sha1", 64, "sha256", 128, "sha512");

    /** {@code digits  name}, as {@code sha256sum} writes it, or the digits alone. */
    private static final Pattern GNU_LINE = Pattern.compile("(?<digits>\\p{XDigit}{32,128}+)(?:\\s++\\*?(?<name>.+))?");

    private static final Pattern BSD_LINE =
            Pattern.compile("[\\w-]++ ?\\((?<name>.+)\\) ?= (?<digits>\\p{XDigit}{32,128})");

    static ArtifactChecksum parse(String option) throws IOException {
        String[] parts = option.toLowerCase(Locale.ROOT).split(":", 2);
        String type = parts.length == 1 ? TYPE_BY_DIGITS.getOrDefault(option.length(), "sha256") : parts[0];
        if (!ALGORITHMS.containsKey(type)) {
            throw new IOException("a checksum is md5, sha1, sha256, sha512 or file, not " + Problems.quote(type));
        }
        return new ArtifactChecksum(type, parts[parts.length - 1]);
    }

    /** Finds the line whose name is the longest end of {@code path}. Failing that, one with the same last name will do. */
    static ArtifactChecksum find(InputStream list, String path) throws IOException {
        byte[] bytes = list.readNBytes(MAX_LIST_BYTES + 1);
        if (bytes.length > MAX_LIST_BYTES) {
            throw new IOException("it is longer than " + MAX_LIST_BYTES + " bytes");
        }
        String lastName = path.substring(path.lastIndexOf('/'));
        String found = null;
        int best = -1;
        for (String text : decode(bytes).split("\n", -1)) {
            Matcher line = GNU_LINE.matcher(text.strip());
            if (line.matches() || line.usePattern(BSD_LINE).matches()) {
                String name =
                        line.group("name") == null ? "" : line.group("name").replaceFirst("^(\\.?/)?", "/");
                int fit = path.endsWith(name) ? name.length() : name.endsWith(lastName) ? 0 : -1;
                if (fit > best) {
                    best = fit;
                    found = line.group("digits");
                }
            }
        }
        if (found == null) {
            throw new IOException("it has no checksum for " + Problems.quote(lastName.substring(1)));
        }
        return parse(found);
    }

    MessageDigest newDigest() {
        return DigestUtils.getDigest(requireNonNull(ALGORITHMS.get(type)));
    }

    void verify(MessageDigest digest) throws IOException {
        String actual = HexFormat.of().formatHex(digest.digest());
        if (!actual.equals(digits)) {
            throw new IOException("checksums did not match: expected " + digits + ", got " + actual);
        }
    }

    private static String decode(byte[] list) throws IOException {
        try {
            return TextDecoder.decode("list", list);
        } catch (TextDecoder.InvalidTextException e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
