package dev.steppe.agent.hooks.template;

import dev.steppe.gotemplate.TemplateException;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads {@code NAME=value} lines, with comments, {@code export} and quotes as a shell has them, but no expansion. */
final class EnvFileParser {
    private final String text;
    private int position;

    private EnvFileParser(String text) {
        this.text = text;
    }

    static Map<String, String> parse(String text) {
        if (text.indexOf('\0') >= 0 && text.matches("(?s)(\\x{DCFF}\\x{DCFE}|\\x{DCFE}\\x{DCFF}).*")) {
            throw new TemplateException("the rendered environment is UTF-16; save its source as UTF-8");
        }
        EnvFileParser file = new EnvFileParser(text + "\n");
        Map<String, String> variables = new LinkedHashMap<>();
        while (file.position < file.text.length()) {
            file.line(variables);
        }
        return variables;
    }

    private void line(Map<String, String> variables) {
        // Editors on Windows start a file with a byte order mark, and a template may join several files.
        position += text.charAt(position) == '\uFEFF' ? 1 : 0;
        int end = text.indexOf('\n', position);
        String line = text.substring(position, end);
        if (line.isBlank() || line.strip().startsWith("#")) {
            position = end + 1;
            return;
        }
        int equals = line.indexOf('=');
        String name = line.substring(0, Math.max(equals, 0)).strip().replaceFirst("^export\\s+", "");
        if (!name.matches("[A-Za-z_][\\w./-]*")) {
            throw error("is not of the form NAME=value");
        }
        position += equals + 1;
        String value = value();
        if (value.indexOf('\0') >= 0) {
            throw error("holds a NUL character");
        }
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(value)) {
            throw error("is not UTF-8; save its source as UTF-8");
        }
        variables.put(name, value);
        position = text.indexOf('\n', position) + 1;
    }

    /** Blanks around the value are dropped unless they are quoted. */
    private String value() {
        StringBuilder value = new StringBuilder();
        int trimmedLength = 0;
        for (char next = text.charAt(position); next != '\n' && next != '#'; next = text.charAt(++position)) {
            if (next == '"' || next == '\'') {
                quoted(next, value);
            } else if (!Character.isWhitespace(next) || !value.isEmpty()) {
                value.append(next);
            }
            trimmedLength = Character.isWhitespace(next) ? trimmedLength : value.length();
        }
        return value.substring(0, trimmedLength);
    }

    private void quoted(char quote, StringBuilder value) {
        for (position++; text.charAt(position) != quote; position++) {
            if (text.charAt(position) == '\n') {
                throw error("has an unmatched " + quote + "; pipe the value through toJSON");
            }
            value.append(
                    quote == '"' && text.charAt(position) == '\\'
                            ? escaped(text.charAt(++position))
                            : text.charAt(position));
        }
    }

    private char escaped(char letter) {
        int simple = "\"\\/bfnrt".indexOf(letter);
        if (simple >= 0) {
            return "\"\\/\b\f\n\r\t".charAt(simple);
        }
        if (letter == 'u'
                && position + 5 < text.length()
                && text.substring(position + 1, position + 5).chars().allMatch(HexFormat::isHexDigit)) {
            position += 4;
            return (char) HexFormat.fromHexDigits(text, position - 3, position + 1);
        }
        throw error("has an invalid escape");
    }

    /** Never shows the line, which may hold a secret. */
    private TemplateException error(String fault) {
        long line = text.substring(0, position)
                        .chars()
                        .filter(letter -> letter == '\n')
                        .count()
                + 1;
        return new TemplateException("line " + line + " of the rendered environment " + fault);
    }
}
