package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeRejectionReason;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeResourceOffer;
import dev.steppe.scheduler.scheduling.place.occupancy.ProposedClusterUsage;
import dev.steppe.scheduler.scheduling.place.score.NodePreference;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Places the allocations of one group. */
final class GroupPlacer {
    /**
     * Only a group's first placements record their node's scores. The rest share one set of metrics, to save memory.
     */
    private static final int MAX_PLACEMENTS_WITH_SCORES = 10;

    private final GroupRequirements requirements;
    private final ProposedClusterUsage proposedUsage;
    private final PreemptionFinder preemptionFinder;
    private final boolean scattered;
    private final Map<String, PlacementMetrics> singleNodeMetricsByDatacenter = new HashMap<>();
    private @Nullable FeasibleNodes feasibleNodes;
    private @Nullable NodeRanking ranking;
    private PlacementResult.@Nullable NoNodeFound failure;
    private int failedAtRevision;
    private int placed;

    GroupPlacer(PlacementContext context, TaskGroup group, boolean scattered) {
        this.requirements = GroupRequirements.of(context, group);
        this.proposedUsage = context.proposedUsage();
        this.preemptionFinder = new PreemptionFinder(requirements);
        this.scattered = scattered;
    }

    PlacementResult place(AllocationPlacementHints hints) {
        if (failure != null
                && failedAtRevision == proposedUsage.revision()
                && !requirements.filters().dependsOnIndex()) {
            return failure;
        }
        FeasibleNodes feasibleNodes = feasibleNodes();
        NodeRejectionReason.OverQuota overQuota = requirements.quotaVeto();
        if (overQuota != null) {
            return unplaced(
                    new PlacementMetricsCollector().add(feasibleNodes.metrics()).overQuota(overQuota));
        }
        NodeRanking.Choice choice = choose(ranking(), hints);
        if (choice != null) {
            return reserve(choice.node(), choice.grant(), List.of(), feasibleNodes.metrics(), hints);
        }
        PreemptionFinder.Eviction eviction = preemptionFinder
                .cheapest(feasibleNodes.nodes().filter(node -> !node.id().equals(hints.forbiddenNodeId())), hints)
                .orElse(null);
        if (eviction != null) {
            return reserve(eviction.node(), eviction.grant(), eviction.victims(), feasibleNodes.metrics(), hints);
        }
        PlacementResult.NoNodeFound explained = explainFailure(feasibleNodes, hints);
        failure = hints.forbiddenNodeId().isEmpty() ? explained : null;
        failedAtRevision = proposedUsage.revision();
        if (!explained.metrics().quotaExhausted().isEmpty()) {
            ranking = null; // It has dropped nodes that a stop on another node may bring within the quota.
        }
        return explained;
    }

    /** The node that {@link #place} would take, apart from some and without preempting. Nothing is reserved. */
    Optional<Node> best(int index, Set<String> excludedNodeIds) {
        return requirements.quotaVeto() != null
                ? Optional.empty()
                : Optional.ofNullable(ranking().best(index, excludedNodeIds)).map(NodeRanking.Choice::node);
    }

    boolean fits(Node node, int index) {
        return requirements.mayUse(node) && requirements.offer(node, index) instanceof NodeResourceOffer.Granted;
    }

    /** Comparable between nodes only until the next call of {@link #best}, since a spread's score is relative. */
    NodePreference preferenceFor(Node node) {
        return new NodePreference(
                requirements.affinities().score(node), requirements.siblings().on(node));
    }

    private FeasibleNodes feasibleNodes() {
        if (feasibleNodes == null) {
            feasibleNodes = FeasibleNodes.of(requirements);
        }
        return feasibleNodes;
    }

    private NodeRanking ranking() {
        if (ranking == null) {
            ranking = new NodeRanking(requirements, feasibleNodes().nodesByClass(), scattered);
        }
        return ranking;
    }

    boolean suits(Node node) {
        return requirements.staticVeto(node) == null;
    }

