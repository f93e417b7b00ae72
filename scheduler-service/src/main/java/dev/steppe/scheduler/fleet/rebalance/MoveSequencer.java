package dev.steppe.scheduler.fleet.rebalance;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Puts a draft's net moves in an order in which each fits, by trying them on a copy of the state. A net move goes
 * straight where its steps went by a detour, and so may be impossible, as a swap between two full nodes is.
 */
final class MoveSequencer {
    private final RebalanceDraft replay;
    private final Map<List<Object>, MovableGroup> groups;
    private final List<RebalanceMove> ordered = new ArrayList<>();

    /** Of the last move's job, since a job's moves mostly follow each other. */
    private Map.@Nullable Entry<JobKey, JobPlacer> placer;

    private MoveSequencer(ClusterState state, List<MovableGroup> movable) {
        this.replay = new RebalanceDraft(state, () -> false);
        this.groups = movable.stream().collect(Collectors.toMap(MovableGroup::key, it -> it));
    }

    /** Leaves out the moves that fit at no point. */
    static List<RebalanceMove> order(ClusterState state, List<MovableGroup> movable, List<RebalanceMove> moves) {
        MoveSequencer sequencer = new MoveSequencer(state, movable);
        List<RebalanceMove> left = new ArrayList<>(moves);
        for (boolean progress = true; progress; ) {
            progress = left.removeIf(sequencer::tryToMake);
        }
        return sequencer.ordered;
    }

    private boolean tryToMake(RebalanceMove move) {
        MovableGroup group = requireNonNull(groups.get(MovableGroup.keyOf(move.job(), move.group())));
        if (placer == null || !placer.getKey().equals(move.job())) {
            placer = Map.entry(move.job(), replay.placer(replay.state(), group));
        }
        Allocation allocation = replay.state().allocations().require(move.allocationId());
        Node to = replay.state().nodes().require(move.toNodeId());
        if (!MovableGroup.fits(placer.getValue(), group.group(), allocation, to)) {
            return false;
        }
        replay.take(RebalanceDraft.step(placer.getValue(), group, allocation, to, move.reason()));
        return ordered.add(move.withOrder(ordered.size()));
    }
}
