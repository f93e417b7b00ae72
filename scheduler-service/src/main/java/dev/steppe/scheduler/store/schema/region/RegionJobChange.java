package dev.steppe.scheduler.store.schema.region;

import dev.steppe.model.Withers;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSubmission;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One region's part in a multi-region change. It stays in the journal of the region that took the request until the
 * target region has it, or until a newer change for the same job and region takes its place.
 *
 * @param spec the job as that region should run it, or null to stop it there
 * @param preserveCounts each group keeps the count that it has when the change arrives
 * @param offeredAt that region's index when it agreed to the change, or 0; a group scaled since keeps its count
 */
@Withers
public record RegionJobChange(
        String region,
        JobKey job,
        long version,
        String rolloutId,
        @Nullable Job spec,
        @Nullable JobSubmission submission,
        boolean purge,
        boolean noShutdownDelay,
        int evalPriority,
        long index,
        @SinceFeatureVersion(2) boolean preserveCounts,
        @SinceFeatureVersion(2) long offeredAt)
        implements RegionJobChangeBuilder.With {

    public static final Table<String, RegionJobChange> TABLE = new Table<>(
            "region-order",
            String.class,
            RegionJobChange.class,
            RegionJobChange::key,
            RegionJobChange::index,
            (row, before, index, now) -> row.withIndex(index),
            List.of());

    /** A change that stops the job, with no region set yet. */
    public static RegionJobChange of(JobKey job, long version, String rolloutId) {
        return new RegionJobChange("", job, version, rolloutId, null, null, false, false, 0, 0, false, 0);
    }

    public String key() {
        return region + " " + job.namespace() + " " + job.id();
    }
}
