package dev.steppe.model.job;

import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The bounds of a group's count or of a task's CPU or memory, and an autoscaler's own settings in {@code policy}, which are stored untouched. The
 * scheduler sets the ID, the target and the indexes.
 */
@Withers
public record ScalingPolicy(
        String id,
        @Default("horizontal") String type,
        @Default("true") boolean enabled,
        long min,
        @Nullable Long max,
        Map<String, Object> policy,
        Map<String, String> target,
        long createIndex,
        long modifyIndex)
        implements ScalingPolicyBuilder.With {

    public static final String HORIZONTAL = "horizontal";
    public static final String VERTICAL_CPU = "vertical_cpu";
    public static final String VERTICAL_MEMORY = "vertical_mem";
    public static final Duration DEFAULT_EVALUATION_INTERVAL = Duration.ofSeconds(10);

    /** Without what the scheduler sets. */
    public ScalingPolicy spec() {
        return new ScalingPolicy("", type, enabled, min, max, policy, Map.of(), 0, 0);
    }
}
