package dev.steppe.gotemplate;

/** A template that cannot be parsed or rendered. */
public final class TemplateException extends RuntimeException {
    private static final int LONGEST_QUOTE = 160;

    private static final long serialVersionUID = 1;

    private final int line;

    public TemplateException(String message) {
        this(message, 0);
    }

    private TemplateException(String reason, int line) {
        super(reason, null, false, false);
        this.line = line;
    }

    static TemplateException at(int line, String message) {
        return new TemplateException(message, line);
    }

    /** Adds the line, unless a deeper part of the template has given its own. */
    TemplateException at(int where) {
        return line > 0 ? this : at(where, reason());
    }

    /** Counts from 1, and is 0 if the fault is in no one line. */
    public int line() {
        return line;
    }

    /** The message without its line. */
    public String reason() {
        return String.valueOf(super.getMessage());
    }

    @Override
    public String getMessage() {
        return line > 0 ? "line " + line + ": " + reason() : reason();
    }

    /** A template's own text made safe for one line of a message: quoted, escaped and cut to length. */
    public static String quote(Object value) {
        String text = value.toString();
        StringBuilder quoted = new StringBuilder("\"");
        text.codePoints()
                .limit(LONGEST_QUOTE)
                .forEach(point -> quoted.append(
                        Character.isISOControl(point) ? "\\u%04x".formatted(point) : Character.toString(point)));
        return quoted.append(text.codePointCount(0, text.length()) > LONGEST_QUOTE ? "...\"" : "\"")
                .toString();
    }
}
