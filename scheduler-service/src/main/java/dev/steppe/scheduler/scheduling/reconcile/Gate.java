package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import org.jspecify.annotations.Nullable;

/**
 * What the current version's deployment lets one group do.
 *
 * @param deploymentId the deployment that allocations of the current release join, or empty
 * @param canaries how many canaries should run
 */
record Gate(Stage stage, String deploymentId, int canaries) {
    static final Gate OPEN = new Gate(Stage.FREE, "", 0);

    private static final Gate AWAITING_TURN = new Gate(Stage.WAITING, "", 0);

    enum Stage {
        /** No deployment governs the group, or it has succeeded. */
        FREE,
        CANARIES,
        ROLLING,
        PAUSED,
        FAILED,
        /** The version's turn has not come in this region, so nothing of it applies. */
        WAITING
    }

    static Gate of(@Nullable Deployment deployment, String group) {
        if (Rollouts.awaitsTurn(deployment)) {
            return AWAITING_TURN;
        }
        GroupRollout rollout =
                deployment == null ? null : deployment.taskGroups().get(group);
        if (deployment == null || rollout == null) {
            return OPEN;
        }
        int canaries = Rollouts.awaitsPromotion(rollout) ? rollout.desiredCanaries() : 0;
        return switch (deployment.status()) {
            case RUNNING -> new Gate(canaries > 0 ? Stage.CANARIES : Stage.ROLLING, deployment.id(), canaries);
            case PAUSED -> new Gate(Stage.PAUSED, deployment.id(), canaries);
            case FAILED, CANCELLED -> new Gate(Stage.FAILED, "", 0);
            case SUCCESSFUL, BLOCKED -> OPEN;
            case INITIALIZING, PENDING -> AWAITING_TURN;
        };
    }

    /** The current release may not spread, so whatever is replaced keeps the release that it had. */
    boolean holdsBack() {
        return stage != Stage.FREE && stage != Stage.ROLLING;
    }
}
