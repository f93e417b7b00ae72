package dev.steppe.system.faults;

import dev.steppe.model.ErrorCode;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.Waits;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Clients that take turns at one lock through an agent's Consul port. A holder stays until it has renewed its session and
 * read the key twice, so whoever holds the lock when a leader fails still holds it under the next one.
 */
final class LockContenders implements AutoCloseable {
    private static final int CONTENDERS = 3;
    private static final int CHECKS_PER_TURN = 2;
    private static final String KEY = "/v1/kv/faults/lock";
    private static final Duration PACE = Duration.ofMillis(100);

    private final ApiTestClient consul;
    private final AcknowledgedWrites ledger;
    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicLong lastLockIndex = new AtomicLong();
    private final AtomicInteger turns = new AtomicInteger();
    private final List<Thread> threads;

    LockContenders(URI consulPort, AcknowledgedWrites ledger) {
        this.consul = new ApiTestClient(consulPort);
        this.ledger = ledger;
        this.threads = Stream.generate(() -> Thread.startVirtualThread(this::contend))
                .limit(CONTENDERS)
                .toList();
    }

    /** Waits until the lock has been taken again. */
    void awaitProgress() {
        int before = turns.get();
        Waits.until(
                "the lock to change hands",
                () -> turns.get() > before + 1 || !ledger.violations().isEmpty());
    }

    int turns() {
        return turns.get();
    }

    private void contend() {
        try {
            // No fault lasts as long as this TTL, so a session that ends is a violation.
            Map<String, Object> request = Map.of("TTL", "120s", "Checks", List.of());
            String session =
                    answer("PUT", "/v1/session/create", request).path("ID").asString();
            while (true) {
                Thread.sleep(PACE);
                answer("PUT", "/v1/session/renew/" + session, null);
                if (answer("PUT", KEY + "?acquire=" + session, session).asBoolean()) {
                    hold(session);
                    answer("PUT", KEY + "?release=" + session, null);
                }
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    private void hold(String session) throws InterruptedException {
        if (inside.incrementAndGet() > 1) {
            ledger.violated("the lock had two holders at once");
        }
        long lockIndex = 0;
        for (int check = 0; check < CHECKS_PER_TURN; check++) {
            Thread.sleep(PACE);
            answer("PUT", "/v1/session/renew/" + session, null);
            JsonNode key = answer("GET", KEY, null).path(0);
            lockIndex = key.path("LockIndex").asLong();
            if (!key.path("Session").asString("").equals(session)) {
                ledger.violated("the holder %s lost the lock: %s".formatted(session, key));
            }
        }
        if (lastLockIndex.getAndSet(lockIndex) >= lockIndex) {
            ledger.violated("two turns at the lock had the LockIndex " + lockIndex);
        }
        turns.incrementAndGet();
        inside.decrementAndGet();
    }

    /** Repeats a request until it succeeds. Each of these is safe to repeat. */
    private JsonNode answer(String method, String path, @Nullable Object body) throws InterruptedException {
        while (true) {
            try {
                ApiTestClient.Reply reply = consul.request(method, path, body);
                if (reply.status() == 200) {
                    return reply.json();
                }
                // On this port, a read that finds no leader is 500.
                if (reply.status() != 500
                        || reply.headers().allValues(ErrorCode.HEADER).contains("internal")) {
                    ledger.declined(method + " " + path, reply);
                }
            } catch (UncheckedIOException _) {
                // It timed out, or this thread was interrupted.
            }
            Thread.sleep(PACE);
        }
    }

    @Override
    public void close() {
        threads.forEach(Thread::interrupt);
    }
}
