package dev.steppe.model.protocol;

import java.time.Duration;
import java.util.List;

/**
 * {@code POST /internal/v1/node/{id}/identity}: a freshly signed JWT for one task of an allocation that the node runs.
 *
 * @param name the identity's name, which ends the token's {@code sub}
 * @param ttl zero for a token without {@code exp}
 */
public record IdentityTokenRequest(String allocationId, String task, String name, List<String> audience, Duration ttl) {
    /** The name of the identity that has none in the job. */
    public static final String DEFAULT_NAME = "default";

    /** The audience that Steppe's own API accepts. */
    public static final String API_AUDIENCE = "nomadproject.io";

    public record Reply(String token) {
        @Override
        public String toString() {
            return "Reply[hidden]";
        }
    }
}
