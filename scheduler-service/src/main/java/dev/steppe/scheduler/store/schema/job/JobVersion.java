package dev.steppe.scheduler.store.schema.job;

import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import java.time.Instant;
import java.util.Map;

/**
 * One entry in a job's history.
 *
 * @param counts the groups whose count differs from the release's
 * @param serving for each group that was scaled after this version's release had failed, the release that it runs instead
 * @param index the job's {@code JobModifyIndex} while this version is the newest
 */
@Withers
public record JobVersion(
        long number,
        Cause cause,
        long release,
        Map<String, Integer> counts,
        @SinceFeatureVersion(2) Map<String, Long> serving,
        boolean stop,
        boolean stable,
        Instant submitTime,
        long index)
        implements JobVersionBuilder.With {

    public enum Cause {
        SUBMISSION,
        SCALING,
        STOP
    }
}
