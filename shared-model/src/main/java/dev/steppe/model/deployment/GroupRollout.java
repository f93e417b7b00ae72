package dev.steppe.model.deployment;

import dev.steppe.model.Withers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How far one group has come in a deployment. */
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
        Duration progressDeadline,
        @Nullable Instant requireProgressBy)
        implements GroupRolloutBuilder.With {}
