package dev.steppe.scheduler.evaluation.worker;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** A worker spends most of a small evaluation waiting for its plan to be synced, so there are more of them than cores. */
@ConfigurationProperties("steppe")
public record WorkerSettings(
        @Flag("How many evaluations this scheduler works on at once.") @DefaultValue("12")
        int workers) {
    public WorkerSettings {
        if (workers < 0 || workers > 256) {
            throw new StartupException("--workers must be between 0 and 256");
        }
    }
}
