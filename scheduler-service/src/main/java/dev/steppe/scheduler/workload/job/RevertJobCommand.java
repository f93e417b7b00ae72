package dev.steppe.scheduler.workload.job;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSubmission;
import dev.steppe.scheduler.store.schema.job.JobSequenceKey;
import dev.steppe.scheduler.store.schema.job.JobSubmissionTable;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.ReleaseSubmitter;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.waiting.DependencyGate;
import org.jspecify.annotations.Nullable;

/** Submits an earlier version again, as the newest. If {@code priorVersion} is set, it must be the current version. */
public record RevertJobCommand(
        JobKey key, long version, @Nullable Long priorVersion, JobAdmissionCheck admission)
        implements Command<JobWriteResponse> {
    @Override
    public JobWriteResponse decide(Transaction tx) {
        StoredJob job = tx.jobs().requireStored(key);
        long current = job.latest().number();
        if (priorVersion != null && priorVersion != current) {
            throw Refusal.conflict("Current job has version %d; enforcing version %d".formatted(current, priorVersion));
        }
        if (version == current) {
            throw Refusal.invalid("can't revert to current version " + current);
        }
        JobVersion target = job.version(version).orElseThrow(() -> Refusal.notFound("job version", version));
        Problems problems = new Problems();
        Job reverted = admission.admit(tx, tx.jobs().at(job, target), problems);
        problems.refuseIfAny("cannot revert");

        Job stored = DependencyGate.withoutHolding(tx, key, () -> restore(tx, reverted));
        return JobWriteResponse.createEvaluation(tx, stored, Trigger.JOB_REGISTER, 0)
                .withWarnings(problems);
    }

    /**
     * Makes an earlier version the newest, with its source text and submitter. The caller checks the job first and evaluates it
     * afterwards.
     */
    public static Job restore(Transaction tx, Job earlier) {
        JobSubmission source = tx.submissions()
                .find(earlier.key(), earlier.version())
                .map(JobSubmissionTable.JobSubmissionRow::submission)
                .orElse(null);
        String submitter = tx.jobs()
                .requireStored(earlier.key())
                .version(earlier.version())
                .flatMap(it -> ReleaseSubmitter.of(tx, earlier.key(), it.release()))
                .map(ReleaseSubmitter::accessorId)
                .orElse("");
        Job stored = JobVersionWriter.resubmit(tx, earlier);
        JobVersionWriter.noteSubmitter(tx, stored.key(), submitter);
        if (source != null) {
            tx.put(new JobSubmissionTable.JobSubmissionRow(
                    new JobSequenceKey(stored.key(), stored.version()), source, tx.index()));
        }
        return stored;
    }
}
