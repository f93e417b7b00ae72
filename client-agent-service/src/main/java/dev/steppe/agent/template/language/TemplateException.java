package dev.steppe.agent.template.language;

/** A template that cannot be parsed or rendered. */
public final class TemplateException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean located;

    public TemplateException(String message) {
        this(message, false);
    }

    private TemplateException(String message, boolean located) {
        super(message, null, false, false);
        this.located = located;
    }

    static TemplateException at(int line, String message) {
        return new TemplateException("line " + line + ": " + message, true);
    }

    /** Adds the line, unless a deeper part of the template has given its own. */
    TemplateException at(int line) {
        return located ? this : at(line, getMessage());
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
