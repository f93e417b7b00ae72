package dev.steppe.scheduler.discovery.kv;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The body of {@code /v1/session/create}. {@code checks} is the older name for both other lists. */
record SessionRequest(
        String name,
        String node,
        JsonNode lockDelay,
        String behavior,
        String ttl,
        @Nullable List<String> checks,
        @Nullable List<String> nodeChecks,
        List<CheckReference> serviceChecks) {
    private static final int MAX_SESSIONS = 100_000;
    private static final int MAX_CHECKS = 64;
    private static final Duration MIN_TTL = Duration.ofSeconds(10);
    private static final Duration MAX_TTL = Duration.ofHours(24);
    private static final Duration DEFAULT_LOCK_DELAY = Duration.ofSeconds(15);

    /** A bare number below this is seconds, and any other nanoseconds. */
    private static final long LEAST_NANOS = 1_000;

    record CheckReference(String id) {}

    /** The command that creates the session on a node. The caller checks {@link #hasValidTtl} first. */
    Command<LockSession> toCommand(String nodeName) {
        Problems problems = new Problems();
        problems.require(
                name.length() <= KeyValuePair.MAX_KEY_LENGTH,
                "Name",
                "is longer than " + KeyValuePair.MAX_KEY_LENGTH + " characters");
        problems.require(Set.of("", "release", "delete").contains(behavior), "Behavior", "must be release or delete");
        Optional<Duration> delay = delay().filter(time -> !time.isNegative());
        problems.require(delay.isPresent(), "LockDelay", "must be a duration such as 15s");
        List<String> all = allChecks();
        problems.require(all.size() <= MAX_CHECKS, "Checks", "a session can have at most " + MAX_CHECKS);
        problems.refuseIfAny("invalid session");
        return tx -> {
            SessionChecks.failure(tx, nodeName, all).ifPresent(why -> {
                throw Refusal.invalid("cannot create the session: " + why);
            });
            if (tx.rows(LockSession.TABLE).all().size() >= MAX_SESSIONS) {
                throw Refusal.conflict(
                        "there are " + MAX_SESSIONS + " sessions already; destroy some, and give new ones a TTL");
            }
            return tx.put(new LockSession(
                    tx.newId(),
                    name,
                    tx.catalogNodes().named(nodeName).orElseThrow().name(),
                    delay.orElseThrow(),
                    behavior.equals("delete"),
                    ttl,
                    all,
                    tx.index()));
        };
    }

    boolean hasValidTtl() {
        return ttl.isEmpty()
                || Durations.parse(ttl).filter(SessionRequest::isAllowedTtl).isPresent();
    }

    private static boolean isAllowedTtl(Duration time) {
        return time.isZero() || (time.compareTo(MIN_TTL) >= 0 && time.compareTo(MAX_TTL) <= 0);
    }

    private Optional<Duration> delay() {
        if (lockDelay.isMissingNode()) {
            return Optional.of(DEFAULT_LOCK_DELAY);
        }
        if (lockDelay.isString()) {
            return Durations.parse(lockDelay.stringValue());
        }
        return Optional.of(lockDelay)
                .filter(JsonNode::canConvertToLong)
                .map(JsonNode::longValue)
                .map(number -> number < LEAST_NANOS ? Duration.ofSeconds(number) : Duration.ofNanos(number));
    }

    private List<String> allChecks() {
        Set<String> all = new LinkedHashSet<>();
        if (checks == null && nodeChecks == null) {
            all.add(SessionChecks.NODE_ALIVE);
        }
        all.addAll(requireNonNullElse(nodeChecks, List.of()));
        all.addAll(requireNonNullElse(checks, List.of()));
        serviceChecks.forEach(check -> all.add(check.id()));
        return List.copyOf(all);
    }
}
