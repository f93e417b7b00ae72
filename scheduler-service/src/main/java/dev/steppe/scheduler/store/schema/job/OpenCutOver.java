package dev.steppe.scheduler.store.schema.job;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Says that {@code steppe cut-over} is stopping a job on one cluster to start it on the other. If the command is
 * interrupted, only this row tells the job from one that somebody meant to stay stopped.
 *
 * @param back whether the job is leaving this cluster
 */
@SinceFeatureVersion(2)
public record OpenCutOver(JobKey job, Instant began, boolean back, long index) {
    public static final Table<JobKey, OpenCutOver> TABLE = new Table<>(
            "cut-over",
            JobKey.class,
            OpenCutOver.class,
            OpenCutOver::job,
            OpenCutOver::index,
            (row, before, index, now) -> row,
            List.of());

    public static Optional<OpenCutOver> of(TableReader state, JobKey job) {
        return state.rows(TABLE).find(job);
    }
}
