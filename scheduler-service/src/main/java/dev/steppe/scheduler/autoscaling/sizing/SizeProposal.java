package dev.steppe.scheduler.autoscaling.sizing;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.scheduler.store.schema.usage.SizedResource;
import java.time.Duration;
import java.util.Map;

/**
 * What the history says of one resource of one task.
 *
 * @param value the same as {@code current}, unless the verdict is to raise or to lower
 * @param stats of one allocation, in MHz or MB; empty without any sample
 * @param history from the first sample to the last
 * @param kills how often the task was killed for memory in that time
 */
public record SizeProposal(
        String group,
        String task,
        SizedResource resource,
        int current,
        int value,
        Verdict verdict,
        String reason,
        Map<String, Double> stats,
        Duration history,
        int kills) {

    @JsonTypeName("SizeVerdict")
    public enum Verdict {
        RAISE,
        LOWER,
        KEEP,
        @JsonProperty("too-little-history")
        TOO_LITTLE_HISTORY,
        DISABLED
    }

    public boolean isChange() {
        return value != current;
    }

    /** Such as {@code 100 MB is recommended in the place of 512 MB: the peak is ...}. */
    public String describe() {
        return "%s is recommended in the place of %s: %s"
                .formatted(resource.format(value), resource.format(current), reason);
    }
}
