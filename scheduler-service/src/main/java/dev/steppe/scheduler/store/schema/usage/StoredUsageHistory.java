package dev.steppe.scheduler.store.schema.usage;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.List;

/**
 * A task's history as the leader last stored it. The row goes with its job, or a week after its last sample.
 *
 * @param storedAt the row holds every window that the leader had received by then
 */
@SinceFeatureVersion(2)
public record StoredUsageHistory(TaskKey task, UsageHistory history, Instant storedAt, long index) {
    public static final int MAX_ROWS = 50_000;

    public static final Table<TaskKey, StoredUsageHistory> TABLE = new Table<>(
            "usage-history",
            TaskKey.class,
            StoredUsageHistory.class,
            StoredUsageHistory::task,
            StoredUsageHistory::index,
            (row, before, index, now) -> new StoredUsageHistory(row.task, row.history, row.storedAt, index),
            List.of());

    public static UsageHistory of(TableReader state, TaskKey task) {
        return state.rows(TABLE).find(task).map(StoredUsageHistory::history).orElse(UsageHistory.EMPTY);
    }

    public static List<StoredUsageHistory> ofJob(TableReader state, JobKey job) {
        return state.rows(TABLE)
                .range(TaskKey.firstOf(job), key -> key.job().equals(job))
                .toList();
    }
}
