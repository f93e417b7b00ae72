package dev.steppe.scheduler.autoscaling.source;

import static java.util.Objects.requireNonNull;

import dev.steppe.kit.client.HttpConnectionPool;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.GroupUsage;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.usage.PresentUsage;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;

/** Finds what a group's allocations use. Agents push it, so only those of the first release are asked. */
final class AgentUsageClient implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final int MAX_REPLY_BYTES = 4 << 20;
    private static final int MAX_CONCURRENT = 256;

    private final Semaphore permits = new Semaphore(MAX_CONCURRENT, true);
    private final PresentUsage pushed;
    private final String clusterSecret;
    private final HttpConnectionPool connections;

    AgentUsageClient(PresentUsage pushed, String clusterSecret, ClientTlsContextSource transport) {
        this.pushed = pushed;
        this.clusterSecret = clusterSecret;
        this.connections = new HttpConnectionPool(transport);
    }

    GroupUsageSamples fetchUsage(ScalingTargetGroup group, Instant now) throws InterruptedException {
        List<Allocation> ready = group.ready();
        Map<Boolean, List<Allocation>> byPushing =
                ready.stream().collect(Collectors.partitioningBy(it -> pushes(group.state(), it.nodeId())));
        List<String> nodes = requireNonNull(byPushing.get(false)).stream()
                .map(Allocation::nodeId)
                .distinct()
                .toList();
        List<Future<GroupUsage>> replies;
        try (ExecutorService parallel = Executors.newVirtualThreadPerTaskExecutor()) {
            replies = parallel.invokeAll(
                    nodes.stream()
                            .<Callable<GroupUsage>>map(node -> () -> ask(node, group, now))
                            .toList(),
                    TIMEOUT.toSeconds(),
                    TimeUnit.SECONDS);
        }
        Map<String, GroupUsage> byNode = new HashMap<>();
        Map<String, String> faults = new TreeMap<>();
        requireNonNull(byPushing.get(true)).stream()
                .filter(it -> pushed.isOverdue(it, group.state()))
                .forEach(it -> faults.put(it.nodeId(), "its reports have stopped"));
        for (int at = 0; at < nodes.size(); at++) {
            Future<GroupUsage> reply = replies.get(at);
            if (reply.state() == Future.State.SUCCESS) {
                byNode.put(nodes.get(at), reply.resultNow());
            } else {
                faults.put(nodes.get(at), failureReason(reply));
            }
        }
        // An agent is trusted only about the allocations on its own node.
        List<GroupUsageSamples.Measured> measured = ready.stream()
                .flatMap(it -> Optional.ofNullable(byNode.get(it.nodeId()))
                        .map(usage -> usage.allocations().get(it.id()))
                        .or(() -> pushed.of(it))
                        .map(used ->
                                new GroupUsageSamples.Measured(used, it.grant().total()))
                        .stream())
                .toList();
        String fault = faults.entrySet().stream()
                .findFirst()
                .map(first -> "%d of %d nodes gave no figures, such as %s: %s"
                        .formatted(
                                faults.size(),
                                ready.stream()
                                        .map(Allocation::nodeId)
                                        .distinct()
                                        .count(),
                                Problems.quote(group.state()
                                        .nodes()
                                        .find(first.getKey())
                                        .map(Node::name)
                                        .orElse(first.getKey())),
                                first.getValue()))
                .orElse("");
        return new GroupUsageSamples(measured, measured.size() == ready.size(), fault);
    }

    @Override
    public void close() {
        connections.close();
    }

    /** An agent of the first release does not name its release. */
    private static boolean pushes(StateTableReadAccess state, String nodeId) {
        return state.nodes()
                .find(nodeId)
                .filter(node -> node.attributes().containsKey(Node.RELEASE))
                .isPresent();
    }

    private GroupUsage ask(String nodeId, ScalingTargetGroup group, Instant now)
            throws IOException, InterruptedException {
        String address = group.state().nodes().require(nodeId).httpAddr();
        if (address.isEmpty()) {
            throw new IOException("it has no agent to ask");
        }
        JobKey job = group.job().key();
        String target = "%s?namespace=%s&job=%s&group=%s"
                .formatted(
                        GroupUsage.ROUTE,
                        InternalHttpRequest.segment(job.namespace()),
                        InternalHttpRequest.segment(job.id()),
                        InternalHttpRequest.segment(group.name()));
        InternalHttpRequest call = InternalHttpRequest.get(target)
                .header(
                        AgentTicketSigner.HEADER,
                        AgentTicketSigner.forNode(clusterSecret, nodeId).issue("GET", target, now));
        permits.acquire();
        try (InternalHttpResponse response = connections.open(URI.create("http://" + address), call)) {
            if (response.status() != 200) {
                throw new IOException("it answered with status " + response.status());
            }
            return Json.MAPPER.readValue(response.body().readNBytes(MAX_REPLY_BYTES), GroupUsage.class);
        } catch (JacksonException e) {
            throw new IOException("its reply cannot be read", e);
        } finally {
            permits.release();
        }
    }

    private static String failureReason(Future<?> reply) {
        return reply.isCancelled()
                ? "no answer in " + Durations.format(TIMEOUT)
                : Problems.quote(reply.exceptionNow().getMessage());
    }
}
