package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One place in a group that at most one allocation may hold: an index or, for a job that runs on every node, a node.
 */
sealed interface AllocationSlot {
    default boolean needsRollout(long release) {
        return switch (this) {
            case Closed _ -> false;
            case Vacant(Allocation previous) -> previous == null || previous.release() != release;
            // An allocation whose health an earlier deployment still awaited continues the rollout.
            case Held held ->
                held.releaseMatch() != ReleaseMatch.CURRENT
                        || (!held.holder().deploymentId().isEmpty()
                                && held.holder().health().isEmpty());
        };
    }

    /**
     * The slot takes no new allocation: its batch work is done, or an allocation must report before anything is
     * decided.
     *
     * @param irreplaceable the unknown allocation that keeps the slot because its group has {@code replace = false}
     */
    record Closed(@Nullable Allocation irreplaceable) implements AllocationSlot {}

    /** @param violatedRule the hard rule of the current release that the holder breaks on its node */
    record Held(Allocation holder, ReleaseMatch releaseMatch, Optional<String> violatedRule)
            implements AllocationSlot {}

    /** @param previous the failed, lost, evicted or migrated allocation to replace, if any */
    record Vacant(@Nullable Allocation previous) implements AllocationSlot {}

    /** How a holder compares with the job's current release. */
    enum ReleaseMatch {
        CURRENT,
        UPDATABLE,
        OUTDATED
    }
}
