package dev.steppe.model.job;

import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import java.time.Duration;

/** How a new version replaces the old one. A {@code maxParallel} of 0 replaces all at once, with no deployment. */
@Withers
public record UpdateStrategy(
        @Default("1") int maxParallel,
        @Default("checks") HealthCheck healthCheck,
        @Default("10s") Duration minHealthyTime,
        @Default("5m") Duration healthyDeadline,
        @Default("10m") Duration progressDeadline,
        @Default("30s") Duration stagger,
        int canary,
        boolean autoPromote,
        boolean autoRevert)
        implements UpdateStrategyBuilder.With {
    private static final Duration DEFAULT_STAGGER = Duration.ofSeconds(30);

    /** A stored job does not show whether its file gave the default, so that value counts as not set. */
    public boolean setsStagger() {
        return !stagger.equals(DEFAULT_STAGGER);
    }
}
