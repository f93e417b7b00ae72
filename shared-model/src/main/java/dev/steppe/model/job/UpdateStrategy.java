package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import java.time.Duration;

/** How a new version replaces the old one. A {@code maxParallel} of 0 replaces all at once, with no deployment. */
public record UpdateStrategy(
        @Default("1") int maxParallel,
        @Default("checks") HealthCheck healthCheck,
        @Default("10s") Duration minHealthyTime,
        @Default("5m") Duration healthyDeadline,
        @Default("10m") Duration progressDeadline,
        @Default("30s") Duration stagger,
        int canary,
        boolean autoPromote,
        boolean autoRevert) {}