    PlacementResult placeOn(Node node) {
        AllocationPlacementHints hints = AllocationPlacementHints.of(0);
        PlacementMetrics metrics = singleNodeMetricsByDatacenter.computeIfAbsent(
                node.datacenter(),
                datacenter -> new PlacementMetricsCollector()
                        .inPool(1)
                        .evaluated(datacenter, 1)
                        .result());
        NodeRejectionReason staticVeto = requirements.staticVeto(node);
        NodeResourceOffer offer = staticVeto != null ? staticVeto : requirements.offer(node, hints.index());
        NodeRejectionReason overQuota = offer instanceof NodeRejectionReason.Filtered ? null : requirements.quotaVeto();
        return switch (overQuota != null ? overQuota : offer) {
            case NodeResourceOffer.Granted(Grant grant) -> reserve(node, grant, List.of(), metrics, hints);
            // The node suits the job, which must wait for it as it would for room.
            case NodeRejectionReason.InUse veto ->
                new PlacementResult.NoNodeFound(
                        new PlacementMetricsCollector()
                                .add(metrics)
                                .vetoed(node, veto, 1)
                                .result(),
                        true);
            case NodeRejectionReason.Filtered veto ->
                unplaced(new PlacementMetricsCollector().add(metrics).vetoed(node, veto, 1));
            case NodeRejectionReason.OverQuota veto ->
                unplaced(new PlacementMetricsCollector().add(metrics).overQuota(veto));
            case NodeRejectionReason.Exhausted veto ->
                preemptionFinder
                        .cheapest(Stream.of(node), hints)
                        .map(eviction -> reserve(node, eviction.grant(), eviction.victims(), metrics, hints))
                        .orElseGet(() -> unplaced(
                                new PlacementMetricsCollector().add(metrics).vetoed(node, veto, 1)));
        };
    }

    Optional<NodeRejectionReason> vetoOfExisting(Allocation allocation, Node node) {
        int selfCount = proposedUsage.isCounted(allocation) ? 1 : 0;
        return requirements
                .filters()
                .migrationVeto(node)
                .or(() -> Optional.ofNullable(
                        requirements.context().volumes().migrationVeto(requirements.group(), allocation, node)))
                .or(() -> allocation.status() == ClientStatus.UNKNOWN
                        ? Optional.empty()
                        : Optional.ofNullable(requirements.distinctChecker().veto(node, selfCount)));
    }

    private NodeRanking.@Nullable Choice choose(NodeRanking ranked, AllocationPlacementHints hints) {
        Node preferred = hints.preferredNodeId().isEmpty()
                ? null
                : requirements
                        .context()
                        .state()
                        .nodes()
                        .find(hints.preferredNodeId())
                        .filter(requirements::mayUse)
                        .orElse(null);
        if (preferred != null
                && requirements.offer(preferred, hints.index()) instanceof NodeResourceOffer.Granted(Grant grant)) {
            return new NodeRanking.Choice(preferred, grant);
        }
        Set<String> forbidden = hints.forbiddenNodeId().isEmpty() ? Set.of() : Set.of(hints.forbiddenNodeId());
        NodeRanking.Choice choice = ranked.best(hints.index(), hints.avoidedNodeIds());
        return choice != null || hints.penalisedNodeIds().isEmpty() ? choice : ranked.best(hints.index(), forbidden);
    }

    private PlacementResult reserve(
            Node node,
            Grant grant,
            List<Allocation> victims,
            PlacementMetrics metrics,
            AllocationPlacementHints hints) {
        victims.forEach(proposedUsage::release);
        PlacementMetrics shown = placed++ < MAX_PLACEMENTS_WITH_SCORES
                ? metrics.withScoreMetaData(List.of(
                        requirements.explain(node, hints.penalisedNodeIds().contains(node.id()))))
                : metrics;
        proposedUsage.add(requirements.group().name(), node.id(), grant);
        requirements.context().volumes().reserve(requirements.group(), hints.index(), node);
        return new PlacementResult.NodeFound(node.id(), grant, shown, victims);
    }

    private PlacementResult.NoNodeFound explainFailure(FeasibleNodes searched, AllocationPlacementHints hints) {
        PlacementMetricsCollector metrics = new PlacementMetricsCollector().add(searched.metrics());
        searched.nodes().forEach(node -> {
            if (node.id().equals(hints.forbiddenNodeId())) {
                metrics.vetoed(node, new NodeRejectionReason.Unmatched("another node than the original's"), 1);
            } else if (requirements.offer(node, hints.index()) instanceof NodeRejectionReason veto) {
                metrics.vetoed(node, veto, 1);
            }
        });
        return unplaced(metrics);
    }

    private static PlacementResult.NoNodeFound unplaced(PlacementMetricsCollector counted) {
        PlacementMetrics metrics = counted.result();
        return new PlacementResult.NoNodeFound(
                metrics,
                metrics.nodesExhausted() > 0 || !metrics.quotaExhausted().isEmpty());
    }
}
