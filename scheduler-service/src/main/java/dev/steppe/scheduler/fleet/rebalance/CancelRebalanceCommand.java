package dev.steppe.scheduler.fleet.rebalance;

import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.scheduler.fleet.drain.SurgeTracker;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove.MoveStatus;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Drops the moves whose allocation still runs and may stay. One that has been told to stop goes on to its new node. */
public record CancelRebalanceCommand() implements Command<ClusterState> {
    /** Returns the state with the rebalance cancelled. */
    @Override
    public ClusterState decide(Transaction tx) {
        Rebalance running = Rebalance.running(tx).orElseThrow(() -> Refusal.invalid("no rebalance is running"));
        List<Allocation> staying = new ArrayList<>();
        for (RebalanceMove move : RebalanceMove.open(tx)) {
            Optional<Allocation> surging = tx.allocations()
                    .find(move.allocationId())
                    .filter(it -> move.status() == MoveStatus.MOVING && it.surging());
            surging.filter(it -> !RebalanceStepPlanner.isDraining(tx, it))
                    .ifPresent(it -> staying.add(it.withSurge(null)));
            if (move.status() == MoveStatus.WAITING || surging.isPresent()) {
                tx.put(move.ended(MoveStatus.SKIPPED, "the rebalance was cancelled"));
            }
        }
        SurgeTracker.store(tx, staying, Trigger.REBALANCE);
        tx.put(running.withStatus(Rebalance.RebalanceStatus.CANCELED));
        return tx.preview();
    }
}
