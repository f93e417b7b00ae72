package dev.steppe.scheduler.region;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.state.RegionRollout;
import dev.steppe.scheduler.state.Tables;

/** How far one region has come with the newest rollout of a job that it knows of. */
record Progress(String rolloutId, Stage stage) {

    enum Stage {
        WAITING,
        RUNNING,
        /** It has nothing left to do: it is blocked or successful, has no deployment, or has gone its own way. */
        DONE,
        FAILED
    }

    static Progress of(Tables state, JobKey job) {
        return RegionRollout.of(state, job)
                .map(rollout -> new Progress(
                        rollout.id(),
                        state.deployments()
                                .find(rollout.deploymentId())
                                .map(Progress::stageOf)
                                .orElse(Stage.DONE)))
                .orElse(new Progress("", Stage.WAITING));
    }

    private static Stage stageOf(Deployment deployment) {
        return switch (deployment.status()) {
            case INITIALIZING, PENDING -> Stage.WAITING;
            case RUNNING, PAUSED -> Stage.RUNNING;
            case BLOCKED, SUCCESSFUL, CANCELLED -> Stage.DONE;
            case FAILED -> Stage.FAILED;
        };
    }
}
