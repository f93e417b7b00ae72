package dev.steppe.scheduler.store.schema.job;

import dev.steppe.model.Withers;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job's row: its history, newest first, and the few facts that are needed without looking at its spec.
 *
 * @param waiting the job is to run nothing yet, for want of its dependencies or of a turn under its parent's cap
 * @param held a submission that waits for its dependencies. It joins the history only when they are met, so until then
 *     all that schedules, scales, drains or heals the job sees the old release as the current one.
 * @param dependsOn the IDs of the jobs that the {@linkplain #latest latest} version depends on
 */
@Withers
public record StoredJob(
        JobKey key,
        JobType type,
        String parentId,
        boolean launchesChildren,
        List<JobVersion> history,
        JobStatus status,
        long createIndex,
        long modifyIndex,
        @SinceFeatureVersion(2) boolean waiting,
        @SinceFeatureVersion(2) @Nullable JobVersion held,
        @SinceFeatureVersion(2) List<String> dependsOn)
        implements StoredJobBuilder.With {

    public StoredJob(
            JobKey key,
            JobType type,
            String parentId,
            boolean launchesChildren,
            List<JobVersion> history,
            JobStatus status,
            long createIndex,
            long modifyIndex) {
        this(key, type, parentId, launchesChildren, history, status, createIndex, modifyIndex, false, null, List.of());
    }

    /** The version that was last submitted, which the API shows as the job. */
    public JobVersion latest() {
        return held == null ? current() : held;
    }

    /** The held version, if any, and then the history. */
    public List<JobVersion> versions() {
        return held == null
                ? history
                : Stream.concat(Stream.of(held), history.stream()).toList();
    }

    /** Whether the latest version is yet to be scheduled. */
    public boolean latestWaits() {
        return waiting || held != null;
    }

    public JobVersion current() {
        return history.getFirst();
    }

    public Optional<JobVersion> version(long number) {
        return history.stream().filter(version -> version.number() == number).findFirst();
    }

    /**
     * Whether the allocation is this job's, and not left over from a purged job with the same ID. A stray belongs to
     * the job that it names.
     */
    public boolean owns(Allocation allocation) {
        return allocation.release() >= createIndex || allocation.foreignRelease();
    }

    public @Nullable JobKey parent() {
        return parentId.isEmpty() ? null : new JobKey(key.namespace(), parentId);
    }
}
