package dev.steppe.scheduler.federation.rollout;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.state.StateTableReadAccess;

/** How far one region has come with the newest rollout of a job that it knows of. */
@JsonTypeName("Progress")
public record RegionRolloutProgress(String rolloutId, RolloutStage stage) {

    enum RolloutStage {
        WAITING,
        RUNNING,
        /** The region has nothing left to do: its deployment is blocked or successful, or it has none. */
        DONE,
        FAILED,
        /** The job was reverted or stopped in the region, which counts against the release. */
        CANCELLED;

        boolean unsuccessful() {
            return this == FAILED || this == CANCELLED;
        }
    }

    public static RegionRolloutProgress of(StateTableReadAccess state, JobKey job) {
        return AcceptedRegionRollout.of(state, job)
                .map(rollout -> new RegionRolloutProgress(
                        rollout.id(),
                        state.deployments()
                                .find(rollout.deploymentId())
                                .map(deployment -> stageOf(deployment, state))
                                .orElseGet(() -> stageWithoutDeployment(rollout, state))))
                .orElse(new RegionRolloutProgress("", RolloutStage.WAITING));
    }

    /** A deployment that was never made belongs to a held version, which still waits or has been dropped. */
    private static RolloutStage stageWithoutDeployment(AcceptedRegionRollout rollout, StateTableReadAccess state) {
        if (rollout.deploymentId().isEmpty()) {
            return RolloutStage.DONE;
        }
        return state.jobs().stored(rollout.job()).filter(rollout::isHeldIn).isPresent()
                ? RolloutStage.WAITING
                : RolloutStage.CANCELLED;
    }

    private static RolloutStage stageOf(Deployment deployment, StateTableReadAccess state) {
        // The job is checked as well, because a superseded deployment is cancelled only a moment later, and a
        // successful one never is.
        boolean stillCurrent = state.jobs()
                .stored(deployment.jobKey())
                .filter(job -> DeploymentRules.onlyScaledSince(deployment, job))
                .isPresent();
        RolloutStage stage = switch (deployment.status()) {
            case INITIALIZING, PENDING -> RolloutStage.WAITING;
            case RUNNING, PAUSED -> RolloutStage.RUNNING;
            case BLOCKED, SUCCESSFUL -> RolloutStage.DONE;
            case FAILED -> RolloutStage.FAILED;
            case CANCELLED -> RolloutStage.CANCELLED;
        };
        return stillCurrent || stage == RolloutStage.FAILED ? stage : RolloutStage.CANCELLED;
    }
}
