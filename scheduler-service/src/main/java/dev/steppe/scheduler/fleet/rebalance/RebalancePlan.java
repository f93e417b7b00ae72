package dev.steppe.scheduler.fleet.rebalance;

import static java.util.Objects.requireNonNull;

import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * What a rebalance would do, as a pure function of the state. It moves only service groups, and never preempts.
 *
 * @param leftAlone the groups that might have been moved, but may not be
 * @param truncated whether the time or the limit of moves ran out first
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
        return new RebalancePlan(
                pack, draft.netMoves(), draft.emptiedNodeIds(), requireNonNull(groups.get(false)), draft.truncated());
    }
}
