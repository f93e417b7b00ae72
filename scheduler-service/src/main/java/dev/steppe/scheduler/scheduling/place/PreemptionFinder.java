package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFitChecker;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeResourceOffer;
import dev.steppe.scheduler.scheduling.place.score.BinPackScorer;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.schema.job.JobSpecReleaseTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the allocations of lower priority to preempt so that one of a group's allocations fits. */
final class PreemptionFinder {
    /** Keeps jobs of nearly equal priority from evicting each other in a chain. */
    private static final int PRIORITY_GAP = 10;

    private final GroupRequirements requirements;
    private final PlacementContext context;
    private final Map<String, CachedEviction> byNode = new HashMap<>();

    /** @param priority the highest among the victims */
    record Eviction(Node node, Grant grant, List<Allocation> victims, int priority) {}

    private record Victim(Allocation allocation, int priority) {}

    private record CachedEviction(int revision, Optional<Eviction> eviction) {}

    PreemptionFinder(GroupRequirements requirements) {
        this.requirements = requirements;
        this.context = requirements.context();
    }

    /** The highest priority that the job may evict. */
    static int maxVictimPriority(Job job) {
        return job.priority() - PRIORITY_GAP;
    }

    /**
     * The best eviction: by the job's affinities first, then by the lowest priority of the victims, then by the fewest
     * siblings and victims.
     */
    Optional<Eviction> cheapest(Stream<Node> nodes, AllocationPlacementHints hints) {
        if (!context.config().preemptionConfig().allows(context.job().type())) {
            return Optional.empty();
        }
        List<Eviction> possible = nodes.filter(node -> requirements.dynamicVeto(node, hints.index()) == null)
                .flatMap(node -> evictionOn(node).stream())
                // Placements on other nodes may have used the quota up since the eviction was cached.
                .filter(it -> requirements.isWithinQuota(it.grant()))
                .toList();
        requirements.affinities().prepare(possible.stream().map(Eviction::node).toList());
        return possible.stream()
                .min(Comparator.comparing((Eviction it) ->
                                hints.penalisedNodeIds().contains(it.node().id()))
                        .thenComparingDouble(it -> -requirements.affinities().score(it.node()))
                        .thenComparingInt(Eviction::priority)
                        .thenComparingInt(it -> requirements.siblings().on(it.node()))
                        .thenComparingInt(it -> it.victims().size()));
    }

    private Optional<Eviction> evictionOn(Node node) {
        int revision = context.proposedUsage().revisionOf(node.id());
        CachedEviction cached = byNode.get(node.id());
        if (cached == null || cached.revision() != revision) {
            cached = new CachedEviction(revision, evictUntilItFits(node));
            byNode.put(node.id(), cached);
        }
        return cached.eviction();
    }

    private Optional<Eviction> evictUntilItFits(Node node) {
        NodeResourceUsage usage = context.proposedUsage().usageOf(node.id());
        List<Victim> victims = new ArrayList<>();
        for (Victim victim : evictable(node)) {
            victims.add(victim);
            usage = usage.minus(victim.allocation().grant());
            if (requirements.offerWith(node, usage) instanceof NodeResourceOffer.Granted(Grant grant)) {
                return Optional.of(dropUnneededVictims(node, usage, grant, victims));
            }
        }
        return Optional.empty();
    }

    /** The last victim may have freed so much, or the very port, that earlier victims can stay. */
    private Eviction dropUnneededVictims(Node node, NodeResourceUsage emptied, Grant grant, List<Victim> victims) {
        NodeResourceUsage usage = emptied;
        List<Allocation> needed = new ArrayList<>();
        for (Victim victim : victims.reversed()) {
            NodeResourceUsage spared = usage.plus(victim.allocation().grant());
            if (NodeFitChecker.check(node, spared, grant).isEmpty()) {
                usage = spared;
            } else {
                needed.add(victim.allocation());
            }
        }
        return new Eviction(node, grant, List.copyOf(needed), victims.getLast().priority());
    }

    /** Lowest priority first, and within one priority the smallest. */
    private List<Victim> evictable(Node node) {
        JobSpecReleaseTable releases = context.state().releases();
        return context.state().allocations().onNode(node.id()).stream()
                .filter(it -> context.proposedUsage().holds(it)
                        && !it.stray()
                        && !it.job().equals(context.job().key()))
                .map(it -> new Victim(it, releases.specOf(it).priority()))
                .filter(victim -> victim.priority() <= maxVictimPriority(context.job()))
                .sorted(Comparator.comparingInt(Victim::priority)
                        .thenComparingDouble(victim -> BinPackScorer.meanShare(
                                victim.allocation().grant().total(), node.baseCapacity()))
                        // By name and not by random ID, so that a dry run predicts which of two equal allocations is
                        // evicted.
                        .thenComparing(victim -> victim.allocation().name()))
                .toList();
    }
}
