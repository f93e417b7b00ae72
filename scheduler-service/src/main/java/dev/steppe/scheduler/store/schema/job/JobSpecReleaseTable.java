package dev.steppe.scheduler.store.schema.job;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.List;
import java.util.stream.Stream;

public record JobSpecReleaseTable(TableRows<JobSequenceKey, JobSpecRelease> rows) {
    private static final SecondaryIndex<String, JobSpecRelease, Integer> BY_IDEMPOTENCY_TOKEN =
            SecondaryIndex.on(it -> it.spec().dispatchIdempotencyToken().isEmpty()
                    ? null
                    : tokenKey(
                            it.spec().namespace(),
                            it.spec().parentId(),
                            it.spec().dispatchIdempotencyToken()));

    public static final Table<JobSequenceKey, JobSpecRelease> TABLE = new Table<>(
            "release",
            JobSequenceKey.class,
            JobSpecRelease.class,
            JobSpecRelease::key,
            JobSpecRelease::index,
            (row, before, index, now) -> row,
            List.of(BY_IDEMPOTENCY_TOKEN));

    /** The spec that a version or an allocation names, with the counts that it was first submitted with. */
    public Job spec(JobKey job, long release) {
        return rows.find(new JobSequenceKey(job, release))
                .orElseThrow(() -> new IllegalStateException("release " + release + " of " + job + " is gone"))
                .spec();
    }

    public Job specOf(Allocation allocation) {
        return spec(allocation.job(), allocation.release());
    }

    /** The group that an allocation was placed for. */
    public TaskGroup groupOf(Allocation allocation) {
        return specOf(allocation).group(allocation.group()).orElseThrow();
    }

    public boolean exists(JobKey job, long release) {
        return rows.get(new JobSequenceKey(job, release)) != null;
    }

    public Stream<JobSpecRelease> ofJob(JobKey job) {
        return JobSequenceKey.rowsOf(rows, job);
    }

    /** The children that were dispatched with a token. Some may have been purged since. */
    public Stream<JobKey> dispatchedWith(JobKey parent, String idempotencyToken) {
        return rows.in(BY_IDEMPOTENCY_TOKEN, tokenKey(parent.namespace(), parent.id(), idempotencyToken)).stream()
                .map(release -> release.spec().key());
    }

    /** Neither a namespace nor an ID holds a space. */
    private static String tokenKey(String namespace, String parentId, String token) {
        return namespace + " " + parentId + " " + token;
    }
}
