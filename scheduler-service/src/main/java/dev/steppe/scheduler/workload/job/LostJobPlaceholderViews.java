package dev.steppe.scheduler.workload.job;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobSpecRelease;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.JobVersionBuilder;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobSummaryCounter;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import dev.steppe.scheduler.store.state.Transaction;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Shows allocations whose job was lost with the state under a synthetic job, so that operators can list and stop them
 * with the usual commands. The synthetic job's spec comes from the nodes, so it is never stored or scheduled.
 */
public final class LostJobPlaceholderViews {
    private static final long RELEASE = Long.MIN_VALUE;
    private static final String DESCRIPTION =
            "still running, though the cluster's state lacks it; run its file again to keep it, or stop it";

    private LostJobPlaceholderViews() {}

    /** The state with a row for each of the {@code wanted} lost jobs. */
    public static ClusterState shownIn(ClusterState state, Predicate<JobKey> wanted) {
        List<JobKey> lost = PostRestoreRecovery.lostJobs(state).filter(wanted).toList();
        if (lost.isEmpty()) {
            return state;
        }
        Transaction view = new Transaction(state, Instant.EPOCH, new SplittableRandom(0));
        lost.forEach(key -> addSyntheticJob(view, key));
        return view.preview();
    }

    /** Why a job is listed, if it is a synthetic one that still runs. */
    public static Optional<String> describe(StoredJob job) {
        return Optional.of(DESCRIPTION)
                .filter(_ ->
                        job.current().release() == RELEASE && !job.current().stop());
    }

    private static void addSyntheticJob(Transaction view, JobKey key) {
        Collection<Allocation> strays = view.allocations().straysOf(key);
        Map<String, TaskGroup> groups = new TreeMap<>();
        strays.forEach(it -> groups.putIfAbsent(it.group(), view.releases().groupOf(it)));
        Allocation any = strays.iterator().next();
        Job spec = view.releases().specOf(any);
        view.put(new JobSpecRelease(
                RELEASE, spec.withTaskGroups(List.copyOf(groups.values())).withStatusDescription(DESCRIPTION)));
        boolean stopped = strays.stream().noneMatch(Allocation::live);
        JobVersion version = JobVersionBuilder.builder()
                .number(any.jobVersion())
                .cause(JobVersion.Cause.SUBMISSION)
                .release(RELEASE)
                .counts(Map.of())
                .serving(Map.of())
                .stop(stopped)
                .submitTime(any.createTime())
                .build();
        StoredJob job = view.put(
                new StoredJob(key, spec.type(), spec.parentId(), false, List.of(version), JobStatus.RUNNING, 0, 0));
        view.put(JobSummaryCounter.recount(view, job));
    }
}
