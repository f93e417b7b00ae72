package dev.steppe.system.faults;

import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Clients that register jobs and race to scale others, through every gateway and scheduler, and note what they are
 * told. They do not wait for each other, so requests pile up at a frozen process and meet it when it wakes.
 */
final class LoadGenerator implements AutoCloseable {
    static final List<String> SCALED = List.of("scaled-a", "scaled-b");

    /** Together with the steady job, more than the nodes can hold. */
    private static final int LARGEST_COUNT = 6;

    private static final Duration PACE = Duration.ofMillis(100);
    private static final int MOST_IN_FLIGHT = 200;

    private final FaultTestCluster cluster;
    private final Random random;
    private final LockContenders locks;
    private final AcknowledgedWrites ledger = new AcknowledgedWrites();
    private final AtomicInteger registrations = new AtomicInteger();
    private final Semaphore inFlight = new Semaphore(MOST_IN_FLIGHT);
    private final ScheduledExecutorService ticks = Executors.newSingleThreadScheduledExecutor();

    LoadGenerator(FaultTestCluster cluster, long seed) {
        this.cluster = cluster;
        this.random = new Random(seed);
        this.locks = new LockContenders(cluster.consul(), ledger);
        var _ = ticks.scheduleWithFixedDelay(this::tick, 0, PACE.toMillis(), TimeUnit.MILLISECONDS);
    }

    AcknowledgedWrites ledger() {
        return ledger;
    }

    LockContenders locks() {
        return locks;
    }

    /** Waits for writes of both kinds that began after this call. */
    void awaitProgress() {
        Map<String, Long> before = ledger.jobIndexes();
        int registered = ledger.registered().size();
        Waits.until(
                "writes to be acknowledged",
                () -> ledger.registered().size() >= registered + 10
                        && !ledger.jobIndexes().equals(before));
    }

    /** Registers a job with nothing to run, and returns the ID of its evaluation if that is acknowledged. */
    Optional<String> register(LaunchedServer server) {
        String id = "registered-" + registrations.incrementAndGet();
        long floor = ledger.highestIndex();
        Optional<ApiTestClient.Reply> reply =
                send(server, "POST", "/v1/jobs", Map.of("Job", TestJobs.service(id, 0, "true")));
        reply.filter(it -> it.status() == 503).ifPresent(_ -> ledger.refused(id));
        Optional<JsonNode> written = reply.filter(it -> it.status() == 200).map(ApiTestClient.Reply::json);
        written.ifPresent(it -> ledger.registered(id, it.path("JobModifyIndex").asLong(), floor));
        return written.map(it -> it.path("EvalID").asString());
    }

    private void tick() {
        LaunchedServer registrar = anyServer();
        LaunchedServer reader = anyServer();
        List<LaunchedServer> rivals = List.of(anyServer(), anyServer());
        String job = SCALED.get(random.nextInt(SCALED.size()));
        boolean scales = random.nextInt(3) == 0;
        boolean up = random.nextInt(5) < 3;
        launch(() -> register(registrar));
        launch(() -> read(reader, job).filter(_ -> scales).ifPresent(status -> race(rivals, job, status, up)));
    }

    private Optional<JsonNode> read(LaunchedServer server, String job) {
        long floor = ledger.jobIndexes().getOrDefault(job, 0L);
        Optional<JsonNode> found = send(server, "GET", "/v1/job/" + job, null)
                .filter(it -> it.status() == 200)
                .map(ApiTestClient.Reply::json);
        found.ifPresent(it -> ledger.read(job, it.path("JobModifyIndex").asLong(), floor, server));
        return found;
    }

    private void race(List<LaunchedServer> rivals, String id, JsonNode job, boolean up) {
        int count = job.at("/TaskGroups/0/Count").asInt();
        int next = count == 0 || (up && count < LARGEST_COUNT) ? count + 1 : count - 1;
        long guard = job.path("JobModifyIndex").asLong();
        for (LaunchedServer rival : rivals) {
            launch(() -> {
                long floor = ledger.highestIndex();
                send(rival, "POST", "/v1/job/" + id + "/scale", TestJobs.scaleTo(next, guard))
                        .filter(reply -> reply.status() == 200)
                        .ifPresent(reply -> ledger.scaled(
                                id, guard, reply.json().path("JobModifyIndex").asLong(), floor));
            });
        }
    }

    private Optional<ApiTestClient.Reply> send(
            LaunchedServer server, String method, String path, @Nullable Object body) {
        try {
            ApiTestClient.Reply reply = server.api().request(method, path, body);
            if (reply.status() != 200) {
                ledger.declined(method + " " + path, reply);
            }
            return Optional.of(reply);
        } catch (UncheckedIOException _) {
            return Optional.empty();
        }
    }

    private LaunchedServer anyServer() {
        List<LaunchedServer> servers = random.nextBoolean() ? cluster.gateways() : cluster.schedulers();
        return servers.get(random.nextInt(servers.size()));
    }

    private void launch(Runnable client) {
        if (inFlight.tryAcquire()) {
            Thread.startVirtualThread(() -> {
                try {
                    client.run();
                } catch (RuntimeException e) {
                    ledger.violated("a client failed: " + e);
                } finally {
                    inFlight.release();
                }
            });
        }
    }

    @Override
    public void close() {
        locks.close();
        ticks.close();
    }
}
