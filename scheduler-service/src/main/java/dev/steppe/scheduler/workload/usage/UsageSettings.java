package dev.steppe.scheduler.workload.usage;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.protocol.usage.UsageReport;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** How often tasks are measured and their history is stored, and how much of it a recommendation needs. */
@ConfigurationProperties("steppe.usage")
public record UsageSettings(
        @Flag("How often agents measure their tasks and report it. It stretches in a large fleet.") @DefaultValue("10s")
        Duration interval,

        @Flag("How often the leader stores a task's history and renews its recommendations.") @DefaultValue("1h")
        Duration storeInterval,

        @Flag("How much history a recommendation needs, unless the task was killed for memory.") @DefaultValue("24h")
        Duration minHistory) {
    public static final Duration LONGEST_MIN_HISTORY = UsageHistory.KEPT.minusDays(1);

    public static final UsageSettings DEFAULTS =
            new UsageSettings(Duration.ofSeconds(10), Duration.ofHours(1), Duration.ofHours(24));

    public UsageSettings {
        if (interval.toSeconds() < 1 || interval.toMinutes() >= 10) {
            throw new StartupException("--usage-interval must be at least 1s, and under 10m");
        }
        if (storeInterval.compareTo(interval) < 0 || storeInterval.compareTo(Duration.ofDays(1)) > 0) {
            throw new StartupException("--usage-store-interval must be between --usage-interval and 24h");
        }
        if (!minHistory.isPositive() || minHistory.compareTo(LONGEST_MIN_HISTORY) > 0) {
            throw new StartupException("--usage-min-history must be above 0, and at most 144h");
        }
    }

    /** How long an agent gathers samples before it sends them as history. */
    public Duration windowLength() {
        return storeInterval.dividedBy(UsageReport.WINDOWS_PER_STORE);
    }
}
