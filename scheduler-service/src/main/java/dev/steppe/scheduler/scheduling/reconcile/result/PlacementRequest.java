package dev.steppe.scheduler.scheduling.reconcile.result;

import dev.steppe.model.Withers;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationLineage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An allocation that is wanted, before a node is found for it.
 *
 * @param job the release to run, which is an older one while a rollout is held back
 * @param nodeId the only node that will do, or empty
 */
@Withers
public record PlacementRequest(
        AllocationAction action,
        Job job,
        long release,
        TaskGroup group,
        int index,
        String nodeId,
        String deploymentId,
        boolean canary,
        @Nullable Handover handover)
        implements PlacementRequestBuilder.With {

    /**
     * The allocation that a request replaces.
     *
     * @param change the change to {@code previous}, made if its replacement finds a node
     * @param stopsEvenIfUnplaced whether to make the change even if the replacement finds no node
     * @param reschedules the history that the replacement carries
     */
    public record Handover(
            Allocation previous,
            AllocationChange change,
            boolean stopsEvenIfUnplaced,
            List<AllocationLineage.Reschedule> reschedules) {

        /** Stops a running allocation, but only if its replacement is placed. */
        public static Handover replacing(Allocation previous, String reason) {
            return new Handover(
                    previous,
                    AllocationChange.of(previous, AllocationChange.ChangeKind.STOP, reason),
                    false,
                    List.of());
        }

        public static Handover migrating(Allocation previous) {
            AllocationChange stop =
                    AllocationChange.of(previous, AllocationChange.ChangeKind.STOP, AllocationStopReasons.MIGRATING);
            return new Handover(previous, stop, true, previous.lineage().reschedules());
        }

        public static Handover rescheduling(Allocation failed, List<AllocationLineage.Reschedule> history) {
            return new Handover(
                    failed,
                    AllocationChange.of(failed, AllocationChange.ChangeKind.STOP, AllocationStopReasons.RESCHEDULED),
                    false,
                    history);
        }

        /** Whether {@code previous} runs on beside its replacement. */
        public boolean surges() {
            return previous.surging() && !change.kind().stops();
        }

        /** Replaces an allocation that is lost, unknown, already stopped or surging. */
        public static Handover succeeding(Allocation previous) {
            AllocationChange keep = AllocationChange.of(previous, AllocationChange.ChangeKind.KEEP, "");
            return new Handover(previous, keep, false, previous.lineage().reschedules());
        }
    }
}
