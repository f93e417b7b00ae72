package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import java.time.Duration;

/** How fast a group leaves a draining node. */
public record MigrateStrategy(
        @Default("1") int maxParallel,
        @Default("checks") HealthCheck healthCheck,
        @Default("10s") Duration minHealthyTime,
        @Default("5m") Duration healthyDeadline) {}
