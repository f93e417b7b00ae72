package dev.steppe.scheduler.store.schema.region;

import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.util.List;
import java.util.Optional;

/**
 * The newest multi-region change to a job that this region has accepted. Of two changes, the one with the higher
 * version, or else the higher ID, wins in every region.
 *
 * @param deploymentId this region's part in it, or empty if it has none. A held version gets this deployment only
 *     once its dependencies are met
 */
public record AcceptedRegionRollout(JobKey job, long version, String id, String deploymentId, long index) {
    public static final Table<JobKey, AcceptedRegionRollout> TABLE = new Table<>(
            "region-rollout",
            JobKey.class,
            AcceptedRegionRollout.class,
            AcceptedRegionRollout::job,
            AcceptedRegionRollout::index,
            (row, before, index, now) -> row,
            List.of());

    public static Optional<AcceptedRegionRollout> of(TableReader state, JobKey job) {
        return state.rows(TABLE).find(job);
    }

    public boolean isOlderThan(long otherVersion, String otherId) {
        return version != otherVersion ? version < otherVersion : id.compareTo(otherId) < 0;
    }

    /** Whether the job's held version is this change. */
    public boolean isHeldIn(StoredJob stored) {
        return stored.held() != null && stored.latest().release() == index;
    }
}
