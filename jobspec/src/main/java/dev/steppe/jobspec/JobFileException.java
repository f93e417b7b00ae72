package dev.steppe.jobspec;

/** A job file cannot be read. The message is for its author: it gives the place, the line and, if known, the fix. */
public final class JobFileException extends RuntimeException {
    private static final long serialVersionUID = 1;

    JobFileException(String message) {
        super(message, null, false, false);
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
