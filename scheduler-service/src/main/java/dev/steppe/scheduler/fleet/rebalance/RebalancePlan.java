package dev.steppe.scheduler.fleet.rebalance;

import static java.util.Objects.requireNonNull;

import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * What a rebalance would do, as a pure function of the state. It moves only service groups, and never preempts.
 *
 * @param leftAlone the groups that might have been moved, but may not be
 * @param truncated whether the time or the limit of moves ran out, or a move was left out since it needs a detour
 */
public record RebalancePlan(
        boolean pack,
        List<RebalanceMove> moves,
        List<String> emptiedNodeIds,
        List<MovableGroup> leftAlone,
        boolean truncated) {
    public static RebalancePlan of(ClusterState state, boolean pack, BooleanSupplier outOfTime) {
        Map<Boolean, List<MovableGroup>> groups = MovableGroup.allOf(state).stream()
                .filter(it -> pack || it.mayBeUnbalanced())
                .collect(Collectors.partitioningBy(it -> it.obstacle().isEmpty()));
        List<MovableGroup> movable = requireNonNull(groups.get(true));
        RebalanceDraft draft =
                pack ? NodePacker.pack(state, movable, outOfTime) : SpreadRestorer.restore(state, movable, outOfTime);
        List<RebalanceMove> wanted = draft.netMoves();
        List<RebalanceMove> moves = MoveSequencer.order(state, movable, wanted);
        Set<String> moved = moves.stream().map(RebalanceMove::allocationId).collect(Collectors.toSet());
        List<String> emptied = new ArrayList<>(draft.emptiedNodeIds());
        wanted.stream().filter(it -> !moved.contains(it.allocationId())).forEach(it -> emptied.remove(it.fromNodeId()));
        return new RebalancePlan(
                pack,
                moves,
                emptied,
                requireNonNull(groups.get(false)),
                draft.truncated() || moves.size() < wanted.size());
    }
}
