package dev.steppe.scheduler.store.schema.job;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePBag;
import org.pcollections.PBag;

/** Jobs. A {@link Job} is assembled on demand from its row and its release; {@link JobVersionWriter} writes them. */
public record JobTable(TableRows<JobKey, StoredJob> rows, JobSpecReleaseTable releases) {
    private static final SecondaryIndex<JobKey, StoredJob, Integer> BY_PARENT = SecondaryIndex.on(StoredJob::parent);
    private static final SecondaryIndex<JobRole, StoredJob, Integer> BY_ROLE = SecondaryIndex.on(JobTable::roleOf);

    private static final SecondaryIndex<JobKey, StoredJob, Integer> ACTIVE_BY_PARENT =
            SecondaryIndex.on(job -> job.waiting() || job.status() == JobStatus.DEAD ? null : job.parent());
    private static final SecondaryIndex<QueuePlace, StoredJob, Integer> QUEUED = SecondaryIndex.on(QueuePlace::of);
    private static final SecondaryIndex<JobKey, StoredJob, Integer> WAITING = SecondaryIndex.counting(
            job -> job.latestWaits() ? requireNonNullElse(job.parent(), job.key()) : null,
            job -> !job.parentId().isEmpty());
    private static final SecondaryIndex<String, StoredJob, PBag<String>> DEPENDENCIES_BY_NAMESPACE =
            new SecondaryIndex<>(
                    job -> job.dependsOn().isEmpty() ? null : job.key().namespace(),
                    HashTreePBag.<String>empty(),
                    (named, before, after, _) -> counted(named, before, after));

    public static final Table<JobKey, StoredJob> TABLE = new Table<>(
            "job",
            JobKey.class,
            StoredJob.class,
            StoredJob::key,
            StoredJob::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(BY_PARENT, BY_ROLE, ACTIVE_BY_PARENT, QUEUED, WAITING, DEPENDENCIES_BY_NAMESPACE));

    private enum JobRole {
        LAUNCHER,
        ON_EVERY_NODE
    }

    private record QueuePlace(JobKey parent, long createIndex) implements Comparable<QueuePlace> {
        static @Nullable QueuePlace of(StoredJob job) {
            JobKey parent = job.waiting() ? job.parent() : null;
            return parent == null ? null : new QueuePlace(parent, job.createIndex());
        }

        @Override
        public int compareTo(QueuePlace other) {
            int byParent = parent.compareTo(other.parent);
            return byParent != 0 ? byParent : Long.compare(createIndex, other.createIndex);
        }
    }

    public Optional<StoredJob> stored(JobKey key) {
        return rows.find(key);
    }

    public StoredJob requireStored(JobKey key) {
        return stored(key).orElseThrow(() -> Refusal.notFound("job", key));
    }

    public Optional<Job> find(JobKey key) {
        return stored(key).map(this::current);
    }

    public Job require(JobKey key) {
        return current(requireStored(key));
    }

    /** The job's {@code JobModifyIndex}, or 0 when there is no such job. */
    public long modifyIndexOf(JobKey key) {
        return stored(key).map(job -> job.latest().index()).orElse(0L);
    }

    /** The version that is scheduled. It carries a held version's index, so that guarded writes notice that one. */
    public Job current(StoredJob job) {
        Job current = at(job, job.current());
        return job.held() == null
                ? current
                : current.withJobModifyIndex(job.latest().index());
    }

    /** The version that was last submitted, even if it is held. */
    public Job latest(StoredJob job) {
        return at(job, job.latest());
    }

    /** The spec whose dependencies and cap apply to a job: its parent's as that is now, or else its own. */
    public Job governingSpecOf(StoredJob job) {
        return Optional.ofNullable(job.parent())
                .flatMap(this::stored)
                .filter(StoredJob::launchesChildren)
                .map(this::specOf)
                .orElseGet(() -> releases.spec(job.key(), job.latest().release()));
    }

    /** The current release as it was submitted: cheaper than {@link #current}, but without later counts or any status. */
    public Job specOf(StoredJob job) {
        return releases.spec(job.key(), job.current().release());
    }

    /** The current release and any held one, which is not checked again when it starts. */
    public Stream<Job> specsOf(StoredJob job) {
        return Stream.of(job.current(), job.latest()).distinct().map(it -> releases.spec(job.key(), it.release()));
    }

    public Stream<StoredJob> inPool(String pool) {
        return all().stream()
                .filter(job -> specsOf(job).anyMatch(it -> it.nodePool().equals(pool)));
    }

