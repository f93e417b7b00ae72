package dev.steppe.model.job;

import java.time.Duration;

/** How the scheduler replaces a failed allocation. The defaults depend on the job's type. */
public record ReschedulePolicy(
        int attempts,
        Duration interval,
        Duration delay,
        DelayFunction delayFunction,
        Duration maxDelay,
        boolean unlimited) {

    public enum DelayFunction {
        CONSTANT,
        EXPONENTIAL,
        FIBONACCI
    }

    public boolean enabled() {
        return unlimited || attempts > 0;
    }
}
