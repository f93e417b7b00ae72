package dev.steppe.scheduler.store.schema.allocation;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.Collection;
import java.util.List;

/**
 * An allocation that is restarting with a changed template or token, and is not healthy again yet. A failed turn outlives
 * its allocation, or garbage collection would let the change reach the next one.
 */
@SinceFeatureVersion(2)
public record RestartTurn(
        String allocationId, JobKey job, String group, boolean failed, Instant startedAt, long index) {
    private static final SecondaryIndex<JobKey, RestartTurn, Integer> BY_JOB = SecondaryIndex.on(RestartTurn::job);

    public static final Table<String, RestartTurn> TABLE = new Table<>(
            "restart-turn",
            String.class,
            RestartTurn.class,
            RestartTurn::allocationId,
            RestartTurn::index,
            (row, before, index, now) ->
                    new RestartTurn(row.allocationId, row.job, row.group, row.failed, row.startedAt, index),
            List.of(BY_JOB));

    public static RestartTurn of(Allocation allocation, Instant now) {
        return new RestartTurn(allocation.id(), allocation.job(), allocation.group(), false, now, 0);
    }

    public static Collection<RestartTurn> ofJob(TableReader state, JobKey job) {
        return state.rows(TABLE).in(BY_JOB, job);
    }

    public static BlockingQueryWatchScope scopeOf(JobKey job) {
        return BlockingQueryWatchScope.of(TABLE, BY_JOB, job);
    }

    public RestartTurn asFailed() {
        return new RestartTurn(allocationId, job, group, true, startedAt, index);
    }
}
