package dev.steppe.scheduler.workload.waiting;

import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;
import java.util.stream.Stream;

/** Ends the wait of a job whose dependencies are met, and of those of its children whose turn has come. */
record StartWaitingJobsCommand(JobKey key) implements Command<Boolean> {
    /** A lifted cap may free thousands, which must not hold up the writer. Each commit brings the next command. */
    private static final int CHILDREN_PER_COMMAND = 50;

    @Override
    public Boolean decide(Transaction tx) {
        List<StoredJob> due = due(tx);
        for (StoredJob job : due) {
            if (job.held() == null) {
                tx.put(job.withWaiting(false));
            } else {
                admitHeld(tx, job);
            }
            tx.evaluate(
                    tx.jobs().require(job.key()),
                    job.parentId().isEmpty() ? Trigger.DEPENDENCY_MET : Trigger.QUEUE_TURN);
        }
        return !due.isEmpty();
    }

    List<StoredJob> due(StateTableReadAccess state) {
        Stream<StoredJob> itself = state.jobs().stored(key).stream()
                .filter(job -> job.latestWaits() && job.parentId().isEmpty())
                .filter(job -> DependencyCheck.unmet(state, state.jobs().governingSpecOf(job))
                        .isEmpty());
        return Stream.concat(itself, new ChildJobQueue(state, key).due(CHILDREN_PER_COMMAND).stream())
                .toList();
    }

    private static void admitHeld(Transaction tx, StoredJob job) {
        Job admitted = JobVersionWriter.admitHeld(tx, job);
        AcceptedRegionRollout.of(tx, job.key())
                .filter(rollout ->
                        rollout.isHeldIn(job) && !rollout.deploymentId().isEmpty())
                .ifPresent(rollout ->
                        DeploymentRules.start(tx, DeploymentRules.initializing(rollout.deploymentId(), admitted)));
    }
}
