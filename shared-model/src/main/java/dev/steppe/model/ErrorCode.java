package dev.steppe.model;

import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Why a request failed, for programs. A code keeps its name and meaning, whereas a message may be reworded. */
public enum ErrorCode {
    // The first code of each status is its general one.
    INVALID(400),
    DEPLOYMENT_ACTIVE(400),
    POLICY_FAILED(400),
    UPGRADE_REQUIRED(400),
    QUOTA_EXCEEDED(400),
    FORBIDDEN(403),
    NOT_FOUND(404),
    METHOD_NOT_ALLOWED(405),
    CONFLICT(409),
    INDEX_MISMATCH(409),
    TOO_LARGE(413),
    DEPENDENCY_FAILED(424),
    OVERLOADED(429),
    INTERNAL(500),
    UNSUPPORTED(501),
    OUTCOME_UNKNOWN(502),
    UNAVAILABLE(503),
    NO_LEADER(503);

    /** Every error reply has its code in this header. */
    public static final String HEADER = "X-Steppe-Error";

    private final int status;

    ErrorCode(int status) {
        this.status = status;
    }

    /** The general code of an error status. */
    public static ErrorCode of(int status) {
        return Arrays.stream(values())
                .filter(it -> it.status == status)
                .findFirst()
                .orElse(status < 500 ? INVALID : INTERNAL);
    }

    /** The code of a reply. An older server sends no header, and a newer one may send a code that is unknown here. */
    public static ErrorCode of(int status, @Nullable String header) {
        return Arrays.stream(values())
                .filter(it -> it.status == status && it.wireName().equals(header))
                .findFirst()
                .orElseGet(() -> of(status));
    }

    public int status() {
        return status;
    }

    /** As it appears in the header. */
    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
