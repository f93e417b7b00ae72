package dev.steppe.scheduler.fleet.rebalance;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.scheduling.place.score.NodePreference;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove.MoveReason;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Moves an allocation whenever the placer, asked to place it afresh, would strictly prefer another node: by spreads and
 * affinities, or else by the group's separation. Tighter packing alone moves nothing.
 */
final class SpreadRestorer {
    private final RebalanceDraft draft;
    private final MovableGroup group;
    private final JobPlacer placer;

    /** The allocations that have not moved in this round, by their node's ID. */
    private final Map<String, List<Allocation>> unmoved;

    private SpreadRestorer(RebalanceDraft draft, MovableGroup group) {
        this.draft = draft;
        this.group = group;
        this.placer = draft.placer(draft.state(), group);
        this.unmoved = group.allocations().stream()
                .map(it -> draft.state().allocations().require(it.id()))
                .collect(Collectors.groupingBy(
                        Allocation::nodeId, TreeMap::new, Collectors.toCollection(ArrayList::new)));
    }

    /**
     * One group's moves may make room for another's, so rounds repeat. Rules that pull against each other can make them
     * go in a circle. They then end where the circle closes, from where a second run goes round once and moves nothing.
     */
    static RebalanceDraft restore(ClusterState state, List<MovableGroup> groups, BooleanSupplier outOfTime) {
        RebalanceDraft draft = new RebalanceDraft(state, outOfTime);
        Set<Map<List<Object>, Integer>> seen = new HashSet<>();
        while (seen.add(draft.gains())) {
            groups.stream().takeWhile(_ -> draft.allows(1)).forEach(group -> new SpreadRestorer(draft, group).round());
        }
        return draft;
    }

    private void round() {
        boolean moved = true;
        while (moved) {
            moved = worstFirst().stream().anyMatch(node -> draft.allows(1) && tryMoveFrom(node));
        }
    }

    private List<Node> worstFirst() {
        // Makes the preferences those of the cluster as it now is.
        var _ = placer.best(group.group(), 0, Set.of());
        return unmoved.keySet().stream()
                .map(draft.state().nodes()::require)
                .map(node -> Map.entry(node, placer.preferenceFor(group.group(), node)))
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
    }

    private boolean tryMoveFrom(Node from) {
        List<Allocation> onNode = requireNonNull(unmoved.get(from.id()));
        Allocation allocation = onNode.getLast();
        placer.release(allocation);
        Node to = placer.best(group.group(), allocation.index(), Set.of()).orElse(from);
        NodePreference before = placer.preferenceFor(group.group(), from);
        NodePreference after = placer.preferenceFor(group.group(), to);
        placer.keep(allocation);
        if (after.compareTo(before) <= 0 || !MovableGroup.fits(placer, group.group(), allocation, to)) {
            return false;
        }
        draft.take(RebalanceDraft.step(
                placer,
                group,
                allocation,
                to,
                after.score() > before.score() ? MoveReason.PREFERENCE : MoveReason.SEPARATION));
        onNode.removeLast();
        if (onNode.isEmpty()) {
            unmoved.remove(from.id());
        }
        return true;
    }
}
