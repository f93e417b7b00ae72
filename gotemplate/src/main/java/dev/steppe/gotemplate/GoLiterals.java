package dev.steppe.gotemplate;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Locale;

/** Parses and quotes Go's number, character and string literals. */
public final class GoLiterals {
    private static final String ESCAPES = "abfnrtv\\\"'";
    private static final String ESCAPED = "\007\b\f\n\r\t\013\\\"'";

    private GoLiterals() {}

    static Object number(String text) {
        String plain = text.replace("_", "").toLowerCase(Locale.ROOT);
        try {
            if (plain.matches("[+-]?0[bo].+")) {
                return Long.parseLong(plain.replaceFirst("0[bo]", ""), plain.contains("b") ? 2 : 8);
            } else if (plain.matches("[+-]?(0x[0-9a-f]+|\\d+)")) {
                return Long.decode(plain);
            } else if (plain.matches("[+-]?[\\d.]++(e[+-]?\\d+)?")) {
                return Double.parseDouble(plain);
            }
        } catch (NumberFormatException _) {
            // Reported below, as any other bad number is.
        }
        throw new TemplateException("bad number " + TemplateException.quote(text));
    }

    static Long character(String text) {
        if (text.codePointCount(0, text.length()) != 1) {
            throw new TemplateException(
                    "single quotes hold one character; put " + TemplateException.quote(text) + " in double quotes");
        }
        return (long) text.codePointAt(0);
    }

    static String unescape(String body) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int at = 0;
        for (int slash = body.indexOf('\\'); slash >= 0; slash = body.indexOf('\\', at)) {
            bytes.writeBytes(body.substring(at, slash).getBytes(StandardCharsets.UTF_8));
            try {
                at = escape(body, slash + 1, bytes);
            } catch (IllegalArgumentException | IndexOutOfBoundsException _) {
                throw new TemplateException("bad escape in a string; write \\\\ for a backslash, or use backquotes");
            }
        }
        bytes.writeBytes(body.substring(at).getBytes(StandardCharsets.UTF_8));
        return bytes.toString(StandardCharsets.UTF_8);
    }

    /** Writes the escape whose letter is at {@code at}, and returns where it ends. */
    private static int escape(String body, int at, ByteArrayOutputStream bytes) {
        char letter = body.charAt(at);
        if (ESCAPES.indexOf(letter) >= 0) {
            bytes.write(ESCAPED.charAt(ESCAPES.indexOf(letter)));
            return at + 1;
        }
        if (letter == 'u' || letter == 'U') {
            int end = at + (letter == 'u' ? 5 : 9);
            String character = Character.toString(HexFormat.fromHexDigits(body, at + 1, end));
            bytes.writeBytes(character.getBytes(StandardCharsets.UTF_8));
            return end;
        }
        bytes.write(
                letter == 'x' ? HexFormat.fromHexDigits(body, at + 1, at + 3) : Integer.parseInt(body, at, at + 3, 8));
        return at + 3;
    }

    public static String quote(String text) {
        BoundedStringBuilder quoted = new BoundedStringBuilder();
        quoted.add("\"");
        text.codePoints().forEach(point -> {
            int known = point == '\'' ? -1 : ESCAPED.indexOf(point);
            if (known >= 0) {
                quoted.add("\\" + ESCAPES.charAt(known));
            } else if (Character.isISOControl(point)) {
                quoted.add((point < 0x80 ? "\\x" : "\\u00") + HexFormat.of().toHexDigits((byte) point));
            } else {
                quoted.add(Character.toString(point));
            }
        });
        quoted.add("\"");
        return quoted.toString();
    }
}
