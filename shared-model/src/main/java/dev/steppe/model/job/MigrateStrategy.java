package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.json.Default;
import dev.steppe.model.version.SinceFeatureVersion;
import java.time.Duration;

/**
 * How fast a group leaves a node, in a drain or a rebalance.
 *
 * @param surge whether an allocation keeps running until its replacement is healthy
 */
public record MigrateStrategy(
        @Default("1") int maxParallel,
        @Default("checks") HealthCheck healthCheck,
        @Default("10s") Duration minHealthyTime,
        @Default("5m") Duration healthyDeadline,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean surge) {

    public MigrateStrategy(
            int maxParallel, HealthCheck healthCheck, Duration minHealthyTime, Duration healthyDeadline) {
        this(maxParallel, healthCheck, minHealthyTime, healthyDeadline, false);
    }
}
