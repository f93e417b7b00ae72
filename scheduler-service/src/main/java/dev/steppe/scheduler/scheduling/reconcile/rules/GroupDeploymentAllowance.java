package dev.steppe.scheduler.scheduling.reconcile.rules;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import org.jspecify.annotations.Nullable;

/**
 * What the current version's deployment lets one group do.
 *
 * @param deploymentId the deployment that allocations of the current release join, or empty
 * @param canaries how many canaries should run
 */
public record GroupDeploymentAllowance(GateStage stage, String deploymentId, int canaries) {
    public static final GroupDeploymentAllowance OPEN = new GroupDeploymentAllowance(GateStage.FREE, "", 0);

    private static final GroupDeploymentAllowance HELD_BY_FAILURE =
            new GroupDeploymentAllowance(GateStage.FAILED, "", 0);
    public static final GroupDeploymentAllowance AWAITING_TURN = new GroupDeploymentAllowance(GateStage.WAITING, "", 0);

    public enum GateStage {
        /** No deployment governs the group, or it has succeeded. */
        FREE,
        CANARIES,
        ROLLING,
        PAUSED,
        FAILED,
        /** The version's turn has not come in this region, so nothing of it applies. */
        WAITING
    }

    public static GroupDeploymentAllowance of(@Nullable Deployment deployment, String group) {
        if (DeploymentRules.awaitsTurn(deployment)) {
            return AWAITING_TURN;
        }
        if (deployment != null && deployment.status() == Deployment.Status.FAILED) {
            // Also for a group that had no part in it, such as one whose count was 0.
            return HELD_BY_FAILURE;
        }
        GroupRollout rollout =
                deployment == null ? null : deployment.taskGroups().get(group);
        if (deployment == null || rollout == null) {
            return OPEN;
        }
        int canaries = DeploymentRules.awaitsPromotion(rollout) ? rollout.desiredCanaries() : 0;
        return switch (deployment.status()) {
            case RUNNING ->
                new GroupDeploymentAllowance(
                        canaries > 0 ? GateStage.CANARIES : GateStage.ROLLING, deployment.id(), canaries);
            case PAUSED -> new GroupDeploymentAllowance(GateStage.PAUSED, deployment.id(), canaries);
            case FAILED, CANCELLED -> HELD_BY_FAILURE;
            case SUCCESSFUL, BLOCKED -> OPEN;
            case INITIALIZING, PENDING -> AWAITING_TURN;
        };
    }

    /** The counts of a version that failed before its turn never apply, but one that a scale has set since does. */
    public GroupDeploymentAllowance afterScales(JobVersion current, String group) {
        return stage == GateStage.WAITING && current.serving().containsKey(group) ? HELD_BY_FAILURE : this;
    }

    /** The current release may not spread, so no allocation of an older one is replaced by it. */
    public boolean holdsBack() {
        return stage != GateStage.FREE && stage != GateStage.ROLLING;
    }

    /** False for a canary of a deployment that has ended. */
    public boolean awaitsPromotionOf(Allocation allocation) {
        return allocation.canary() && canaries > 0 && allocation.deploymentId().equals(deploymentId);
    }

    /** A healthy allocation counts for a deployment as it is. Any other must join it to have its health checked. */
    public boolean mustEnrol(Allocation holder) {
        return !deploymentId.isEmpty()
                && !holder.deploymentId().equals(deploymentId)
                && !AllocationStatusPredicates.healthy(holder);
    }
}
