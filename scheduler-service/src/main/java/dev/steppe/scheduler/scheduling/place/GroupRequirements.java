package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.AllocationResourceRequest;
import dev.steppe.scheduler.scheduling.place.feasibility.DeviceAllocator;
import dev.steppe.scheduler.scheduling.place.feasibility.DistinctConstraintChecker;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFeasibilityFilters;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeRejectionReason;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeResourceOffer;
import dev.steppe.scheduler.scheduling.place.feasibility.QuotaFilter;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerNode;
import dev.steppe.scheduler.scheduling.place.score.AffinityAndSpreadScorer;
import dev.steppe.scheduler.scheduling.place.score.BinPackScorer;
import dev.steppe.scheduler.scheduling.place.score.NodeScorer;
import dev.steppe.scheduler.scheduling.place.score.ScoreInputs;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Everything that one group asks of a node: constraints, resources, affinities and spreads. */
record GroupRequirements(
        PlacementContext context,
        TaskGroup group,
        AllocationResourceRequest resources,
        NodeFeasibilityFilters filters,
        DistinctConstraintChecker distinctChecker,
        AllocationCountsPerNode siblings,
        AffinityAndSpreadScorer affinities,
        @Nullable QuotaFilter quota) {

    static GroupRequirements of(PlacementContext context, TaskGroup group) {
        Job job = context.job();
        AllocationResourceRequest resources = new AllocationResourceRequest(
                group, job.region(), context.config().memoryOversubscriptionEnabled());
        AllocationCountsPerNode siblings = context.proposedUsage().ofGroup(group.name());
        return new GroupRequirements(
                context,
                group,
                resources,
                new NodeFeasibilityFilters(job, group, resources, context.volumes()),
                new DistinctConstraintChecker(job, group, context.proposedUsage()),
                siblings,
                new AffinityAndSpreadScorer(job, group, siblings, deviceAffinity(context, resources.devices())),
                context.quota() == null ? null : new QuotaFilter(context.quota(), group, resources));
    }

    private static @Nullable NodeScorer<Node> deviceAffinity(
            PlacementContext context, @Nullable DeviceAllocator devices) {
        return devices == null || devices.affinityWeight() == 0
                ? null
                : new NodeScorer<>(
                        "devices",
                        devices.affinityWeight(),
                        node -> devices.affinity(
                                node, context.proposedUsage().usageOf(node.id()).used()));
    }

    /** Whether the node belongs on the group's {@link FeasibleNodes}. */
    boolean mayUse(Node node) {
        return node.schedulable() && context.nodeScope().covers(node) && staticVeto(node) == null;
    }

    /** The first rule that the node breaks whichever allocations it runs. */
    @Nullable
    NodeRejectionReason staticVeto(Node node) {
        NodeRejectionReason veto = filters.classVeto(node);
        return veto != null ? veto : filters.nodeVeto(node);
    }

    /**
     * The first volume or distinct constraint that keeps this allocation off a node with no static
     * veto.
     */
    @Nullable
    NodeRejectionReason dynamicVeto(Node node, int index) {
        NodeRejectionReason veto = volumeVeto(node, index);
        return veto != null ? veto : distinctChecker.veto(node, 0);
    }

    NodeRejectionReason.@Nullable Filtered volumeVeto(Node node, int index) {
        return group.volumes().isEmpty() ? null : context.volumes().veto(group, index, node);
    }

    /** The resources that a node with no static veto would grant the allocation, or why it cannot. */
    NodeResourceOffer offer(Node node, int index) {
        NodeRejectionReason veto = dynamicVeto(node, index);
        return veto != null ? veto : offerWith(node, context.proposedUsage().usageOf(node.id()));
    }

    /** What the node would grant if it held {@code usage}, within the quota. */
    NodeResourceOffer offerWith(Node node, NodeResourceUsage usage) {
        return quota == null
                ? resources.offer(node, usage, context.random())
                : quota.offer(node, usage, context.random());
    }

    /** The quota's veto, if it has no room for the allocation on any node. */
    NodeRejectionReason.@Nullable OverQuota quotaVeto() {
        return quota == null ? null : quota.vetoEverywhere();
    }

    boolean isWithinQuota(Grant grant) {
        return quota == null || quota.allows(grant);
    }

    double packing(Node node) {
        Amount used = context.proposedUsage().usageOf(node.id()).used();
        return packingLike(node).score(used.cpu(), used.memoryMb());
    }

    /** Scores any node of this one's computed class. */
    BinPackScorer packingLike(Node node) {
        return new BinPackScorer(context.config().schedulerAlgorithm(), resources.totalOn(node), node.baseCapacity());
    }

    /** Each scorer's score for a node, given the plan so far. */
    PlacementMetrics.NodeScore explain(Node node, boolean penalised) {
        Map<String, Double> scores = new TreeMap<>();
        ScoreInputs inputs = affinities.inputsOf(node);
        affinities.scorers().forEach(scorer -> scores.put(scorer.name(), scorer.score(inputs)));
        scores.put("binpack", packing(node));
        scores.put("job-anti-affinity", -siblings.on(node) / (siblings.on(node) + 1.0));
        scores.put("node-reschedule-penalty", penalised ? -1.0 : 0.0);
        double mean = scores.values().stream()
                .filter(it -> it != 0)
                .mapToDouble(it -> it)
                .average()
                .orElse(0);
        return new PlacementMetrics.NodeScore(node.id(), mean, Collections.unmodifiableMap(scores));
    }
}
