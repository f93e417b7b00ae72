package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.scheduler.scheduling.reconcile.result.PlacementRequest;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.GroupDeploymentAllowance;
import java.util.Optional;

/** Reconciles one group in two steps, since the job's deployment begins between them. */
interface GroupReconciler {
    String name();

    /**
     * The group's part in a new deployment, if it has an update strategy and something to roll out or to try again
     * after a failure.
     */
    Optional<GroupRollout> rollout();

    void reconcile(GroupDeploymentAllowance gate);

    /** Updates are sorted by this, so that a release is tried first where nothing that works is lost. */
    static boolean replacesHealthy(PlacementRequest update) {
        return update.handover() != null
                && AllocationStatusPredicates.healthy(update.handover().previous());
    }
}
