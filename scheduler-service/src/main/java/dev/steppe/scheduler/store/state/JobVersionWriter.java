package dev.steppe.scheduler.store.state;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobDependency;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.schema.job.JobSequenceKey;
import dev.steppe.scheduler.store.schema.job.JobSpecRelease;
import dev.steppe.scheduler.store.schema.job.JobSubmissionTable;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.OpenCutOver;
import dev.steppe.scheduler.store.schema.job.ReleaseSubmitter;
import dev.steppe.scheduler.store.schema.job.ScalingPolicyTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.schema.usage.StoredUsageHistory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ways in which a job gains a version. None of them checks the job or evaluates it: that is the command's part. */
public final class JobVersionWriter {
    /** The history keeps this many of the newest versions, and also this many of the newest submissions. */
    static final int VERSIONS_KEPT = 6;

    private JobVersionWriter() {}

    /** Makes {@code job} the current version, unless it already is. Returns the job as it is then stored. */
    public static Job submit(Transaction tx, Job job) {
        return tx.jobs()
                .stored(job.key())
                .filter(stored -> stored.held() == null)
                .map(tx.jobs()::current)
                .filter(current ->
                        current.stop() == job.stop() && current.spec().equals(job.spec()))
                .orElseGet(() -> resubmit(tx, job));
    }

    /** Adds {@code job} as a new version, even if it equals the current one. */
    public static Job resubmit(Transaction tx, Job job) {
        return resubmit(tx, job, 0);
    }

    /** Adds a version numbered at least {@code leastNumber}, so that a version has the same number in every region. */
    public static Job resubmit(Transaction tx, Job job, long leastNumber) {
        Job spec = job.spec();
        StoredJob stored = tx.jobs().stored(job.key()).orElse(null);
        long release = tx.index();
        Map<String, Integer> counts = Map.of();
        if (stored != null && !isNewRelease(tx, stored, spec)) {
            release = stored.current().release();
            counts = changedCounts(tx.jobs().specOf(stored), spec);
        } else {
            tx.put(new JobSpecRelease(release, spec));
            replaceScalingPolicies(tx, spec);
        }
        long number = Math.max(leastNumber, stored == null ? 0 : stored.latest().number() + 1);
        JobVersion version = new JobVersion(
                number,
                JobVersion.Cause.SUBMISSION,
                release,
                counts,
                Map.of(),
                job.stop(),
                false,
                tx.now(),
                tx.index());
        List<JobVersion> earlier = stored == null ? List.of() : stored.history();
        JobStatus status = stored == null || stored.status() == JobStatus.DEAD ? JobStatus.PENDING : stored.status();
        return append(
                tx,
                new StoredJob(job.key(), job.type(), job.parentId(), job.launchesChildren(), earlier, status, 0, 0)
                        .withWaiting(stored != null && stored.waiting()),
                version);
    }

    /** A stopped job that is submitted again is a new release, so that its batch work runs again. */
    public static boolean isNewRelease(StateTableReadAccess state, StoredJob stored, Job spec) {
        Job released = state.jobs().specOf(stored);
        return stored.current().stop()
                || !released.withCounts(changedCounts(released, spec)).equals(spec);
    }

    /** Stores {@code job} as the held version, in the place of any other. A later version of any kind drops it. */
    public static Job hold(Transaction tx, Job job, long leastNumber) {
        StoredJob stored = tx.jobs().requireStored(job.key());
        tx.put(new JobSpecRelease(tx.index(), job.spec()));
        JobVersion held = next(tx, stored, JobVersion.Cause.SUBMISSION)
                .with()
                .number(Math.max(leastNumber, stored.latest().number() + 1))
                .release(tx.index())
                .counts(Map.of())
                .serving(Map.of())
                .stable(false)
                .build();
        return tx.jobs().latest(put(tx, stored.withHeld(held)));
    }

