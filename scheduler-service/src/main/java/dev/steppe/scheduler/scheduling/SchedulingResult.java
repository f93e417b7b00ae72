package dev.steppe.scheduler.scheduling;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.scheduler.scheduling.reconcile.result.DesiredGroupUpdates;
import java.util.Map;

/**
 * The outcome of scheduling one evaluation.
 *
 * @param failures for each group with unplaced allocations, why no node would take them
 * @param queued the number of unplaced allocations of every group
 * @param deploymentId the deployment of the job's current version, or empty
 */
public record SchedulingResult(
        Plan plan,
        Map<String, PlacementMetrics> failures,
        Map<String, Integer> queued,
        String deploymentId,
        Map<String, DesiredGroupUpdates> updates) {

    /** The evaluation that waits for room for what {@code evaluation} could not place. */
    public Evaluation blockedFollowUp(Evaluation evaluation, String id) {
        return evaluation
                .followUp(id, Trigger.QUEUED_ALLOCS)
                .with()
                .status(Evaluation.Status.BLOCKED)
                .statusDescription("created to place remaining allocations")
                .failedTgAllocs(failures)
                .snapshotIndex(plan.basis().index())
                .build();
    }
}
