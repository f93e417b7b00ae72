package dev.steppe.scheduler.state;

import dev.steppe.model.Withers;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSubmission;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One region's part in a multi-region change. It stays in the journal of the region that took the request until the
 * other has it, or until a newer order for the same job and region takes its place.
 *
 * @param spec the job as that region should run it, or null to stop it there
 */
@Withers
public record RegionOrder(
        String region,
        JobKey job,
        long version,
        String rolloutId,
        @Nullable Job spec,
        @Nullable JobSubmission submission,
        boolean purge,
        boolean noShutdownDelay,
        int evalPriority,
        long index)
        implements RegionOrderBuilder.With {

    public static final Table<String, RegionOrder> TABLE = new Table<>(
            "region-order",
            String.class,
            RegionOrder.class,
            RegionOrder::key,
            RegionOrder::index,
            (row, before, index, now) -> row.withIndex(index),
            List.of());

    public String key() {
        return region + " " + job.namespace() + " " + job.id();
    }
}
