package dev.steppe.scheduler.workload.job;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Problems;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.workload.waiting.DependencyCheck;
import dev.steppe.scheduler.workload.waiting.JobWait;
import java.util.Optional;

/**
 * The reply to a write of a job. {@code evalId} is empty if the write created no evaluation.
 *
 * @param waiting the version is stored, but is not scheduled yet
 */
@JsonTypeName("JobWritten")
public record JobWriteResponse(
        String evalId,
        long evalCreateIndex,
        long jobModifyIndex,
        String warnings,
        long index,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean waiting) {
    public JobWriteResponse(String evalId, long evalCreateIndex, long jobModifyIndex, String warnings, long index) {
        this(evalId, evalCreateIndex, jobModifyIndex, warnings, index, false);
    }

    /**
     * Creates an evaluation in {@code tx}, unless the job is periodic or parameterized, and returns the reply. A
     * {@code priority} of 0 means the job's own.
     */
    public static JobWriteResponse createEvaluation(Transaction tx, Job job, Trigger trigger, int priority) {
        if (job.launchesChildren()) {
            String warning = DependencyCheck.unmet(tx, job)
                    .filter(it -> it.stuck() && !job.stop())
                    .map(it -> "The launches of job %s would be %s".formatted(Problems.quote(job.id()), it.reason()))
                    .orElse("");
            return new JobWriteResponse("", 0, job.jobModifyIndex(), warning, job.jobModifyIndex());
        }
        Evaluation evaluation =
                tx.put(Evaluation.of(tx.newId(), job, trigger).withPriority(priority == 0 ? job.priority() : priority));
        Optional<JobWait> wait = tx.jobs()
                .stored(job.key())
                .filter(stored -> stored.latest().number() == job.version())
                .flatMap(stored -> JobWait.of(tx, stored));
        String warning = wait.map(it ->
                        "Version %d of job %s is %s".formatted(job.version(), Problems.quote(job.id()), it.reason()))
                .orElse("");
        return new JobWriteResponse(
                evaluation.id(), tx.index(), job.jobModifyIndex(), warning, tx.index(), wait.isPresent());
    }

    public static JobWriteResponse withoutEvaluation(long jobModifyIndex) {
        return new JobWriteResponse("", 0, jobModifyIndex, "", jobModifyIndex);
    }

    public JobWriteResponse withWarnings(Problems problems) {
        if (!warnings.isEmpty()) {
            problems.warn(warnings);
        }
        return new JobWriteResponse(evalId, evalCreateIndex, jobModifyIndex, problems.warningText(), index, waiting);
    }
}
