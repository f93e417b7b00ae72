package dev.steppe.scheduler.fleet.agent;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** How often agents send heartbeats, and how long the leader waits for one. */
@ConfigurationProperties("steppe.heartbeat")
public record HeartbeatSettings(
        @Flag(
                "How often agents send a heartbeat. It stretches in a fleet that would send a scheduler over 1,000 a second.")
        @DefaultValue("5s")
        Duration interval,

        @Flag("How late a heartbeat may be before its node counts as down.") @DefaultValue("15s")
        Duration grace,

        @Flag("How long a new leader gives every node to find it.") @DefaultValue("5m")
        Duration failoverGrace) {

    public static final HeartbeatSettings DEFAULTS =
            new HeartbeatSettings(Duration.ofSeconds(5), Duration.ofSeconds(15), Duration.ofMinutes(5));

    public HeartbeatSettings {
        if (!interval.isPositive() || !grace.isPositive() || !failoverGrace.isPositive()) {
            throw new StartupException(
                    "--heartbeat-interval, --heartbeat-grace and --heartbeat-failover-grace must be above 0");
        }
    }
}
