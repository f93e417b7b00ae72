package dev.steppe.scheduler.workload.job;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Problems;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobSubmission;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.job.JobSequenceKey;
import dev.steppe.scheduler.store.schema.job.JobSubmissionTable;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.waiting.DependencyGate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Stores a job, as a new version if its spec changed or its deployment has failed, and evaluates it. */
public record RegisterJobCommand(Job job, Options options, JobAdmissionCheck admission, Problems problems)
        implements Command<JobWriteResponse> {

    /** {@code preserveCounts} keeps the count of each group that already exists. */
    public record Options(
            IndexCheck check,
            boolean preserveCounts,
            int evalPriority,
            @Nullable JobSubmission submission,
            String accessorId) {
        public static final Options NONE = new Options(IndexCheck.NONE, false, 0, null);

        /** For a caller without an ACL token. */
        public Options(IndexCheck check, boolean preserveCounts, int evalPriority, @Nullable JobSubmission submission) {
            this(check, preserveCounts, evalPriority, submission, "");
        }
    }

    /** Registers a job with no checks but the command's own. */
    public static RegisterJobCommand of(Job job) {
        return new RegisterJobCommand(job, Options.NONE, (_, _, _) -> {}, new Problems());
    }

    @Override
    public JobWriteResponse decide(Transaction tx) {
        options.check().verify(tx.jobs().modifyIndexOf(job.key()));
        Job submitted = tx.jobs()
                .find(job.key())
                .map(existing -> inheritingFrom(existing, job, options.preserveCounts()))
                .orElse(job);
        Job admitted = admission.admit(tx, submitted, problems);
        problems.refuseIfAny("invalid job");

        Job stored = DependencyGate.submit(tx, admitted, 0, () -> DeploymentRules.submit(tx, admitted));
        JobVersionWriter.noteSubmitter(tx, stored.key(), options.accessorId());
        JobSubmission submission = options.submission();
        if (submission != null && stored.jobModifyIndex() == tx.index()) {
            tx.put(new JobSubmissionTable.JobSubmissionRow(
                    new JobSequenceKey(stored.key(), stored.version()), submission, tx.index()));
        }
        return JobWriteResponse.createEvaluation(tx, stored, Trigger.JOB_REGISTER, options.evalPriority())
                .withWarnings(problems);
    }

    @Override
    public boolean sheddable() {
        return true;
    }

    /** The submitted job, with what it inherits from {@code existing}: the parent and, if asked, the counts. */
    public static Job inheritingFrom(Job existing, Job job, boolean preserveCounts) {
        return keepingCounts(
                existing, ImpliedBlocks.remove(job, existing).withParentId(existing.parentId()), _ -> preserveCounts);
    }

    /** The job with the counts that the chosen groups have in {@code existing}. */
    public static Job keepingCounts(Job existing, Job job, Predicate<String> chosen) {
        return job.mapGroups(group -> chosen.test(group.name()) ? keepCount(existing, group) : group);
    }

    /** A kept count still has to lie within the new policy's bounds. */
    private static TaskGroup keepCount(Job existing, TaskGroup group) {
        int count = existing.group(group.name()).orElse(group).count();
        ScalingPolicy policy = group.scaling();
        return group.withCount(
                policy == null
                        ? count
                        : (int) Math.clamp(
                                (long) count, policy.min(), requireNonNullElse(policy.max(), Long.MAX_VALUE)));
    }
}
