package dev.steppe.scheduler.store.schema.allocation;

import dev.steppe.model.job.Lifecycle;
import dev.steppe.model.job.Task;
import java.util.EnumSet;
import java.util.Set;

/**
 * Prestart, main and poststop tasks run in phases that never overlap, so a group needs only what its largest phase
 * does.
 */
public enum TaskPhase {
    BEFORE,
    DURING,
    AFTER;

    public static Set<TaskPhase> of(Task task) {
        Lifecycle lifecycle = task.lifecycle();
        if (lifecycle == null) {
            return EnumSet.of(DURING);
        }
        return switch (lifecycle.hook()) {
            case PRESTART -> lifecycle.sidecar() ? EnumSet.of(BEFORE, DURING) : EnumSet.of(BEFORE);
            case POSTSTART -> EnumSet.of(DURING);
            case POSTSTOP -> EnumSet.of(AFTER);
        };
    }
}
