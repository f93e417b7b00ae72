package dev.steppe.model.node;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.version.SinceFeatureVersion;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A drain in progress. A {@code deadline} of 0 means none, and a negative one means at once.
 *
 * @param surge whether every group that has no writable volume moves as if its {@code migrate} block said {@code surge}
 */
public record DrainStrategy(
        Duration deadline,
        boolean ignoreSystemJobs,
        @Nullable Instant forceDeadline,
        Instant startedAt,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean surge) {

    public DrainStrategy(
            Duration deadline, boolean ignoreSystemJobs, @Nullable Instant forceDeadline, Instant startedAt) {
        this(deadline, ignoreSystemJobs, forceDeadline, startedAt, false);
    }
}
