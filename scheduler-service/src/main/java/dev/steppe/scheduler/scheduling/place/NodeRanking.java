package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFitChecker;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeResourceOffer;
import dev.steppe.scheduler.scheduling.place.occupancy.ProposedClusterUsage;
import dev.steppe.scheduler.scheduling.place.score.ScoreInputs;
import dev.steppe.scheduler.scheduling.place.score.ScoredNode;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.schema.node.NodeUsageTree;
import dev.steppe.scheduler.store.schema.node.NodeUsageTree.IndexedNode;
import java.util.ArrayList;
import java.util.HashMap;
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
 *
 * <p>A class of nodes enters its heap as one entry, with the best score that any of them could have. Only when that comes
 * to the top is it opened, into its root node and two smaller trees. So most nodes are never looked at.
 */
final class NodeRanking {
    private static final double MOST_NOISE = 0.5;

    /** In each heap, noise goes to two nodes for each allocation and this many more. Noise on all would open every tree. */
    private static final int SPARE_NOISY_NODES = 64;

    private final GroupRequirements requirements;
    private final ProposedClusterUsage proposedUsage;
    private final NodeIndex nodeIndex;
    private final long noisyNodes;
    private final JobKey job;
    private final NodeRankingHeapKeys keys;
    /** The current heap entry of each node that has been scored, by its ID. */
    private final Map<String, LatestScore> latestScores = new HashMap<>();

    private final Map<List<?>, Heap> heaps = new LinkedHashMap<>();
    private int revision;

    record Choice(Node node, Grant grant) {}

    /** @param entry null for a node that has no room */
    private record LatestScore(@Nullable ScoredNode entry, Heap heap) {}

    private static final class Heap {
        final Queue<ScoredNode> entries = new PriorityQueue<>();

        /** Those of its best node, or null if that may have changed. */
        @Nullable
        ScoreInputs top;

        long noisesDrawn;

        void add(ScoredNode entry) {
            top = null;
            entries.add(entry);
        }

        ScoredNode remove() {
            top = null;
            return entries.remove();
        }
    }

