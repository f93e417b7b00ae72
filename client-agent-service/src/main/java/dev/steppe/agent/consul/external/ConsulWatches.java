package dev.steppe.agent.consul.external;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Follows routes of a real Consul for all of the node's tasks, with one blocking query for each route. While Consul is
 * down, the last answers stand.
 */
final class ConsulWatches implements AutoCloseable {
    /** Consul allows a client 200 connections, which Nomad's agent on this machine shares. Further routes are polled. */
    private static final int MAX_BLOCKING_QUERIES = 64;

    private static final int MAX_PLAIN_QUERIES = 8;

    private static final String SELF = "agent/self";
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(5);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(1);
    private static final Duration MIN_INTERVAL = Duration.ofMillis(100);
    private static final Duration WAIT = Duration.ofMinutes(1);

    /** Longer than a task takes between two of its waits. */
    private static final Duration KEEP_UNUSED = Duration.ofSeconds(30);

    private final ConsulClient consul;
    private final Semaphore blockingQueries = new Semaphore(MAX_BLOCKING_QUERIES);
    private final Semaphore plainQueries = new Semaphore(MAX_PLAIN_QUERIES);
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final Map<String, Watch> watches = new HashMap<>();

    /** Guarded by the outer object. */
    private static final class Watch {
        @Nullable
        JsonNode answer;

        @Nullable
        Refusal failure;

        int readers;
        Instant lastRead = Instant.now();
    }

    ConsulWatches(ConsulClient consul) {
        this.consul = consul;
    }

    /**
     * The answers of these routes, once any is not the one in {@code seen} or {@code wait} has passed. Throws the failure
     * of a route that has never answered.
     */
    synchronized Map<String, JsonNode> await(Set<String> targets, Map<String, JsonNode> seen, Duration wait)
            throws InterruptedException {
        Map<String, Watch> wanted = targets.stream().collect(Collectors.toMap(target -> target, this::watchOf));
        wanted.values().forEach(watch -> watch.readers++);
        try {
            Instant deadline = Instant.now().plus(wait);
            while (true) {
                Map<String, JsonNode> answers = answersOf(wanted);
                boolean complete = answers.size() == wanted.size();
                if (complete && (!answers.equals(seen) || !Instant.now().isBefore(deadline))) {
                    return answers;
                }
                wait(complete ? Math.max(1, Instant.now().until(deadline).toMillis()) : 0);
            }
        } finally {
            for (Watch watch : wanted.values()) {
                watch.readers--;
                watch.lastRead = Instant.now();
            }
        }
    }

    /** Consul may know this machine by another name than Steppe does. */
    String ownNodeName() throws InterruptedException {
        JsonNode self =
                requireNonNull(await(Set.of(SELF), Map.of(), Duration.ZERO).get(SELF));
        return self.path("Config").path("NodeName").asString("");
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private static Map<String, JsonNode> answersOf(Map<String, Watch> wanted) {
        Map<String, JsonNode> answers = new HashMap<>();
        wanted.forEach((target, watch) -> {
            if (watch.answer != null) {
                answers.put(target, watch.answer);
            } else if (watch.failure != null) {
                throw watch.failure;
            }
        });
        return answers;
    }

    private Watch watchOf(String target) {
        return watches.computeIfAbsent(target, _ -> {
            Watch watch = new Watch();
            threads.execute(() -> follow(target, watch));
            return watch;
        });
    }

    private void follow(String target, Watch watch) {
        try {
            for (long index = 0; !dropIfUnused(target, watch); ) {
                try {
                    ConsulClient.Reply reply = fetch(target, index);
                    // An index that has gone back is from a Consul that started again.
                    index = reply.index() < index ? 0 : reply.index();
                    note(watch, reply.json(), null);
                    Thread.sleep(reply.index() == 0 ? POLL_INTERVAL : MIN_INTERVAL); // some routes cannot block
                } catch (Refusal e) {
                    index = 0;
                    note(
                            watch,
                            null,
                            new Refusal(
                                    e.kind() == Refusal.Kind.FORBIDDEN ? e.kind() : Refusal.Kind.DEPENDENCY_FAILED,
                                    "Cannot read " + Problems.quote(target) + ": " + e.getMessage()));
                    Thread.sleep(RETRY_DELAY);
                }
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    private ConsulClient.Reply fetch(String target, long index) throws InterruptedException {
        if (index > 0 && blockingQueries.tryAcquire(POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
            try {
                String blocking =
                        (target.contains("?") ? "&" : "?") + "index=" + index + "&wait=" + WAIT.toSeconds() + "s";
                return consul.get(target + blocking, WAIT);
            } finally {
                blockingQueries.release();
            }
        }
        plainQueries.acquire();
        try {
            return consul.get(target, Duration.ZERO);
        } finally {
            plainQueries.release();
        }
    }

    private synchronized void note(Watch watch, @Nullable JsonNode answer, @Nullable Refusal failure) {
        watch.failure = failure;
        if (answer == null ? watch.answer == null : !answer.equals(watch.answer)) {
            watch.answer = answer;
            notifyAll();
        }
    }

    private synchronized boolean dropIfUnused(String target, Watch watch) {
        return watch.readers == 0
                && watch.lastRead.plus(KEEP_UNUSED).isBefore(Instant.now())
                && watches.remove(target, watch);
    }
}
