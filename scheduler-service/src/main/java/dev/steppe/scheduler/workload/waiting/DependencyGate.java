package dev.steppe.scheduler.workload.waiting;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.Transaction;
import java.util.function.Supplier;

/**
 * Decides, as a version is stored, whether it must wait for its dependencies. A new release of a job that runs is
 * {@linkplain StoredJob#held held} beside the old one. Any other job takes the version at once, and runs nothing while
 * it is {@linkplain StoredJob#waiting waiting}. A periodic or parameterized job never waits; its children do.
 */
public final class DependencyGate {
    private DependencyGate() {}

    /** Holds {@code job} if it must be held, or else stores it with {@code write}. Returns it as it is then stored. */
    public static Job submit(Transaction tx, Job job, long leastNumber, Supplier<Job> write) {
        StoredJob stored = tx.jobs().rows().get(job.key());
        if (stored == null
                || job.dependsOn().isEmpty()
                || job.stop()
                || job.launchesChildren()
                || !stored.parentId().isEmpty()
                || !isScheduled(stored)
                || !JobVersionWriter.isNewRelease(tx, stored, job.spec())
                || DependencyCheck.unmet(tx, job).isEmpty()) {
            return withoutHolding(tx, job.key(), write);
        }
        Job latest = tx.jobs().latest(stored);
        return latest.spec().equals(job.spec()) && latest.version() >= leastNumber && job.multiregion() == null
                ? latest
                : JobVersionWriter.hold(tx, job, leastNumber);
    }

    /** Stores a version that replaces a running release at once, as a revert does. A job that does not run yet still waits. */
    public static Job withoutHolding(Transaction tx, JobKey key, Supplier<Job> write) {
        boolean scheduled =
                tx.jobs().stored(key).filter(DependencyGate::isScheduled).isPresent();
        Job job = write.get();
        if (!scheduled && !job.stop() && !job.launchesChildren()) {
            StoredJob stored = tx.jobs().requireStored(key);
            // Only its turn in the queue ends a child's wait.
            boolean waiting = (stored.waiting() && !stored.parentId().isEmpty())
                    || DependencyCheck.unmet(tx, tx.jobs().governingSpecOf(stored))
                            .isPresent();
            if (waiting != stored.waiting()) {
                tx.put(stored.withWaiting(waiting));
            }
        }
        return job;
    }

    private static boolean isScheduled(StoredJob job) {
        return !job.current().stop() && !job.waiting();
    }
}