    /** Holds a version again, under the next number, after a scale or a rollback of the old release has dropped it. */
    public static void holdAgain(Transaction tx, JobKey key, JobVersion held) {
        StoredJob stored = tx.jobs().requireStored(key);
        long number = stored.current().number() + 1;
        tx.submissions()
                .find(key, held.number())
                .ifPresent(source -> tx.put(new JobSubmissionTable.JobSubmissionRow(
                        new JobSequenceKey(key, number), source.submission(), tx.index())));
        put(tx, stored.withHeld(held.withNumber(number).withIndex(tx.index())));
    }

    /** Makes the held version the current one. Its release is stored anew, since a release's index is when it began. */
    public static Job admitHeld(Transaction tx, StoredJob stored) {
        JobVersion held = stored.latest();
        tx.put(stored.withHeld(null));
        Job admitted = resubmit(tx, tx.jobs().latest(stored), held.number());
        ReleaseSubmitter.of(tx, stored.key(), held.release())
                .ifPresent(it -> noteSubmitter(tx, stored.key(), it.accessorId()));
        return admitted;
    }

    /** Notes who submitted the job's release, if this transaction made one. A cluster at feature version 1 cannot. */
    public static void noteSubmitter(Transaction tx, JobKey key, String accessorId) {
        if (!accessorId.isEmpty()
                && tx.featureVersion() >= FeatureVersions.since(ReleaseSubmitter.class)
                && tx.jobs().requireStored(key).latest().release() == tx.index()) {
            tx.put(new ReleaseSubmitter(new JobSequenceKey(key, tx.index()), accessorId, tx.index()));
        }
    }

    /** Adds a version that differs in one group's count. It is as stable as the one before: the spec is the same. */
    public static Job scale(Transaction tx, JobKey key, String group, int count) {
        return scale(tx, key, group, count, null);
    }

    /** @param serving the release that the group is to run, if the current one has failed */
    public static Job scale(Transaction tx, JobKey key, String group, int count, @Nullable Long serving) {
        StoredJob stored = tx.jobs().requireStored(key);
        JobVersion next = next(tx, stored, JobVersion.Cause.SCALING);
        return append(
                tx,
                stored,
                next.withCounts(plus(next.counts(), group, count))
                        .withServing(
                                serving == null || tx.featureVersion() < 2
                                        ? next.serving()
                                        : plus(next.serving(), group, serving)));
    }

    /** The newest version that no scale made. The history always keeps it, unless the job is stopped. */
    public static JobVersion lastSubmission(StoredJob job) {
        return job.history().stream()
                .filter(version -> version.cause() != JobVersion.Cause.SCALING)
                .findFirst()
                .orElseGet(job.history()::getLast);
    }

    public static Job stop(Transaction tx, JobKey key) {
        StoredJob stored = tx.jobs().requireStored(key);
        if (stored.current().stop()) {
            return tx.jobs().current(stored);
        }
        return append(
                tx,
                stored,
                next(tx, stored, JobVersion.Cause.STOP).withStop(true).withStable(false));
    }

    public static void markStable(Transaction tx, JobKey key, long number, boolean stable) {
        StoredJob stored = tx.jobs().requireStored(key);
        if (stored.version(number)
                        .orElseThrow(() -> Refusal.notFound("job version", number))
                        .stable()
                != stable) {
            tx.put(stored.withHistory(stored.history().stream()
                    .map(version -> version.number() == number ? version.withStable(stable) : version)
                    .toList()));
        }
    }

    /** Removes a job and all that belongs to it alone. Its allocations and evaluations stay until they are collected. */
    public static void purge(Transaction tx, JobKey key) {
        tx.jobs().stored(key).ifPresent(tx::delete);
        AcceptedRegionRollout.of(tx, key).ifPresent(tx::delete);
        tx.scalingPolicies().ofJob(key).forEach(tx::delete);
        tx.scalingEvents().ofJob(key).forEach(tx::delete);
        Recommendation.ofJob(tx, key).forEach(tx::delete);
        StoredUsageHistory.ofJob(tx, key).forEach(tx::delete);
        tx.periodicLaunches().find(key).ifPresent(tx::delete);
        OpenCutOver.of(tx, key).ifPresent(tx::delete);
    }

