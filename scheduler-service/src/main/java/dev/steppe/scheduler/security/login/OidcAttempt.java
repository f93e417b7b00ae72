package dev.steppe.scheduler.security.login;

import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.Durations;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import java.time.Duration;
import java.time.Instant;

/**
 * The secrets of one sign-in through a browser. All follow from {@code state} and the cluster's secret, so a scheduler
 * stores nothing for a caller who is still unknown, and a new leader can finish what the last one began.
 */
record OidcAttempt(String state, String nonce, String codeVerifier) {
    private static final Duration LIFETIME = Duration.ofMinutes(10);

    /** What the two calls of a sign-in must agree on. The client's nonce appears in no URL, so a stolen code is useless. */
    record Binding(String method, String redirectUri, String clientNonce) {}

    static OidcAttempt begin(String clusterSecret, Binding binding, Instant now) {
        return of(
                clusterSecret,
                binding,
                now.plus(LIFETIME).getEpochSecond() + "-" + Secrets.random().substring(32));
    }

    static OidcAttempt resume(String clusterSecret, Binding binding, String state, Instant now) {
        OidcAttempt attempt = of(clusterSecret, binding, state.substring(0, Math.max(0, state.lastIndexOf('-'))));
        if (!Secrets.equal(state, attempt.state())) {
            throw Refusal.forbidden(
                    "Permission denied: State is not that of a sign-in that this client began; sign in again");
        }
        if (Long.parseLong(state.substring(0, state.indexOf('-'))) < now.getEpochSecond()) {
            throw Refusal.forbidden(
                    "Permission denied: the sign-in took more than " + Durations.format(LIFETIME) + "; sign in again");
        }
        return attempt;
    }

    @Override
    public String toString() {
        return "OidcAttempt[hidden]";
    }

    private static OidcAttempt of(String clusterSecret, Binding binding, String head) {
        String key = Secrets.derive(clusterSecret, "steppe oidc " + Json.MAPPER.writeValueAsString(binding) + head);
        return new OidcAttempt(
                head + "-" + Secrets.derive(key, "state"),
                Secrets.derive(key, "nonce"),
                Secrets.derive(key, "verifier"));
    }
}
