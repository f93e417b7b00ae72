package dev.steppe.scheduler.store.state;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.RestartTurn;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;

/** Settles the turns to restart that no agent will report on, since their allocation or their job has ended. */
final class RestartTurnUpdater {
    private RestartTurnUpdater() {}

    static void apply(Transaction tx) {
        if (tx.rows(RestartTurn.TABLE).all().isEmpty()) {
            return;
        }
        for (RowEdit<String, Allocation> edit : tx.edits(AllocationTable.TABLE)) {
            RestartTurn turn = tx.rows(RestartTurn.TABLE).get(edit.key());
            if (turn == null || turn.failed()) {
                continue;
            }
            if (edit.latest().status() == ClientStatus.FAILED) {
                tx.put(turn.asFailed());
            } else if (edit.latest().status() == ClientStatus.COMPLETE || edit.after() == null) {
                tx.delete(turn);
            }
        }
        for (RowEdit<JobKey, StoredJob> edit : tx.edits(JobTable.TABLE)) {
            if (edit.after() == null) {
                RestartTurn.ofJob(tx, edit.key()).forEach(tx::delete);
            }
        }
    }
}
