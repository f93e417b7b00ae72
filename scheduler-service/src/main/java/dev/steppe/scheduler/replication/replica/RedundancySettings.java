package dev.steppe.scheduler.replication.replica;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Redis forgets a scheduler that is gone, so only the operator can say that one is missing. */
@ConfigurationProperties("steppe")
public record RedundancySettings(
        @Flag("On Redis, how many schedulers should be up. With fewer, health and metrics report lost redundancy.")
        @DefaultValue("1")
        int expectedSchedulers) {
    public RedundancySettings {
        if (expectedSchedulers < 1) {
            throw new StartupException("--expected-schedulers must be at least 1");
        }
    }
}
