package dev.steppe.scheduler.federation.rollout;

import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobSubmission;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.job.JobSequenceKey;
import dev.steppe.scheduler.store.schema.job.JobSubmissionTable;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.schema.region.RegionJobChange;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import dev.steppe.scheduler.workload.waiting.DependencyGate;
import org.jspecify.annotations.Nullable;

/** Applies this region's part of a multi-region change, unless the region already has that change or a newer one. */
public record AcceptRegionChangeCommand(RegionJobChange change) implements Command<JobWriteResponse> {
    @Override
    public JobWriteResponse decide(Transaction tx) {
        if (AcceptedRegionRollout.of(tx, change.job())
                .filter(known -> !known.isOlderThan(change.version(), change.rolloutId()))
                .isPresent()) {
            return JobWriteResponse.withoutEvaluation(tx.jobs().modifyIndexOf(change.job()));
        }
        Job spec = specIn(tx);
        if (spec == null) {
            recordRollout(tx, "");
            return new StopJobCommand(change.job(), change.purge(), change.noShutdownDelay(), change.evalPriority())
                    .decide(tx);
        }
        Job stored = DependencyGate.submit(
                tx, spec, change.version(), () -> JobVersionWriter.resubmit(tx, spec, change.version()));
        JobSubmission source = change.submission();
        if (source != null) {
            tx.put(new JobSubmissionTable.JobSubmissionRow(
                    new JobSequenceKey(stored.key(), stored.version()), source, tx.index()));
        }
        String deploymentId = DeploymentRules.takesTurns(stored) ? tx.newId() : "";
        if (!deploymentId.isEmpty() && tx.jobs().requireStored(stored.key()).held() == null) {
            DeploymentRules.start(tx, DeploymentRules.initializing(deploymentId, stored));
        }
        recordRollout(tx, deploymentId);
        return JobWriteResponse.createEvaluation(tx, stored, Trigger.JOB_REGISTER, change.evalPriority());
    }

    /**
     * The job to store, or null for a stop. The change was built from an earlier state, and must not undo a scale since
     * then.
     */
    @Nullable
    Job specIn(StateTableReadAccess state) {
        Job spec = change.spec();
        Job current = state.jobs().find(change.job()).orElse(null);
        return spec == null || current == null
                ? spec
                : RegisterJobCommand.keepingCounts(
                        current,
                        spec,
                        group -> change.preserveCounts()
                                || (change.offeredAt() > 0
                                        && state.scalingEvents().scaledSince(change.job(), group, change.offeredAt())));
    }

    private void recordRollout(Transaction tx, String deploymentId) {
        tx.put(new AcceptedRegionRollout(change.job(), change.version(), change.rolloutId(), deploymentId, tx.index()));
    }
}
