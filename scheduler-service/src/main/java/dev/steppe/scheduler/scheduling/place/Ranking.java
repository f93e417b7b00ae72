package dev.steppe.scheduler.scheduling.place;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.state.Atlas;
import dev.steppe.scheduler.state.NodeLoad;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that may take a group's next allocation, best first.
 *
 * <p>Nodes that the group's wishes cannot tell apart share a heap. A placement changes the wishes' score of whole heaps
 * but the order within only one, so it costs one look at each heap and one node scored again. An outdated entry stays
 * in its heap until it comes to the top.
 */
final class Ranking {
    private final Needs needs;
    private final Ledger ledger;
    private final Atlas atlas;
    private final boolean scattered;
    private final List<Census> censuses;
    private final Map<List<?>, Queue<Candidate>> heaps = new LinkedHashMap<>();
    private int revision;

    record Choice(Node node, Grant grant) {}

    Ranking(Needs needs, List<List<Atlas.Site>> kinds, boolean scattered) {
        this.needs = needs;
        this.ledger = needs.pass().ledger();
        this.atlas = needs.pass().state().nodes().atlas();
        this.scattered = scattered;
        this.censuses = Stream.concat(
                        needs.wishes().censuses(), needs.distinctness().censuses())
                .toList();
        this.revision = ledger.revision();
        boolean alike = !needs.wishes().hasUniqueAffinity()
                && censuses.stream().noneMatch(census -> census.attribute().isUnique());
        @Nullable NodeLoad[] loads = ledger.loads(atlas);
        for (List<Atlas.Site> kind : kinds) {
            Queue<Candidate> shared = alike ? heapOf(kind.getFirst().node()) : null;
            for (Atlas.Site site : kind) {
                enter(
                        site,
                        requireNonNullElse(loads[site.number()], NodeLoad.EMPTY),
                        shared != null ? shared : heapOf(site.node()));
            }
        }
    }

    /** The best node, outside {@code passedOver}, that has all that the allocation needs. */
    @Nullable
    Choice best(int index, Set<String> passedOver) {
        catchUp();
        List<Candidate> setAside = new ArrayList<>();
        Choice choice = null;
        while (choice == null) {
            Queue<Candidate> heap = bestHeap();
            if (heap == null) {
                break;
            }
            Node node = heap.element().node();
            if (passedOver.contains(node.id()) || needs.filters().vetoOfIndex(node, index) != null) {
                setAside.add(heap.remove());
            } else if (needs.offer(node, index) instanceof Offer.Granted(Grant grant)) {
                choice = new Choice(node, grant);
            } else {
                heap.remove(); // only a change to the node can alter this answer, and that enters it again
            }
        }
        setAside.forEach(candidate -> heapOf(candidate.node()).add(candidate));
        return choice;
    }

    private void catchUp() {
        for (String nodeId : ledger.changedSince(revision)) {
            Atlas.Site site = atlas.site(nodeId);
            if (site != null && needs.mayUse(site.node())) {
                enter(site, ledger.load(nodeId), heapOf(site.node()));
            }
        }
        revision = ledger.revision();
    }

    /** Runs for every node in every plan, so it looks into the node itself only if that holds something. */
    private void enter(Atlas.Site site, NodeLoad load, Queue<Candidate> heap) {
        Node node = site.node();
        boolean empty = load.allocations() == 0;
        Amount used = load.used().plus(needs.demand().totalOn(node));
        if ((empty || needs.distinctness().vetoOfHost(node, 0) == null)
                && Fit.shortfall(site.capacity(), used) == null) {
            RandomGenerator random = needs.pass().random();
            double packing = needs.packing(used, site.capacity()) + (scattered ? random.nextDouble() : 0);
            int siblings = empty ? 0 : needs.siblings().on(node);
            heap.add(new Candidate(node, ledger.revision(), siblings, packing, random.nextInt()));
        }
    }

    private Queue<Candidate> heapOf(Node node) {
        List<@Nullable Object> traits = new ArrayList<>(censuses.size() + 1);
        traits.add(needs.wishes().affinityOf(node));
        censuses.forEach(census -> traits.add(census.valueOn(node)));
        return heaps.computeIfAbsent(traits, _ -> new PriorityQueue<>());
    }

    private @Nullable Queue<Candidate> bestHeap() {
        List<Queue<Candidate>> open = new ArrayList<>(heaps.size());
        List<Node> heads = new ArrayList<>(heaps.size());
        for (Queue<Candidate> heap : heaps.values()) {
            while (!heap.isEmpty() && isOutdated(heap.element())) {
                heap.remove();
            }
            if (!heap.isEmpty()
                    && needs.distinctness().vetoOfProperties(heap.element().node(), 0) == null) {
                open.add(heap);
                heads.add(heap.element().node());
            }
        }
        needs.wishes().survey(heads);
        Queue<Candidate> best = null;
        double bestScore = 0;
        for (Queue<Candidate> heap : open) {
            double score = needs.wishes().score(heap.element().node());
            if (best == null
                    || score > bestScore
                    || (score == bestScore && heap.element().compareTo(best.element()) < 0)) {
                best = heap;
                bestScore = score;
            }
        }
        return best;
    }

    private boolean isOutdated(Candidate candidate) {
        return ledger.revisionOf(candidate.node().id()) > candidate.revision();
    }
}
