package dev.steppe.scheduler.store.state;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.job.JobSpecRelease;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.ReleaseSubmitter;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * At the end of every transaction, updates the summaries and statuses of the jobs that it touched, and deletes releases
 * that nothing refers to any more. The results are journalled like any other change.
 */
final class JobStatusUpdater {
    private final Transaction tx;
    private final Set<JobKey> recounted;
    private final Map<JobKey, JobSummaryCounter> counters = new TreeMap<>();
    private final Set<JobKey> mayHaveUnusedReleases = new TreeSet<>();
    private final Set<JobKey> wereDead = new TreeSet<>();

    /** @param recounted jobs whose summaries are counted afresh, since their strays may be older than the summary */
    JobStatusUpdater(Transaction tx, Set<JobKey> recounted) {
        this.tx = tx;
        this.recounted = recounted;
    }

    void apply() {
        tx.edits(JobTable.TABLE).forEach(this::noteJob);
        tx.edits(AllocationTable.TABLE).forEach(this::noteAllocation);
        tx.edits(EvaluationTable.TABLE).forEach(this::noteEvaluation);
        counters.keySet().forEach(this::updateStatus);
        tx.edits(JobTable.TABLE).forEach(this::noteChild);
        counters.forEach(this::updateSummary);
        mayHaveUnusedReleases.addAll(recounted);
        mayHaveUnusedReleases.forEach(this::dropUnusedReleases);
    }

    private void noteJob(RowEdit<JobKey, StoredJob> edit) {
        JobSummaryCounter counter = counterOf(edit.key());
        StoredJob before = edit.before();
        StoredJob after = edit.after();
        if (before == null) {
            tx.jobs().childrenOf(edit.key()).stream()
                    .filter(child -> child.modifyIndex() != tx.index())
                    .forEach(child -> counter.countChild(child.status(), 1));
            return;
        }
        if (before.status() == JobStatus.DEAD) {
            wereDead.add(edit.key());
        }
        List<JobVersion> kept = after == null ? List.of() : after.versions();
        for (JobVersion earlier : before.versions()) {
            if (kept.stream().noneMatch(it -> it.number() == earlier.number())) {
                tx.submissions().find(edit.key(), earlier.number()).ifPresent(tx::delete);
            }
            if (kept.stream().noneMatch(it -> it.release() == earlier.release())) {
                mayHaveUnusedReleases.add(edit.key());
            }
        }
    }

    private void noteAllocation(RowEdit<String, Allocation> edit) {
        JobKey key = edit.latest().job();
        StoredJob job = tx.rows(JobTable.TABLE).get(key);
        Allocation before = edit.before();
        Allocation after = edit.after();
        if (before != null && (after == null || after.release() != before.release())) {
            mayHaveUnusedReleases.add(key);
        }
        if (job != null && before != null && job.owns(before)) {
            counterOf(key).count(before, -1);
        }
        if (job != null && after != null && job.owns(after)) {
            counterOf(key).count(after, 1);
        }
    }

    private void noteEvaluation(RowEdit<String, Evaluation> edit) {
        Evaluation before = edit.before();
        Evaluation after = edit.after();
        if (after != null) {
            JobSummaryCounter counter = counterOf(after.jobKey());
            if (after.snapshotIndex() > (before == null ? 0 : before.snapshotIndex())) {
                after.queuedAllocations().forEach(counter::queue);
            }
        }
    }

    private void noteChild(RowEdit<JobKey, StoredJob> edit) {
        StoredJob before = edit.before();
        StoredJob after = edit.after();
        JobKey parentBefore = before == null ? null : before.parent();
        JobKey parentAfter = after == null ? null : after.parent();
        if (before != null && parentBefore != null) {
            counterOf(parentBefore).countChild(before.status(), -1);
        }
        if (after != null && parentAfter != null) {
            counterOf(parentAfter).countChild(after.status(), 1);
        }
    }

    private void updateStatus(JobKey key) {
        tx.jobs().stored(key).ifPresent(job -> {
            JobStatus status = statusOf(job);
            if (status == JobStatus.PENDING && mustQueueAgain(job)) {
                tx.put(job.withStatus(status).withWaiting(true));
            } else if (status != job.status()) {
                tx.put(job.withStatus(status));
            }
        });
    }

    /** A dead child has given up its place under its parent's cap, so whatever revives it must wait for another. */
    private boolean mustQueueAgain(StoredJob job) {
        return !job.parentId().isEmpty()
                && !job.waiting()
                && (job.status() == JobStatus.DEAD || wereDead.contains(job.key()))
                && tx.jobs().governingSpecOf(job).maxConcurrent() > 0;
    }

    private JobStatus statusOf(StoredJob job) {
        if (job.launchesChildren() || (job.type() == JobType.SYSTEM && !job.waiting())) {
            return job.current().stop() ? JobStatus.DEAD : JobStatus.RUNNING;
        }
        if (tx.allocations().liveCount(job.key()) > 0) {
            return JobStatus.RUNNING;
        }
        return !job.current().stop()
                        && (job.latestWaits()
                                || !tx.evaluations().openOf(job.key()).isEmpty())
                ? JobStatus.PENDING
                : JobStatus.DEAD;
    }

    private void updateSummary(JobKey key, JobSummaryCounter counter) {
        Optional<Job> job = tx.jobs().find(key);
        if (job.isPresent()) {
            JobSummaryCounter.store(tx, counter.summary(job.get()));
            if (recounted.contains(key)) {
                JobSummaryCounter.store(
                        tx, JobSummaryCounter.recount(tx, tx.jobs().requireStored(key)));
            }
        } else {
            tx.summaries().find(key).ifPresent(tx::delete);
        }
    }

    private void dropUnusedReleases(JobKey key) {
        Map<Long, JobSpecRelease> unused = new TreeMap<>();
        tx.releases().ofJob(key).forEach(release -> unused.put(release.index(), release));
        tx.jobs().stored(key).ifPresent(job -> job.versions().forEach(version -> unused.remove(version.release())));
        // The release that a scale chose to serve may have left the history, and may have no allocation just now.
        tx.jobs().stored(key).ifPresent(job -> job.current().serving().values().forEach(unused::remove));
        Iterator<Allocation> allocations = tx.allocations().ofJob(key).iterator();
        while (!unused.isEmpty() && allocations.hasNext()) {
            unused.remove(allocations.next().release());
        }
        unused.values().forEach(tx::delete);
        unused.keySet().forEach(release -> ReleaseSubmitter.of(tx, key, release).ifPresent(tx::delete));
    }

    private JobSummaryCounter counterOf(JobKey key) {
        return counters.computeIfAbsent(
                key, _ -> tx.summaries().find(key).map(JobSummaryCounter::from).orElseGet(JobSummaryCounter::new));
    }
}
