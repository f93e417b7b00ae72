package dev.steppe.model.node;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A drain in progress. A {@code deadline} of 0 means none, and a negative one means at once. */
public record DrainStrategy(
        Duration deadline,
        boolean ignoreSystemJobs,
        @Nullable Instant forceDeadline,
        Instant startedAt) {}
