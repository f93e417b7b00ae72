package dev.steppe.scheduler.scheduling.place;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFitChecker;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeResourceOffer;
import dev.steppe.scheduler.scheduling.place.occupancy.ProposedClusterUsage;
import dev.steppe.scheduler.scheduling.place.score.ScoredNode;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that may take a group's next allocation, best first.
 *
 * <p>Nodes with equal {@link NodeRankingHeapKeys} share a heap. A placement changes the affinity and spread score of whole
 * heaps but the order within only one, so it costs one look at each heap and a few nodes scored again. An outdated
 * entry stays in its heap until it comes to the top.
 */
final class NodeRanking {
    private final GroupRequirements requirements;
    private final ProposedClusterUsage proposedUsage;
    private final NodeIndex nodeIndex;
    private final boolean scattered;
    private final JobKey job;
    private final NodeRankingHeapKeys keys;
    /** Each node's current heap entry, by the node's number in the {@link NodeIndex}. */
    private final @Nullable ScoredNode[] latestScores;

    private final Map<List<?>, Queue<ScoredNode>> heaps = new LinkedHashMap<>();
    private int revision;

    record Choice(Node node, Grant grant) {}

    NodeRanking(GroupRequirements requirements, List<List<NodeIndex.IndexedNode>> nodesByClass, boolean scattered) {
        this.requirements = requirements;
        this.proposedUsage = requirements.context().proposedUsage();
        this.nodeIndex = requirements.context().state().nodes().nodeIndex();
        this.scattered = scattered;
        this.job = requirements.context().job().key();
        this.keys = new NodeRankingHeapKeys(requirements, nodesByClass);
        this.latestScores = new ScoredNode[nodeIndex.size()];
        this.revision = proposedUsage.revision();
        boolean oneHeapPerClass = keys.dependsOnClassOnly();
        @Nullable NodeResourceUsage[] usages = proposedUsage.usageByNodeNumber(nodeIndex);
        for (List<NodeIndex.IndexedNode> classNodes : nodesByClass) {
            Queue<ScoredNode> shared =
                    oneHeapPerClass ? heapOf(classNodes.getFirst().node()) : null;
            for (NodeIndex.IndexedNode indexed : classNodes) {
                scoreAndAdd(
                        indexed,
                        requireNonNullElse(usages[indexed.number()], NodeResourceUsage.EMPTY),
                        shared != null ? shared : heapOf(indexed.node()));
            }
        }
    }

    /** The best node, outside {@code excludedNodeIds}, that has all that the allocation needs. */
    @Nullable
    Choice best(int index, Set<String> excludedNodeIds) {
        rescoreChangedNodes();
        List<ScoredNode> setAside = new ArrayList<>();
        Choice choice = null;
        while (choice == null) {
            Queue<ScoredNode> heap = bestHeap();
            if (heap == null) {
                break;
            }
            Node node = heap.element().node();
            if (excludedNodeIds.contains(node.id()) || requirements.volumeVeto(node, index) != null) {
                setAside.add(heap.remove());
            } else if (requirements.offer(node, index) instanceof NodeResourceOffer.Granted(Grant grant)) {
                choice = new Choice(node, grant);
            } else {
                heap.remove(); // a change to the node's usage adds it again
            }
        }
        setAside.forEach(candidate -> heapOf(candidate.node()).add(candidate));
        return choice;
    }

    private void rescoreChangedNodes() {
        Map<Integer, NodeIndex.IndexedNode> changed = new LinkedHashMap<>();
        Consumer<NodeIndex.IndexedNode> markChanged = indexed -> changed.put(indexed.number(), indexed);
        for (String nodeId : proposedUsage.changedSince(revision)) {
            NodeIndex.IndexedNode indexed = nodeIndex.find(nodeId);
            if (indexed != null && requirements.mayUse(indexed.node())) {
                markChanged.accept(indexed);
            }
            requirements
                    .context()
                    .state()
                    .nodes()
                    .find(nodeId)
                    .ifPresent(node -> keys.forEachMovedBy(node, markChanged));
        }
        changed.values()
                .forEach(indexed -> scoreAndAdd(
                        indexed, proposedUsage.usageOf(indexed.node().id()), heapOf(indexed.node())));
        revision = proposedUsage.revision();
    }

    /** Runs for every node in every plan, so it counts a node's siblings only if the node has allocations. */
    private void scoreAndAdd(NodeIndex.IndexedNode indexed, NodeResourceUsage usage, Queue<ScoredNode> heap) {
        Node node = indexed.node();
        boolean empty = usage.allocations() == 0;
        Amount used = usage.used().plus(requirements.resources().totalOn(node));
        if ((empty || requirements.distinctChecker().distinctHostsVeto(node, 0) == null)
                && NodeFitChecker.shortfall(indexed.capacity(), used) == null) {
            double noise = scattered ? requirements.context().random().nextDouble() : 0;
            int siblings = empty ? 0 : requirements.siblings().on(node);
            ScoredNode candidate = new ScoredNode(
                    indexed,
                    siblings,
                    requirements.packing(used, indexed.capacity()) + noise,
                    ScoredNode.tieBreak(job, node));
            latestScores[indexed.number()] = candidate;
            heap.add(candidate);
        } else {
            latestScores[indexed.number()] = null;
        }
    }

    private Queue<ScoredNode> heapOf(Node node) {
        return heaps.computeIfAbsent(keys.of(node), _ -> new PriorityQueue<>());
    }

    private @Nullable Queue<ScoredNode> bestHeap() {
        List<Queue<ScoredNode>> eligibleHeaps = new ArrayList<>(heaps.size());
        List<Node> heads = new ArrayList<>(heaps.size());
        for (Iterator<Queue<ScoredNode>> each = heaps.values().iterator(); each.hasNext(); ) {
            Queue<ScoredNode> heap = each.next();
            while (!heap.isEmpty() && isOutdated(heap.element())) {
                heap.remove();
            }
            if (heap.isEmpty()) {
                each.remove();
            } else if (requirements
                            .distinctChecker()
                            .distinctPropertyVeto(heap.element().node(), 0)
                    == null) {
                eligibleHeaps.add(heap);
                heads.add(heap.element().node());
            }
        }
        requirements.affinities().prepare(heads);
        Queue<ScoredNode> best = null;
        double bestScore = 0;
        for (Queue<ScoredNode> heap : eligibleHeaps) {
            double score = requirements.affinities().score(heap.element().node());
            if (best == null
                    || score > bestScore
                    || (score == bestScore && heap.element().compareTo(best.element()) < 0)) {
                best = heap;
                bestScore = score;
            }
        }
        return best;
    }

    @SuppressWarnings("ReferenceEquality") // an equal entry in another heap is outdated too
    private boolean isOutdated(ScoredNode candidate) {
        return latestScores[candidate.indexed().number()] != candidate;
    }
}