    NodeRanking(GroupRequirements requirements, List<NodeUsageTree> nodesByClass, boolean scattered) {
        this.requirements = requirements;
        this.proposedUsage = requirements.context().proposedUsage();
        this.nodeIndex = requirements.context().state().nodeIndex();
        this.job = requirements.context().job().key();
        this.keys = new NodeRankingHeapKeys(requirements, nodesByClass);
        boolean oneHeapPerClass = keys.dependsOnClassOnly();
        long enough =
                oneHeapPerClass ? SPARE_NOISY_NODES + 2L * requirements.group().count() : Long.MAX_VALUE;
        this.noisyNodes = scattered ? enough : 0;
        for (NodeUsageTree nodes : nodesByClass) {
            if (oneHeapPerClass) {
                addUnopened(nodes, heapOf(nodes.root().node()));
            } else {
                nodes.forEach(indexed -> scoreAndAdd(indexed, indexed.used(), heapOf(indexed.node())));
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
            Heap heap = bestHeap();
            if (heap == null) {
                break;
            }
            Node node = heap.entries.element().node();
            if (excludedNodeIds.contains(node.id()) || requirements.volumeVeto(node, index) != null) {
                setAside.add(heap.remove());
            } else if (requirements.offer(node, index) instanceof NodeResourceOffer.Granted(Grant grant)) {
                choice = new Choice(node, grant);
            } else {
                heap.remove(); // a change to the node's usage adds it again
            }
        }
        setAside.forEach(candidate -> setLatest(candidate.node(), candidate, heapOf(candidate.node())));
        return choice;
    }

    /** How many nodes have been looked at so far. */
    int nodesScored() {
        return latestScores.size();
    }

    private boolean addsNoise(Heap heap) {
        return heap.noisesDrawn < noisyNodes;
    }

    private void rescoreChangedNodes() {
        Map<String, IndexedNode> changed = new LinkedHashMap<>();
        Consumer<IndexedNode> markChanged =
                indexed -> changed.put(indexed.node().id(), indexed);
        for (String nodeId : proposedUsage.changedSince(revision)) {
            IndexedNode indexed = nodeIndex.find(nodeId);
            if (indexed != null) {
                if (requirements.mayUse(indexed.node())) {
                    markChanged.accept(indexed);
                }
                keys.forEachMovedBy(indexed.node(), markChanged);
            }
        }
        changed.forEach(
                (id, indexed) -> scoreAndAdd(indexed, proposedUsage.usageOf(id).used(), heapOf(indexed.node())));
        revision = proposedUsage.revision();
    }

    private void addUnopened(@Nullable NodeUsageTree nodes, Heap heap) {
        if (nodes == null) {
            return;
        }
        requirements.packingLike(nodes.root().node()).bestIn(nodes).ifPresent(best -> {
            long start = ScoredNode.start(job, nodes.root().classKey());
            long tieBreak = ScoredNode.tieBreak(
                    start, nodes.hashes().least(), nodes.hashes().most());
            heap.add(
                    new ScoredNode(nodes.root().node(), 0, best + (addsNoise(heap) ? MOST_NOISE : 0), tieBreak, nodes));
        });
    }

    private void scoreAndAdd(IndexedNode indexed, Amount used, Heap heap) {
        Node node = indexed.node();
        ScoredNode candidate = null;
        if (NodeFitChecker.shortfall(
                                node.baseCapacity(),
                                used.plus(requirements.resources().totalOn(node)))
                        == null
                && requirements.distinctChecker().distinctHostsVeto(node, 0) == null) {
            double noise = 0;
            if (addsNoise(heap)) {
                heap.noisesDrawn++;
                noise = requirements.context().random().nextDouble(MOST_NOISE);
            }
            candidate = new ScoredNode(
                    node,
                    requirements.siblings().on(node),
                    requirements.packingLike(node).score(used.cpu(), used.memoryMb()) + noise,
                    ScoredNode.tieBreak(ScoredNode.start(job, indexed.classKey()), indexed.hash(), indexed.hash()),
                    null);
        }
        setLatest(node, candidate, heap);
    }

    private void setLatest(Node node, @Nullable ScoredNode entry, Heap heap) {
        LatestScore outdated = latestScores.put(node.id(), new LatestScore(entry, heap));
        if (outdated != null) {
            outdated.heap().top = null;
        }
        if (entry != null) {
            heap.add(entry);
        }
    }

    /** Opens trees and drops outdated entries, until the heap has its best node on top. Null if it ends up empty. */
    @SuppressWarnings("ReferenceEquality") // an equal entry in another heap is outdated too
    private @Nullable ScoreInputs settle(Heap heap) {
        while (heap.top == null && !heap.entries.isEmpty()) {
            ScoredNode top = heap.entries.element();
            LatestScore latest = latestScores.get(top.node().id());
            if (latest != null && latest.entry() == top) {
                heap.top = requirements.affinities().inputsOf(top.node());
                break;
            }
            NodeUsageTree nodes = heap.remove().unopened();
            if (nodes != null) {
                // A node that the plan has changed is already in a heap, with its new usage.
                if (latest == null) {
                    scoreAndAdd(nodes.root(), nodes.root().used(), heap);
                }
                addUnopened(nodes.left(), heap);
                addUnopened(nodes.right(), heap);
            }
        }
        return heap.top;
    }

    private Heap heapOf(Node node) {
        return heaps.computeIfAbsent(keys.of(node), _ -> new Heap());
    }

    private @Nullable Heap bestHeap() {
        List<Heap> eligibleHeaps = new ArrayList<>(heaps.size());
        List<ScoreInputs> tops = new ArrayList<>(heaps.size());
        for (Iterator<Heap> each = heaps.values().iterator(); each.hasNext(); ) {
            Heap heap = each.next();
            ScoreInputs top = settle(heap);
            if (top == null) {
                each.remove();
            } else if (requirements.distinctChecker().distinctPropertyVeto(top.node(), 0) == null) {
                eligibleHeaps.add(heap);
                tops.add(top);
            }
        }
        requirements.affinities().prepareInputs(tops);
        Heap best = null;
        double bestScore = 0;
        for (int at = 0; at < tops.size(); at++) {
            Heap heap = eligibleHeaps.get(at);
            double score = requirements.affinities().score(tops.get(at));
            if (best == null
                    || score > bestScore
                    || (score == bestScore && heap.entries.element().compareTo(best.entries.element()) < 0)) {
                best = heap;
                bestScore = score;
            }
        }
        return best;
    }
}
