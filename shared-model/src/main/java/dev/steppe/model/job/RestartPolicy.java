package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import java.time.Duration;

/** How a node restarts a failed task in place. The other defaults depend on the job's type. */
public record RestartPolicy(
        int attempts,
        Duration interval,
        @Default("15s") Duration delay,
        @Default("fail") Mode mode,
        boolean renderTemplates) {

    /** What happens when the attempts of an interval are used up. */
    public enum Mode {
        FAIL,
        DELAY
    }
}
