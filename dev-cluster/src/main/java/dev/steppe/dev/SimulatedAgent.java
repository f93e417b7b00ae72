package dev.steppe.dev;

import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.Durations;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.Task;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeAllocations;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.model.protocol.Pull;
import dev.steppe.model.protocol.Reports;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;

/** Speaks an agent's protocol for a node that does not exist. Its tasks start, turn healthy and stop at once. */
final class SimulatedAgent {
    private static final Duration WATCH_TIMEOUT = Duration.ofMinutes(1);
    private static final int MAX_RETRY_DELAY_MILLIS = 2_000;

    private final FailoverSchedulerClient schedulers;
    private final Node node;
    private final String secret;
    private final InternalCallAuthHeaders credential;
    private final CompletableFuture<Boolean> joined = new CompletableFuture<>();
    private Map<String, Long> reportedIndexes = Map.of();
    private long seenIndex;

    /** {@code schedulers} presents the join token. The node's secret is derived from it, so a fleet can rejoin. */
    SimulatedAgent(FailoverSchedulerClient schedulers, Node node, String joinToken) {
        this.schedulers = schedulers;
        this.node = node;
        this.secret = Secrets.derive(joinToken, "simulated node " + node.id());
        this.credential = InternalCallAuthHeaders.node(node.id(), secret);
    }

    /** Completes when the node has registered, and fails if it may not. */
    CompletableFuture<Boolean> start() {
        Thread.startVirtualThread(() -> loop(this::registerAndHeartbeat));
        return joined.whenComplete((_, refusal) -> {
            if (refusal == null) {
                Thread.startVirtualThread(() -> loop(this::syncAllocations));
            }
        });
    }

    private void registerAndHeartbeat() {
        InternalHttpRequest registration =
                InternalHttpRequest.post("/internal/v1/node/register", new NodeRegistration(node, secret, List.of()));
        NodeSession session = schedulers.call(registration.idempotent(), NodeSession.class);
        joined.complete(true);
        while (true) {
            pause(session.heartbeatInterval());
            InternalHttpRequest heartbeat = InternalHttpRequest.post(route("heartbeat"), Map.of());
            session = schedulers.call(
                    heartbeat.idempotent().as(credential).toAnyScheduler(session.spreadHeartbeats()),
                    NodeSession.class);
        }
    }

    private void syncAllocations() {
        InternalHttpRequest watch = InternalHttpRequest.get(route("watch"))
                .query("index", seenIndex)
                .query("wait", Durations.format(WATCH_TIMEOUT));
        NodeAllocations desired = schedulers.call(watch.parkedFor(WATCH_TIMEOUT).as(credential), NodeAllocations.class);
        List<String> changed = desired.allocations().entrySet().stream()
                .filter(entry -> entry.getValue() > reportedIndexes.getOrDefault(entry.getKey(), 0L))
                .map(Map.Entry::getKey)
                .toList();
        if (!changed.isEmpty()) {
            report(post("pull", new Pull(changed, desired.index()), Pull.Reply.class)
                    .assignments());
        }
        reportedIndexes = desired.allocations();
        seenIndex = desired.index();
    }

    private void report(List<Assignment> assignments) {
        Map<String, AllocationReport> reports = assignments.stream()
                .filter(assignment -> !assignment.knownStatus().ended())
                .collect(Collectors.toMap(Assignment::id, SimulatedAgent::reportOfDesiredState));
        if (!reports.isEmpty()) {
            Reports.Reply _ = post("report", new Reports(reports), Reports.Reply.class);
        }
    }

    private static AllocationReport reportOfDesiredState(Assignment assignment) {
        Instant now = Instant.now();
        boolean runs = assignment.desiredStatus() == DesiredStatus.RUN;
        TaskState task = runs
                ? TaskState.NEW.withState(TaskState.Phase.RUNNING).withStartedAt(now)
                : TaskState.NEW.withState(TaskState.Phase.DEAD).withFinishedAt(now);
        return new AllocationReport(
                runs ? ClientStatus.RUNNING : ClientStatus.COMPLETE,
                "",
                assignment.group().tasks().stream().collect(Collectors.toMap(Task::name, _ -> task)),
                runs ? new Health(true, assignment.deploymentId(), now) : null);
    }

    private <T> T post(String action, Object body, Class<T> replyType) {
        return schedulers.call(
                InternalHttpRequest.post(route(action), body).idempotent().as(credential), replyType);
    }

    private String route(String action) {
        return "/internal/v1/node/" + node.id() + "/" + action;
    }

    private void loop(Runnable step) {
        while (!joined.isCompletedExceptionally()) {
            try {
                step.run();
            } catch (Refusal refusal) {
                if (refusal.kind() == Refusal.Kind.FORBIDDEN) {
                    joined.completeExceptionally(
                            new StartupException(node.name() + " may not join: " + refusal.getMessage()));
                }
                pause(Duration.ofMillis(ThreadLocalRandom.current().nextInt(MAX_RETRY_DELAY_MILLIS)));
            }
        }
    }

    private static void pause(Duration time) {
        try {
            Thread.sleep(time);
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts a simulated agent", e);
        }
    }
}
