package dev.steppe.scheduler.insight.sandbox;

import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.MigrateStrategy;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.fleet.agent.ApplyAllocationReportsCommand;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.DeadlineQueue;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Simulates every node's agent without faults: tasks start and stop at once, and are healthy after their minimum
 * healthy time. Batch work never finishes, except that it leaves a draining node by its {@code max_run_duration}.
 */
final class IdealAgentSimulator {
    private final Set<JobKey> known = new HashSet<>();
    private final Set<String> changed = new TreeSet<>();
    private final DeadlineQueue<String> healthTimers = new DeadlineQueue<>();
    private final DeadlineQueue<String> runTimers = new DeadlineQueue<>();

    /** Tracks only the jobs that a commit touches, so that the rest of a large cluster costs nothing. */
    void observe(StateCommit commit) {
        AllocationTable allocations = commit.after().allocations();
        for (RowEdit<String, Node> edit : commit.edits(NodeTable.TABLE)) {
            allocations.onNode(edit.key()).forEach(allocation -> {
                track(allocation.job(), allocations);
                changed.add(allocation.id());
            });
        }
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            track(edit.latest().job(), allocations);
            changed.add(edit.key());
        }
    }

    Instant nextReport() {
        return Collections.min(List.of(healthTimers.next(), runTimers.next()));
    }

    void report(ClusterState state, Instant now, StateCommandSubmitter commands) {
        Set<String> nowHealthy = new HashSet<>(healthTimers.takeDue(now));
        Set<String> nowOver = new HashSet<>(runTimers.takeDue(now));
        changed.addAll(nowHealthy);
        changed.addAll(nowOver);
        Map<String, AllocationReport> reports = new TreeMap<>();
        for (String id : changed) {
            Allocation allocation = state.allocations().rows().get(id);
            if (allocation == null || allocation.status().ended() || !isOnReadyNode(state, allocation)) {
                continue;
            }
            AllocationReport report =
                    allocation.report().withStatus(allocation.live() ? ClientStatus.RUNNING : ClientStatus.COMPLETE);
            if (!allocation.live()) {
                // Without tasks that ran to their end, interrupted batch work does not count as finished.
                report = report.withTaskStates(Map.of());
            } else if (nowOver.contains(id)) {
                report = report.withStatus(ClientStatus.COMPLETE)
                        .withDescription("ends before the drain's deadline, at its max_run_duration");
            } else if (nowHealthy.contains(id)) {
                report = report.withHealth(new Health(true, allocation.deploymentId(), now));
            } else if (!healthTimers.contains(id)) {
                minHealthyTime(state, allocation).ifPresent(time -> healthTimers.set(id, now.plus(time)));
            }
            if (allocation.live() && !runTimers.contains(id) && !nowOver.contains(id)) {
                endOnDrainingNode(state, allocation, now).ifPresent(end -> runTimers.set(id, end));
            }
            if (!report.equals(allocation.report())) {
                reports.put(id, report);
            }
        }
        changed.clear();
        if (!reports.isEmpty()) {
            commands.run(tx -> {
                reports.forEach((id, report) -> {
                    if (report.status().ended()) {
                        tx.volumes().claimsOf(id).forEach(tx::delete);
                    }
                });
                return new ApplyAllocationReportsCommand(reports).decide(tx);
            });
        }
    }

    private static Optional<Instant> endOnDrainingNode(ClusterState state, Allocation allocation, Instant now) {
        Instant started = allocation.report().taskStates().values().stream()
                .flatMap(task -> Stream.ofNullable(task.startedAt()))
                .min(Comparator.naturalOrder())
                .orElse(now);
        return Optional.ofNullable(state.releases().groupOf(allocation).maxRunDuration())
                .filter(_ -> state.nodes().require(allocation.nodeId()).drainStrategy() != null)
                .map(started::plus);
    }

    private void track(JobKey job, AllocationTable allocations) {
        if (known.add(job)) {
            allocations.ofJob(job).forEach(allocation -> changed.add(allocation.id()));
        }
    }

    private static boolean isOnReadyNode(ClusterState state, Allocation allocation) {
        return state.nodes()
                .find(allocation.nodeId())
                .filter(node -> node.status() == NodeStatus.READY)
                .isPresent();
    }

    /** The minimum healthy time, or empty unless a deployment or a drain may be waiting for the allocation's health. */
    private static Optional<Duration> minHealthyTime(ClusterState state, Allocation allocation) {
        if (allocation.health().isPresent() || allocation.stray()) {
            return Optional.empty();
        }
        TaskGroup group = state.releases().groupOf(allocation);
        return allocation.deploymentId().isEmpty()
                ? Optional.ofNullable(group.migrate())
                        .filter(_ -> !allocation.lineage().previousId().isEmpty())
                        .map(MigrateStrategy::minHealthyTime)
                : Optional.ofNullable(group.update()).map(UpdateStrategy::minHealthyTime);
    }
}
