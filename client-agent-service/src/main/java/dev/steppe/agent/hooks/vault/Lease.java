package dev.steppe.agent.hooks.vault;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * How long a token or a secret lasts. It is renewed about halfway, and replaced with a third of its time left, so that a
 * group has time to restart in turn.
 *
 * @param full what it lasted when it was new
 */
record Lease(Duration full, Instant expiry, boolean renewable) {
    static final Instant NEVER = Instant.parse("9999-01-01T00:00:00Z");

    private static final long MAX_SECONDS = Duration.ofDays(36_500).toSeconds();
    private static final long FIRST_RETRY_MILLIS = 500;
    private static final long MAX_RETRY_MILLIS = 10_000;

    /** Of a secret's reply, or of its {@code auth}. Null for one that never ends. */
    static @Nullable Lease of(JsonNode reply) {
        Duration time = durationOf(reply);
        return time.isZero()
                ? null
                : new Lease(
                        time, Instant.now().plus(time), reply.path("renewable").asBoolean(false));
    }

    static Lease until(long epochSecond) {
        Instant now = Instant.now();
        Duration time = Duration.ofSeconds(Math.clamp(epochSecond - now.getEpochSecond(), 1, MAX_SECONDS));
        return new Lease(time, now.plus(time), false);
    }

    /** When to try again after that many failures in a row. */
    static Instant retryTime(int failures) {
        long longest = Math.min(FIRST_RETRY_MILLIS << Math.min(failures, 10), MAX_RETRY_MILLIS);
        return Instant.now().plusMillis(ThreadLocalRandom.current().nextLong(longest / 2, longest));
    }

    /** Vault grants less than was asked for as the longest life of a lease comes near. */
    Lease renewed(JsonNode reply) {
        return new Lease(full, Instant.now().plus(durationOf(reply)), renewable);
    }

    boolean hasExpired() {
        return !left().isPositive();
    }

    boolean isRunningOut() {
        return left().compareTo(full.dividedBy(3)) <= 0;
    }

    /** Varies, so that tasks that started together do not stay in step. */
    Instant nextStep() {
        long percentLeft = renewable
                ? ThreadLocalRandom.current().nextLong(50, 60)
                : ThreadLocalRandom.current().nextLong(30, 34);
        return expiry.minus(
                (renewable ? left() : full).multipliedBy(percentLeft).dividedBy(100));
    }

    private Duration left() {
        return Duration.between(Instant.now(), expiry);
    }

    private static Duration durationOf(JsonNode reply) {
        return Duration.ofSeconds(Math.clamp(reply.path("lease_duration").asLong(0), 0, MAX_SECONDS));
    }
}
