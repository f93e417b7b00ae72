package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.AllocationResourceRequest;
import dev.steppe.scheduler.scheduling.place.feasibility.DistinctConstraintChecker;
import dev.steppe.scheduler.scheduling.place.feasibility.JobDatacenterAndPoolNodes;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFeasibilityFilters;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeResourceOffer;
import dev.steppe.scheduler.scheduling.place.occupancy.ProposedClusterUsage;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.schema.quota.QuotaCharge;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A quick test of whether a node could take one allocation of a blocked group. It may pass a node that the placer would
 * refuse, but never the reverse. It holds no cluster state, so it can be kept while the group is blocked.
 */
public final class QuickFeasibilityCheck {
    private final Job job;
    private final TaskGroup group;
    private final Predicate<Node> wanted;
    private final Map<String, List<Allocation>> leavingByNode;
    private final JobDatacenterAndPoolNodes nodeScope;
    private final AllocationResourceRequest resources;
    private final NodeFeasibilityFilters filters;
    /** Picks dynamic ports, whose numbers do not matter here. */
    private final RandomGenerator random = new SplittableRandom(0);

    private @Nullable QuotaCharge leastCharge;

    /**
     * @param wanted the nodes that the group still needs an allocation on
     * @param leaving the job's live allocations that a plan may stop, and whose room it could then use
     */
    public QuickFeasibilityCheck(Job job, TaskGroup group, Predicate<Node> wanted, List<Allocation> leaving) {
        this.job = job;
        this.group = group;
        this.wanted = wanted;
        this.leavingByNode = leaving.stream().collect(Collectors.groupingBy(Allocation::nodeId));
        this.nodeScope = new JobDatacenterAndPoolNodes(job);
        this.resources = new AllocationResourceRequest(group, job.region(), false);
        this.filters = new NodeFeasibilityFilters(job, group, resources);
    }

    /** Looks only at the nodes that have gained capacity after the index {@code since}. */
    public boolean mightBeMetBy(FreedCapacityIndex freedCapacity, long since) {
        if (!mightFitQuota(freedCapacity.state())) {
            return false;
        }
        DistinctConstraintChecker distinctChecker = null;
        for (FreedCapacityIndex.FreeCapacity free : leavingByNode.isEmpty()
                ? freedCapacity.withRoomFor(job, resources.least())
                : freedCapacity.allFor(job)) {
            if (free.gainedAt() <= since) {
                break;
            }
            if (isFeasible(free)) {
                distinctChecker = distinctChecker != null ? distinctChecker : newDistinctChecker(freedCapacity);
                if (distinctChecker.veto(free.node(), 0) == null) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean mightFitQuota(StateTableReadAccess state) {
        QuotaLedger quota = state.quotas().ledgerOf(job.namespace(), job.region());
        if (quota == null) {
            return true;
        }
        leastCharge = leastCharge != null ? leastCharge : resources.leastCharge();
        leavingByNode.values().forEach(onNode -> onNode.forEach(quota::release));
        return quota.shortfalls(leastCharge).isEmpty();
    }

    private boolean isFeasible(FreedCapacityIndex.FreeCapacity free) {
        Node node = free.node();
        NodeResourceUsage usage = free.usage();
        for (Allocation leaving : leavingByNode.getOrDefault(node.id(), List.of())) {
            usage = usage.minus(leaving.grant());
        }
        return wanted.test(node)
                && nodeScope.covers(node)
                && resources.offer(node, usage, random) instanceof NodeResourceOffer.Granted
                && filters.classVeto(node) == null
                && filters.nodeVeto(node) == null;
    }

    private DistinctConstraintChecker newDistinctChecker(FreedCapacityIndex freedCapacity) {
        ProposedClusterUsage proposedUsage = new ProposedClusterUsage(freedCapacity.state(), job);
        leavingByNode.values().forEach(onNode -> onNode.forEach(proposedUsage::release));
        return new DistinctConstraintChecker(job, group, proposedUsage);
    }
}
