package dev.steppe.cli.client;

import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.ErrorCode;

/** The cluster answered with an error, or, if the status is {@link #NO_ANSWER}, did not answer. */
public final class ApiRequestException extends CommandFailedException {
    static final int NO_ANSWER = 0;
    private static final long serialVersionUID = 1;

    private final int status;
    private final ErrorCode code;

    ApiRequestException(int status, String message) {
        this(status, ErrorCode.UNAVAILABLE, message);
    }

    ApiRequestException(int status, ErrorCode code, String message) {
        super(message);
        this.status = status;
        this.code = code;
    }

    public ApiRequestException withMessage(String message) {
        return new ApiRequestException(status, code, message);
    }

    public int status() {
        return status;
    }

    public ErrorCode code() {
        return code;
    }

    public boolean wasAnswered() {
        return status != NO_ANSWER;
    }

    public boolean isNotFound() {
        return status == 404;
    }

    public boolean isForbidden() {
        return status == 403;
    }

    public boolean isConflict() {
        return status == 409;
    }

    /** Whether the same read may work in a moment, as after a change of leader. */
    public boolean isTransient() {
        return status == NO_ANSWER || status == 429 || (status >= 502 && status <= 504);
    }
}
