package dev.steppe.model;

import java.util.Arrays;

/** A request that Steppe will not carry out. The message names the cause and, where there is one, the fix. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The class of a refusal, with its HTTP status. */
    public enum Kind {
        INVALID(400),
        FORBIDDEN(403),
        NOT_FOUND(404),
        CONFLICT(409),
        TOO_LARGE(413),
        /** Another region that the request needs is down. Nothing was applied. */
        DEPENDENCY_FAILED(424),
        OVERLOADED(429),
        UNSUPPORTED(501),
        /** A write may or may not have been applied, so it must not be retried blindly. */
        OUTCOME_UNKNOWN(502),
        /** Nothing was applied; the same request may succeed later or on another replica. */
        UNAVAILABLE(503);

        private final int status;

        Kind(int status) {
            this.status = status;
        }

        public int status() {
            return status;
        }

        private static Kind of(int status) {
            return Arrays.stream(values())
                    .filter(it -> it.status == status)
                    .findFirst()
                    .orElse(status < 500 ? INVALID : OUTCOME_UNKNOWN);
        }
    }

    private final ErrorCode code;
    private final String summary;

    public Refusal(Kind kind, String message) {
        this(ErrorCode.of(kind.status()), message);
    }

    public Refusal(ErrorCode code, String message) {
        this(code, message, message);
    }

    /** @param summary the reply's body, for an error whose whole text Nomad's clients compare */
    public Refusal(ErrorCode code, String summary, String message) {
        // A refusal is an answer, not a fault: a stack trace would only cost time.
        super(message, null, false, false);
        this.code = code;
        this.summary = summary;
    }

    public static Refusal invalid(String message) {
        return new Refusal(Kind.INVALID, message);
    }

    public static Refusal forbidden(String message) {
        return new Refusal(Kind.FORBIDDEN, message);
    }

    /** Clients compare the whole reply with "job not found" and the like. */
    public static Refusal notFound(String what, Object name) {
        return new Refusal(ErrorCode.NOT_FOUND, what + " not found", what + " not found: " + Problems.quote(name));
    }

    public static Refusal conflict(String message) {
        return new Refusal(Kind.CONFLICT, message);
    }

    public static Refusal unavailable(String message) {
        return new Refusal(Kind.UNAVAILABLE, message);
    }

    public Kind kind() {
        return Kind.of(code.status());
    }

    public ErrorCode code() {
        return code;
    }

    /** The body of the reply. Where it is shorter than the message, {@link ErrorDetail} carries that. */
    public String summary() {
        return summary;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
