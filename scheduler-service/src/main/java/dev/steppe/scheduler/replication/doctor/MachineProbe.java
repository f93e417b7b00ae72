package dev.steppe.scheduler.replication.doctor;

import dev.steppe.kit.client.HttpConnectionPool;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.monitoring.DataDiskGauge;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.protocol.doctor.Finding;
import dev.steppe.model.protocol.doctor.MachineChecks;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** Checks the clock, certificates and disk of schedulers and agents, from the metrics that each of them serves. */
final class MachineProbe {
    static final String NETWORK = "network";

    private static final Duration TIMEOUT = Duration.ofSeconds(20);
    private static final int MAX_CONCURRENT = 64;
    private static final int MAX_REPLY_BYTES = 16 << 20;

    record Target(String name, ServiceRole role, String address) {}

    private final ServiceTlsContext tls;
    private final InstantSource clock;

    MachineProbe(ServiceTlsContext tls, InstantSource clock) {
        this.tls = tls;
        this.clock = clock;
    }

    List<Finding> check(List<Target> targets) throws InterruptedException {
        Semaphore permits = new Semaphore(MAX_CONCURRENT, true);
        List<Callable<List<Finding>>> probes = targets.stream()
                .<Callable<List<Finding>>>map(target -> () -> {
                    permits.acquire();
                    try {
                        return check(target);
                    } finally {
                        permits.release();
                    }
                })
                .toList();
        List<Future<List<Finding>>> replies;
        try (ExecutorService parallel = Executors.newVirtualThreadPerTaskExecutor()) {
            replies = parallel.invokeAll(probes, TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        }
        List<Finding> findings = new ArrayList<>();
        for (int at = 0; at < targets.size(); at++) {
            Future<List<Finding>> reply = replies.get(at);
            findings.addAll(
                    switch (reply.state()) {
                        case SUCCESS -> reply.resultNow();
                        case FAILED ->
                            List.of(unreachable(
                                    targets.get(at),
                                    Problems.quote(reply.exceptionNow().getMessage())));
                        default -> List.of(unreachable(targets.get(at), "no answer in " + Durations.format(TIMEOUT)));
                    });
        }
        return findings;
    }

    private List<Finding> check(Target target) throws IOException {
        Instant asked = clock.instant();
        try (HttpConnectionPool connections = new HttpConnectionPool(tls.towards(target.role()));
                InternalHttpResponse response = connections.open(
                        URI.create("http://" + target.address()), InternalHttpRequest.get("/v1/metrics"))) {
            if (response.status() != 200) {
                throw new IOException("it answered with status " + response.status());
            }
            return judge(
                    target.name(),
                    Json.MAPPER.readTree(response.body().readNBytes(MAX_REPLY_BYTES)),
                    asked,
                    clock.instant());
        }
    }

    static List<Finding> judge(String name, JsonNode metrics, Instant asked, Instant answered) {
        Instant theirs = Instant.parse(metrics.path("Timestamp").asString());
        List<Finding> findings =
                new ArrayList<>(List.of(MachineChecks.clock(name, theirs, "the leader's", asked, answered)));
        for (JsonNode gauge : metrics.path("Gauges")) {
            long value = (long) gauge.path("Value").asDouble();
            String metric = gauge.path("Name").asString();
            if (metric.equals(DataDiskGauge.NAME)) {
                findings.add(MachineChecks.disk(name, value));
            } else if (metric.equals(ServiceTlsContext.EXPIRY_GAUGE) && value > 0) {
                Instant expiry = Instant.ofEpochSecond(value);
                findings.add(
                        gauge.at("/Labels/certificate").asString().equals("authority")
                                ? MachineChecks.authority(name, expiry, answered)
                                : MachineChecks.certificate(name, expiry, answered));
            }
        }
        return findings;
    }

    private static Finding unreachable(Target target, String why) {
        return Finding.problem(
                NETWORK,
                "the leader cannot reach %s at %s (%s)".formatted(target.name(), target.address(), why),
                "Check that it runs, that its --bind or --advertise is an address of its machine, that no firewall blocks the port, and that its certificate is valid.");
    }
}
