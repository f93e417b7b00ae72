package dev.steppe.scheduler.fleet.rebalance;

import dev.steppe.model.evaluation.Trigger;
import dev.steppe.scheduler.fleet.drain.SurgeTracker;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Advances the rebalance whenever a node, or a job that has moves left, changes. */
@Component
public final class RebalanceWatcher implements LeaderWatcher {
    @Override
    public void begin(ClusterState state, Instant now) {}

    @Override
    public boolean wants(StateCommit commit) {
        if (!RebalanceMove.anyOpen(commit.after())) {
            return false;
        }
        return commit.touches(RebalanceMove.TABLE)
                || commit.touches(NodeTable.TABLE)
                || commit.touches(NodeCredentialTable.TABLE)
                || Stream.of(
                                commit.edits(JobTable.TABLE).stream().map(RowEdit::key),
                                commit.edits(AllocationTable.TABLE).stream()
                                        .map(it -> it.latest().job()),
                                commit.edits(EvaluationTable.TABLE).stream()
                                        .map(it -> it.latest().jobKey()),
                                commit.edits(DeploymentTable.TABLE).stream()
                                        .map(it -> it.latest().jobKey()))
                        .flatMap(jobs -> jobs)
                        .anyMatch(job ->
                                !RebalanceMove.openOf(commit.after(), job).isEmpty());
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        RebalanceStepPlanner planner = new RebalanceStepPlanner(state, now);
        if (!planner.moves().isEmpty()) {
            commands.run(RebalanceWatcher::advance);
        }
        return planner.nextCheck();
    }

    private static long advance(Transaction tx) {
        RebalanceStepPlanner planner = new RebalanceStepPlanner(tx, tx.now());
        if (!planner.moves().isEmpty()) {
            planner.moves().forEach(tx::put);
            SurgeTracker.store(tx, planner.allocations(), Trigger.REBALANCE);
            Rebalance rebalance = Rebalance.latest(tx).orElseThrow();
            boolean complete = rebalance.status() == Rebalance.RebalanceStatus.RUNNING && !RebalanceMove.anyOpen(tx);
            tx.put(complete ? rebalance.withStatus(Rebalance.RebalanceStatus.COMPLETE) : rebalance);
        }
        return tx.index();
    }
}
