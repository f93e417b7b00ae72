package dev.steppe.scheduler.state;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSummary;
import java.util.List;
import java.util.Optional;

/** One summary for each job, which every transaction keeps up to date. */
public record JobSummaries(Rows<JobKey, JobSummary> rows) {
    public static final Table<JobKey, JobSummary> TABLE = new Table<>(
            "summary",
            JobKey.class,
            JobSummary.class,
            JobSummary::key,
            JobSummary::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of());

    public Optional<JobSummary> find(JobKey job) {
        return rows.find(job);
    }

    public JobSummary require(JobKey job) {
        return find(job).orElseThrow(() -> Refusal.notFound("job", job));
    }

    /** Counts a job's summary afresh from its allocations and children. What is queued only an evaluation can tell. */
    public static JobSummary recount(Tables state, StoredJob job) {
        Tally tally = new Tally();
        state.allocations().ofJob(job.key()).stream()
                .filter(job::owns)
                .forEach(allocation -> tally.count(allocation, 1));
        state.jobs().childrenOf(job.key()).forEach(child -> tally.countChild(child.status(), 1));
        state.summaries()
                .find(job.key())
                .ifPresent(kept -> kept.summary().forEach((group, counts) -> tally.queue(group, counts.queued())));
        return tally.summary(state.jobs().current(job));
    }

    /** Puts a summary unless its counts are those already stored. */
    public static void store(Transaction tx, JobSummary summary) {
        JobSummary stored = tx.rows(TABLE).get(summary.key());
        if (stored == null
                || !stored.summary().equals(summary.summary())
                || !stored.children().equals(summary.children())) {
            tx.put(summary);
        }
    }
}