    public Job at(StoredJob job, JobVersion version) {
        return releases.spec(job.key(), version.release())
                .withCounts(version.counts())
                .with()
                .version(version.number())
                .stop(version.stop())
                .stable(version.stable())
                .status(job.status())
                .submitTime(version.submitTime())
                .createIndex(job.createIndex())
                .modifyIndex(version.number() >= job.current().number() ? job.modifyIndex() : version.index())
                .jobModifyIndex(version.index())
                .build();
    }

    /** The job as an allocation runs it. */
    public Job of(Allocation allocation) {
        return versionRunBy(allocation)
                .map(version -> at(requireStored(allocation.job()), version))
                .orElseGet(() -> releases.specOf(allocation).withVersion(allocation.jobVersion()));
    }

    /**
     * The job version that an allocation runs. A scale rewrites no allocation, but the allocations that it keeps count
     * as running the new version.
     */
    public long versionOf(Allocation allocation) {
        return versionRunBy(allocation).map(JobVersion::number).orElse(allocation.jobVersion());
    }

    public Collection<StoredJob> all() {
        return rows.all();
    }

    public Stream<StoredJob> withPrefix(String namespace, String prefix) {
        return rows.range(
                new JobKey(namespace, prefix),
                key -> key.namespace().equals(namespace) && key.id().startsWith(prefix));
    }

    public Collection<StoredJob> childrenOf(JobKey parent) {
        return rows.in(BY_PARENT, parent);
    }

    /** The children that neither wait nor are dead. */
    public Collection<StoredJob> activeChildrenOf(JobKey parent) {
        return rows.in(ACTIVE_BY_PARENT, parent);
    }

    /** The children that wait, oldest first. */
    public Stream<StoredJob> queueOf(JobKey parent) {
        return rows.inGroupsFrom(
                QUEUED, new QueuePlace(parent, 0), place -> place.parent().equals(parent));
    }

    /** The jobs whose latest version waits, with each child that waits represented by its parent. */
    public Set<JobKey> waitingOrWithQueue() {
        return rows.groupNames(WAITING);
    }

    /** How many of a job's children wait. */
    public int queueLength(JobKey parent) {
        return rows.total(WAITING, parent);
    }

    /** Whether the latest version of any job names this one as a dependency. */
    public boolean isDependency(JobKey key) {
        return rows.total(DEPENDENCIES_BY_NAMESPACE, key.namespace()).contains(key.id());
    }

    /** Periodic and parameterized jobs that are not stopped. */
    public Collection<StoredJob> launchers() {
        return rows.in(BY_ROLE, JobRole.LAUNCHER);
    }

    /** System and sysbatch jobs that are neither stopped nor waiting. */
    public Collection<StoredJob> onEveryNode() {
        return rows.in(BY_ROLE, JobRole.ON_EVERY_NODE);
    }

    private Optional<JobVersion> versionRunBy(Allocation allocation) {
        StoredJob job = rows.get(allocation.job());
        if (job == null) {
            return Optional.empty();
        }
        long until = allocation.live()
                ? Long.MAX_VALUE
                : allocation.desired() == DesiredStatus.RUN ? allocation.modifyIndex() : allocation.allocModifyIndex();
        return job.history().stream()
                .filter(version ->
                        version.release() == allocation.release() && version.number() >= allocation.jobVersion())
                .filter(version -> !version.stop() && version.index() <= until)
                .filter(version -> version.number() == allocation.jobVersion()
                        || allocation.index() < countIn(version, allocation))
                .findFirst();
    }

    private int countIn(JobVersion version, Allocation allocation) {
        Integer scaled = version.counts().get(allocation.group());
        return scaled != null ? scaled : releases.groupOf(allocation).count();
    }

    private static @Nullable JobRole roleOf(StoredJob job) {
        if (job.current().stop()) {
            return null;
        }
        return job.launchesChildren()
                ? JobRole.LAUNCHER
                : job.type().runsOnEveryNode() && !job.waiting() ? JobRole.ON_EVERY_NODE : null;
    }

    private static PBag<String> counted(PBag<String> named, @Nullable StoredJob before, @Nullable StoredJob after) {
        // One at a time, since minusAll would drop the other jobs' mentions too.
        for (String id : before == null ? List.<String>of() : before.dependsOn()) {
            named = named.minus(id);
        }
        return after == null ? named : named.plusAll(after.dependsOn());
    }
}
