package dev.steppe.model.node;

import dev.steppe.model.Problems;
import dev.steppe.model.job.MigrateStrategy;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Volume;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Which groups move with a surge: the replacement runs beside the original until it is healthy. */
public final class SurgeRules {
    private SurgeRules() {}

    /** @param drain that of the node which the allocation leaves, if it has one */
    public static boolean applies(TaskGroup group, @Nullable DrainStrategy drain) {
        MigrateStrategy migrate = group.migrate();
        return (migrate != null && migrate.surge())
                || (drain != null
                        && drain.surge()
                        && !hasWritableVolume(group)
                        && obstacle(group).isEmpty());
    }

    public static boolean hasWritableVolume(TaskGroup group) {
        return group.volumes().values().stream().anyMatch(volume -> !volume.readOnly());
    }

    /** Why a replacement can never run beside its original. */
    public static Optional<String> obstacle(TaskGroup group) {
        if (group.ephemeralDisk().migrate()) {
            return Optional.of("its ephemeral_disk is migrated only once the original has stopped");
        }
        if (!group.replacesDisconnected()) {
            return Optional.of("its disconnect block has replace = false, which forbids a second copy");
        }
        return group.volumes().entrySet().stream()
                .filter(it -> isExclusive(it.getValue()))
                .findFirst()
                .map(it -> "two nodes cannot use its volume " + Problems.quote(it.getKey()) + " at once");
    }

    private static boolean isExclusive(Volume volume) {
        return volume.sticky()
                || (!volume.isHost() && volume.accessMode().startsWith("single-node"))
                || (volume.accessMode().equals("multi-node-single-writer") && !volume.readOnly());
    }
}
