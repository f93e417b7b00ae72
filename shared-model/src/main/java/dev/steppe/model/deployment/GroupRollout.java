package dev.steppe.model.deployment;

import dev.steppe.model.Withers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far one group has come in a deployment.
 *
 * @param mostHealthyAllocs the most that were healthy at once: only to beat this is progress
 */
@Withers
public record GroupRollout(
        int desiredTotal,
        int desiredCanaries,
        List<String> placedCanaries,
        boolean promoted,
        boolean autoPromote,
        boolean autoRevert,
        int placedAllocs,
        int healthyAllocs,
        int unhealthyAllocs,
        int mostHealthyAllocs,
        Duration progressDeadline,
        @Nullable Instant requireProgressBy)
        implements GroupRolloutBuilder.With {}
