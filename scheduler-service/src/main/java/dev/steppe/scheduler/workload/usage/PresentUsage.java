package dev.steppe.scheduler.workload.usage;

import dev.steppe.model.Durations;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.protocol.GroupUsage;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.LeadershipListener;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/**
 * What each node last reported that its allocations use. Only the leader knows it, and a new leader learns it within one
 * interval. A node's report is kept as a total for each namespace; only autoscaled allocations keep figures of their own.
 */
@Component
public final class PresentUsage implements LeadershipListener {
    private static final int NODES_PER_SECOND = 100;
    private static final int ALLOCATIONS_PER_SECOND = 20_000;

    /** Time for an agent to measure its tasks, or to find a new leader. */
    private static final Duration GRACE = Duration.ofSeconds(15);

    private final UsageSettings settings;
    private final InstantSource clock;
    private final Map<String, NodeReport> byNode = new ConcurrentHashMap<>();
    private volatile Instant termStart = Instant.EPOCH;

    /** The sum over {@code allocations} measured allocations. Memory is what is resident. */
    public record Use(double cpuMhz, long memoryBytes, int allocations) {
        public static final Use NONE = new Use(0, 0, 0);

        public Use plus(Use other) {
            return new Use(cpuMhz + other.cpuMhz, memoryBytes + other.memoryBytes, allocations + other.allocations);
        }
    }

    private record NodeReport(
            Instant staleAt, Map<String, Use> byNamespace, Map<String, GroupUsage.Figures> autoscaled) {}

    public PresentUsage(UsageSettings settings, InstantSource clock) {
        this.settings = settings;
        this.clock = clock;
    }

    @Override
    public void begin(ClusterState state) {
        termStart = clock.instant();
        byNode.clear();
    }

    @Override
    public void end() {
        byNode.clear();
    }

    /** Leaves out the nodes that are silent, or whose agents are of the first release. */
    public Map<String, Use> byNamespace() {
        Instant now = clock.instant();
        Map<String, Use> totals = new TreeMap<>();
        byNode.values().stream()
                .filter(report -> now.isBefore(report.staleAt()))
                .forEach(report -> report.byNamespace().forEach((name, use) -> totals.merge(name, use, Use::plus)));
        return totals;
    }

    /** Empty unless the allocation's group is autoscaled, and its node has measured it lately. */
    public Optional<GroupUsage.Figures> of(Allocation allocation) {
        return Optional.ofNullable(byNode.get(allocation.nodeId()))
                .filter(report -> clock.instant().isBefore(report.staleAt()))
                .map(report -> report.autoscaled().get(allocation.id()));
    }

    /** Whether the allocation's node has had time to report to this leader, and has not. */
    public boolean isOverdue(Allocation allocation, StateTableReadAccess state) {
        NodeReport report = byNode.get(allocation.nodeId());
        Instant now = clock.instant();
        Instant since = Collections.max(List.of(termStart, allocation.createTime()));
        return (report == null || !now.isBefore(report.staleAt())) && now.isAfter(staleAt(since, usualInterval(state)));
    }

    /** Returns when the node should report again: as often as the quickest scaling policy on it is evaluated. */
    public Duration record(StateTableReadAccess state, String nodeId, Map<String, GroupUsage.Figures> present) {
        Duration interval = usualInterval(state);
        Map<String, Use> byNamespace = new HashMap<>();
        Map<String, GroupUsage.Figures> autoscaled = new HashMap<>();
        // An agent is trusted only about the allocations on its own node.
        for (Allocation allocation : state.allocations().onNode(nodeId)) {
            if (!allocation.live()) {
                continue;
            }
            Optional<Duration> evaluated = state.scalingPolicies()
                    .ofGroup(allocation.job(), allocation.group())
                    .filter(policy -> policy.enabled() && policy.policy().containsKey("check"))
                    .map(PresentUsage::evaluationInterval);
            interval = Collections.min(List.of(interval, evaluated.orElse(interval)));
            GroupUsage.Figures used = present.get(allocation.id());
            if (used != null && used.memoryBytes() >= 0 && used.cpuMhz() >= 0 && Double.isFinite(used.cpuMhz())) {
                byNamespace.merge(
                        allocation.job().namespace(), new Use(used.cpuMhz(), used.memoryBytes(), 1), Use::plus);
                evaluated.ifPresent(_ -> autoscaled.put(allocation.id(), used));
            }
        }
        byNode.put(
                nodeId,
                new NodeReport(staleAt(clock.instant(), interval), Map.copyOf(byNamespace), Map.copyOf(autoscaled)));
        return interval;
    }

    /** Forgets the nodes that have fallen silent. */
    public void prune() {
        Instant now = clock.instant();
        byNode.values().removeIf(report -> now.isAfter(report.staleAt()));
    }

    private Duration usualInterval(StateTableReadAccess state) {
        Duration stretched = Duration.ofSeconds(Math.max(
                state.nodes().all().size() / NODES_PER_SECOND,
                state.allocations().all().size() / ALLOCATIONS_PER_SECOND));
        return Collections.max(List.of(settings.interval(), stretched));
    }

    private static Duration evaluationInterval(ScalingPolicy policy) {
        return Durations.parse(String.valueOf(policy.policy().get("evaluation_interval")))
                .filter(it -> it.toSeconds() >= 1)
                .orElse(ScalingPolicy.DEFAULT_EVALUATION_INTERVAL);
    }

    private static Instant staleAt(Instant reported, Duration interval) {
        return reported.plus(interval.multipliedBy(2)).plus(GRACE);
    }
}
