package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeRejectionReason;
import dev.steppe.scheduler.scheduling.place.score.NodePreference;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The placer: finds nodes for one job's allocations during one scheduling pass. For each group it filters the nodes
 * ({@link FeasibleNodes}), ranks them ({@link NodeRanking}) and takes the best that fits. If none fits, it tries to
 * preempt allocations of lower priority ({@link PreemptionFinder}).
 *
 * <p>It never changes the state. Its placements, and the stops that it is told of through {@link #release}, are tracked
 * in a {@link ProposedClusterUsage}, so each placement sees the cluster as the plan so far would leave it. Filtering is
 * done once for each group and node class, and a placement re-scores only the nodes that it affects.
 *
 * <p>Not thread-safe: each scheduling pass makes its own placer.
 */
public final class JobPlacer {
    /** Each group's ranking holds every node, so only the rankings of the last few groups are kept. */
    private static final int GROUPS_KEPT = 16;

    private final PlacementContext context;
    // By identity: one name may come in two versions, and hashing a whole group for each placement would be slow.
    private final IdentityHashMap<TaskGroup, GroupPlacer> groups = new IdentityHashMap<>();
    private boolean scattered;

    public JobPlacer(StateTableReadAccess state, Job job, RandomGenerator random) {
        this(state, job, null, random);
    }

    /** @param quota what placements must stay within; the caller keeps it up to date */
    public JobPlacer(StateTableReadAccess state, Job job, @Nullable QuotaLedger quota, RandomGenerator random) {
        this.context = PlacementContext.over(state, job, quota, random);
    }

    /** The nodes in the job's datacenters and pool, whatever their status. */
    public List<Node> nodes() {
        return context.state().nodes().all().stream().filter(this::covers).toList();
    }

    public boolean covers(Node node) {
        return context.nodeScope().covers(node);
    }

    /** Whether the group is meant for this node, whatever else runs on it. */
    public boolean suits(TaskGroup group, Node node) {
        return covers(node) && placerOf(group).suits(node);
    }

    /** Gives up tight packing for a retry: the worker that took the best node would most likely take the next too. */
    public void scatter() {
        scattered = true;
        groups.clear();
    }

    /** Notes that the plan stops an allocation, which frees its resources and its part in every count. */
    public void release(Allocation allocation) {
        context.proposedUsage().release(allocation);
    }

    /** Undoes {@link #release}. Nothing may have been placed in its room since. */
    public void keep(Allocation allocation) {
        context.proposedUsage().keep(allocation);
    }

    /** Places one allocation on the best schedulable node. */
    public PlacementResult place(TaskGroup group, AllocationPlacementHints hints) {
        return placerOf(group).place(hints);
    }

    /** The node that {@link #place} would take, apart from some and without preempting. Nothing is reserved. */
    public Optional<Node> best(TaskGroup group, int index, Set<String> excludedNodeIds) {
        return placerOf(group).best(index, excludedNodeIds);
    }

    /** Whether the node would take the allocation without preempting. */
    public boolean fits(TaskGroup group, int index, Node node) {
        return placerOf(group).fits(node, index);
    }

    /** How the node compares with the candidates of the last call of {@link #best}. */
    public NodePreference preferenceFor(TaskGroup group, Node node) {
        return placerOf(group).preferenceFor(node);
    }

    /** Places one allocation on this node, which the caller has found to be schedulable and covered. */
    public PlacementResult placeOn(TaskGroup group, Node node) {
        return placerOf(group).placeOn(node);
    }

    /**
     * The hard rule, if any, by which an existing allocation may not stay on its node. When too many share a distinct
     * value, each gets a veto until enough of them have been released.
     */
    public Optional<NodeRejectionReason> vetoOfExisting(TaskGroup group, Allocation allocation) {
        return context.state().nodes().find(allocation.nodeId()).flatMap(node -> {
            if (!context.nodeScope().inPool(node)) {
                return Optional.of(new NodeRejectionReason.Unmatched(
                        "node pool " + context.job().nodePool()));
            }
            return context.nodeScope().inDatacenters(node)
                    ? placerOf(group).vetoOfExisting(allocation, node)
                    : Optional.of(new NodeRejectionReason.Unmatched(
                            "datacenters " + context.job().datacenters()));
        });
    }

    private GroupPlacer placerOf(TaskGroup group) {
        if (groups.size() >= GROUPS_KEPT && !groups.containsKey(group)) {
            groups.clear();
        }
        return groups.computeIfAbsent(group, _ -> new GroupPlacer(context, group, scattered));
    }
}
