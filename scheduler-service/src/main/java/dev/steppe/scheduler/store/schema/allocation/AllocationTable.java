package dev.steppe.scheduler.store.schema.allocation;

import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.CreationOrderIndex;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public record AllocationTable(TableRows<String, Allocation> rows) {
    private static final SecondaryIndex<JobKey, Allocation, Integer> BY_JOB =
            SecondaryIndex.counting(Allocation::job, Allocation::live);
    private static final SecondaryIndex<String, Allocation, NodeResourceUsage> BY_NODE =
            new SecondaryIndex<>(Allocation::nodeId, NodeResourceUsage.EMPTY, NodeResourceUsage::after);
    private static final SecondaryIndex<JobKey, Allocation, Integer> STOPPING =
            SecondaryIndex.on(it -> it.stopping() ? it.job() : null);
    private static final SecondaryIndex<JobKey, Allocation, Integer> WAITING =
            SecondaryIndex.on(it -> it.waiting() ? it.job() : null);
    private static final SecondaryIndex<JobKey, Allocation, Integer> STRAYS =
            SecondaryIndex.on(it -> (it.stray() && !it.status().ended()) ? it.job() : null);

    private static final SecondaryIndex<JobKey, Allocation, Integer> FAILED_OR_RESTARTED =
            SecondaryIndex.on(it -> (it.status() == ClientStatus.FAILED || it.hasRestarted()) ? it.job() : null);

    private static final SecondaryIndex<Boolean, Allocation, Integer> SURGING =
            SecondaryIndex.on(it -> it.surging() ? true : null);
    private static final SecondaryIndex<JobKey, Allocation, Integer> UNFINISHED_BY_DISPATCHER =
            SecondaryIndex.on(it -> it.status().ended() ? null : dispatcherOf(it.job()));

    public static final Table<String, Allocation> TABLE = new Table<>(
            "allocation",
            String.class,
            Allocation.class,
            Allocation::id,
            Allocation::modifyIndex,
            AllocationTable::stamp,
            List.of(BY_JOB, BY_NODE, STOPPING, WAITING, STRAYS, FAILED_OR_RESTARTED, SURGING, UNFINISHED_BY_DISPATCHER),
            it -> new CreationOrderIndex.CreationStamp(it.job().namespace(), it.createIndex()));

    public static BlockingQueryWatchScope scopeOfJob(JobKey job) {
        return BlockingQueryWatchScope.of(TABLE, BY_JOB, job);
    }

    public static BlockingQueryWatchScope scopeOfNode(String nodeId) {
        return BlockingQueryWatchScope.of(TABLE, BY_NODE, nodeId);
    }

    public Optional<Allocation> find(String id) {
        return rows.find(id);
    }

    public Allocation require(String id) {
        return find(id).orElseThrow(() -> Refusal.notFound("alloc", id));
    }

    public Collection<Allocation> all() {
        return rows.all();
    }

    public Stream<Allocation> withPrefix(String prefix) {
        return rows.range(prefix, id -> id.startsWith(prefix));
    }

    /** The allocations of every job that ever had this key, purged jobs included. */
    public Collection<Allocation> ofJob(JobKey job) {
        return rows.in(BY_JOB, job);
    }

    public Collection<Allocation> stoppingOf(JobKey job) {
        return rows.in(STOPPING, job);
    }

    public Collection<Allocation> waitingOf(JobKey job) {
        return rows.in(WAITING, job);
    }

    /** The job's stray allocations that have not ended. */
    public Collection<Allocation> straysOf(JobKey job) {
        return rows.in(STRAYS, job);
    }

    public Collection<Allocation> failedOrRestartedOf(JobKey job) {
        return rows.in(FAILED_OR_RESTARTED, job);
    }

    public Collection<Allocation> surging() {
        return rows.in(SURGING, true);
    }

    /** Whether the allocation was placed beside an original that still surges, and so does not hold its slot yet. */
    public boolean isSurgeReplacement(Allocation allocation) {
        String original = allocation.lineage().previousId();
        return !original.isEmpty() && find(original).filter(Allocation::surging).isPresent();
    }

    /** The allocations of a job's dispatched children that have not ended, even of children that the state lacks. */
    public Collection<Allocation> unfinishedDispatchesOf(JobKey parent) {
        return rows.in(UNFINISHED_BY_DISPATCHER, parent);
    }

    public Set<JobKey> jobsWithStrays() {
        return rows.groupNames(STRAYS);
    }

    public Collection<Allocation> onNode(String nodeId) {
        return rows.in(BY_NODE, nodeId);
    }

    public NodeResourceUsage usageOf(String nodeId) {
        return rows.total(BY_NODE, nodeId);
    }

    public int liveCount(JobKey job) {
        return rows.total(BY_JOB, job);
    }

    /** Every job, purged or not, that has allocations. */
    public Set<JobKey> jobKeys() {
        return rows.groupNames(BY_JOB);
    }

    /** The job that dispatched this one, going by its ID. */
    public static @Nullable JobKey dispatcherOf(JobKey job) {
        int end = job.id().lastIndexOf("/dispatch-");
        return end < 0 ? null : new JobKey(job.namespace(), job.id().substring(0, end));
    }

    private static Allocation stamp(Allocation row, @Nullable Allocation before, long index, Instant now) {
        // The scheduler sets these two statuses, so they must advance allocModifyIndex for the agent to see them.
        boolean setByScheduler = row.status() == ClientStatus.UNKNOWN || row.status() == ClientStatus.LOST;
        if (before != null
                && !(setByScheduler && before.status() != row.status())
                && row.reported(before.report(), before.modifyIndex(), before.modifyTime())
                        .equals(before)) {
            return before.reported(row.report(), index, now);
        }
        return row.with()
                .createIndex(before == null ? index : before.createIndex())
                .createTime(before == null ? now : before.createTime())
                .modifyIndex(index)
                .allocModifyIndex(index)
                .modifyTime(now)
                .build();
    }
}
