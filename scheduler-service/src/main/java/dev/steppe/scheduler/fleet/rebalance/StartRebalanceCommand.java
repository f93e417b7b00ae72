package dev.steppe.scheduler.fleet.rebalance;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;

/**
 * Stores a plan's moves in place of the last rebalance's. The state may have changed since the plan was made, so each
 * move is checked again when its turn comes.
 */
public record StartRebalanceCommand(RebalancePlan plan) implements Command<ClusterState> {
    /** Returns the state with the rebalance in it. */
    @Override
    public ClusterState decide(Transaction tx) {
        if (Rebalance.running(tx).isPresent()) {
            throw new Refusal(
                    ErrorCode.CONFLICT,
                    "a rebalance is running; follow it with `steppe rebalance -monitor`, or end it with -cancel");
        }
        tx.rows(RebalanceMove.TABLE).all().forEach(tx::delete);
        tx.put(new Rebalance(
                tx.newId(),
                Rebalance.RebalanceStatus.RUNNING,
                plan.pack(),
                List.copyOf(plan.emptiedNodeIds()),
                plan.truncated(),
                tx.now(),
                tx.now(),
                0));
        plan.moves().forEach(tx::put);
        return tx.preview();
    }
}
