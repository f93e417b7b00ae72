package dev.steppe.model.protocol.doctor;

/**
 * The result of one check.
 *
 * @param fix what to do about it; empty only if all is well
 */
public record Finding(String check, Severity severity, String summary, String fix) {
    public enum Severity {
        OK,
        /** The cluster works, but is at risk. */
        WARNING,
        /** Something does not work, or is about to stop. */
        PROBLEM
    }

    public static Finding ok(String check, String summary) {
        return new Finding(check, Severity.OK, summary, "");
    }

    public static Finding warning(String check, String summary, String fix) {
        return new Finding(check, Severity.WARNING, summary, fix);
    }

    public static Finding problem(String check, String summary, String fix) {
        return new Finding(check, Severity.PROBLEM, summary, fix);
    }

    public boolean isOk() {
        return severity == Severity.OK;
    }
}
