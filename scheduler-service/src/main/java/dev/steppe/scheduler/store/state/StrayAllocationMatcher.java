package dev.steppe.scheduler.store.state;

import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.job.JobSequenceKey;
import dev.steppe.scheduler.store.schema.job.JobSpecRelease;
import dev.steppe.scheduler.store.schema.job.JobSpecReleaseTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Matches a stray allocation (one that an agent reported but the state lacked) to the release of its job that it runs,
 * when the stray is found or when that release is submitted again. From then on it holds its slot like any other
 * allocation, and batch work that it finished is not run again.
 */
final class StrayAllocationMatcher {
    private StrayAllocationMatcher() {}

    /** Returns the jobs whose strays have changed, or have just gained an owner. */
    static Set<JobKey> apply(Transaction tx) {
        Set<JobKey> jobs = new TreeSet<>();
        for (RowEdit<String, Allocation> edit : tx.edits(AllocationTable.TABLE)) {
            Allocation before = edit.before();
            if (edit.latest().foreignRelease() || (before != null && before.foreignRelease())) {
                jobs.add(edit.latest().job());
                if (before == null) {
                    match(tx, edit.latest());
                }
            }
        }
        for (RowEdit<JobSequenceKey, JobSpecRelease> edit : tx.edits(JobSpecReleaseTable.TABLE)) {
            JobKey job = edit.latest().spec().key();
            if (edit.before() == null
                    && edit.latest().index() > 0
                    && tx.releases().ofJob(job).anyMatch(it -> it.index() < 0)) {
                jobs.add(job);
                // A stray that was stopped with its job stays unmatched, so that its work runs again when the job does.
                tx.allocations().ofJob(job).stream()
                        .filter(it -> it.foreignRelease() && it.desired() == DesiredStatus.RUN)
                        .forEach(it -> match(tx, it));
            }
        }
        return jobs;
    }

    private static void match(Transaction tx, Allocation stray) {
        Job found = specForGroup(tx.releases().specOf(stray), stray.group());
        tx.jobs().stored(stray.job()).stream()
                .flatMap(job -> job.history().stream())
                .filter(version -> specForGroup(tx.releases().spec(stray.job(), version.release()), stray.group())
                        .equals(found))
                .findFirst()
                .ifPresent(version -> {
                    tx.put(stray.withRelease(version.release()).withJobVersion(version.number()));
                    StoredJob job = tx.jobs().requireStored(stray.job());
                    // Its wait ended in the history that was lost.
                    if (job.waiting() && version.release() == job.current().release()) {
                        tx.put(job.withWaiting(false));
                    }
                });
    }

    /** An agent knows only its own group, and a scale makes no new release. */
    private static Job specForGroup(Job spec, String group) {
        List<TaskGroup> own =
                spec.group(group).map(it -> it.withCount(0)).stream().toList();
        return spec.withTaskGroups(own);
    }
}
