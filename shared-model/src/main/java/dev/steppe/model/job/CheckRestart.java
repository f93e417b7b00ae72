package dev.steppe.model.job;

import java.time.Duration;

/** Restarts a task after {@code limit} failed checks in a row; 0 never does. */
public record CheckRestart(int limit, Duration grace, boolean ignoreWarnings) {}