    private static <V> Map<String, V> plus(Map<String, V> map, String group, V value) {
        Map<String, V> changed = new TreeMap<>(map);
        changed.put(group, value);
        return Collections.unmodifiableMap(changed);
    }

    private static JobVersion next(Transaction tx, StoredJob job, JobVersion.Cause cause) {
        JobVersion current = job.current();
        return current.with()
                .number(job.latest().number() + 1)
                .cause(cause)
                .submitTime(tx.now())
                .index(tx.index())
                .build();
    }

    private static Job append(Transaction tx, StoredJob job, JobVersion version) {
        List<JobVersion> history =
                Stream.concat(Stream.of(version), job.history().stream()).toList();
        Job current = tx.jobs()
                .current(put(
                        tx,
                        job.withHistory(trimmed(history))
                                .withHeld(null)
                                .withWaiting(job.waiting() && !version.stop())));
        for (Recommendation before : Recommendation.ofJob(tx, job.key())) {
            Recommendation after = before.carriedTo(current).orElse(null);
            if (after == null) {
                tx.delete(before);
            } else if (!after.equals(before)) {
                tx.put(after);
            }
        }
        return current;
    }

    private static StoredJob put(Transaction tx, StoredJob job) {
        List<JobDependency> dependencies =
                tx.releases().spec(job.key(), job.latest().release()).dependsOn();
        return tx.put(
                job.withDependsOn(dependencies.stream().map(JobDependency::job).toList()));
    }

    /**
     * However often a job is scaled, its last submissions stay, each with the count that it ended on, and so does the
     * newest stable version, which an automatic revert needs.
     */
    private static List<JobVersion> trimmed(List<JobVersion> history) {
        List<JobVersion> kept = new ArrayList<>();
        Set<Long> releases = new HashSet<>();
        int submissions = 0;
        boolean hasStable = false;
        for (JobVersion version : history) {
            boolean lastOfRelease = !version.stop() && releases.add(version.release());
            boolean submission = version.cause() == JobVersion.Cause.SUBMISSION;
            if (kept.size() < VERSIONS_KEPT
                    || ((submission || lastOfRelease) && submissions < VERSIONS_KEPT)
                    || (version.stable() && !hasStable)) {
                kept.add(version);
            }
            submissions += submission ? 1 : 0;
            hasStable |= version.stable();
        }
        return List.copyOf(kept);
    }

    private static Map<String, Integer> changedCounts(Job released, Job wanted) {
        Map<String, Integer> counts = new TreeMap<>();
        int groups = Math.min(released.taskGroups().size(), wanted.taskGroups().size());
        for (int position = 0; position < groups; position++) {
            TaskGroup group = wanted.taskGroups().get(position);
            if (released.taskGroups().get(position).count() != group.count()) {
                counts.put(group.name(), group.count());
            }
        }
        return Collections.unmodifiableMap(counts);
    }

    /** Makes the job's policies those of {@code spec}. A group's policy keeps its ID. */
    private static void replaceScalingPolicies(Transaction tx, Job spec) {
        Map<Map<String, String>, ScalingPolicy> old = new LinkedHashMap<>();
        tx.scalingPolicies().ofJob(spec.key()).forEach(policy -> old.put(policy.target(), policy));
        for (TaskGroup group : spec.taskGroups()) {
            ScalingPolicy wanted = group.scaling();
            if (wanted == null) {
                continue;
            }
            Map<String, String> target = ScalingPolicyTable.targetOf(spec.key(), group.name());
            ScalingPolicy existing = old.remove(target);
            if (existing == null || !existing.spec().equals(wanted.spec())) {
                tx.put(wanted.withId(
                                existing == null ? ScalingPolicyTable.idOf(spec.key(), group.name()) : existing.id())
                        .withTarget(target));
            }
        }
        old.values().forEach(tx::delete);
    }
}
