package dev.steppe.agent.runtime.task;

import dev.steppe.driver.TaskExitResult;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Durations;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.RestartPolicy;
import dev.steppe.model.job.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * Computes a task's next state after its run has exited or failed to start, from its restart policy and any pending
 * instruction. It has no side effects.
 *
 * @param jitter from 0 to 1, to spread the restarts of tasks that failed together
 */
record TaskRestartDecider(Task task, JobType jobType, Instant now, double jitter) {
    private static final double MAX_JITTER = 0.25;

    StoredTaskState afterExit(StoredTaskState before, TaskExitResult exit) {
        StoredTaskState stored = before.plusEvent(TaskEventFactory.terminated(now, exit));
        boolean workDone = exit.successful() && before.stage() != TaskRunnerStage.STOPPING && runsToCompletion();
        return switch (stored.order()) {
            case NONE -> workDone ? stored.ended(now, false) : afterFailure(stored);
            case SUSPEND, STOP, INTERRUPT ->
                workDone ? stored.withOrder(PendingTaskInstruction.NONE).ended(now, false) : applyInstruction(stored);
            case RESTART_AS_FAILURE, RESTART, START_OVER, FAIL -> applyInstruction(stored);
        };
    }

    StoredTaskState afterStartFailure(StoredTaskState before, TaskStartException failure) {
        StoredTaskState stored = before.plusEvent(TaskEventFactory.of(failure.eventType(), now, failure.getMessage()));
        if (stored.order() != PendingTaskInstruction.NONE) {
            return applyInstruction(stored);
        }
        return failure.isRecoverable() ? afterFailure(stored) : giveUp(stored, "Error was unrecoverable");
    }

    /**
     * The run disappeared while no agent was running, as after a reboot. That does not count as a failure of the task.
     */
    StoredTaskState afterRunVanished(StoredTaskState before) {
        return applyInstruction(
                before.stage() == TaskRunnerStage.STARTING
                        ? before
                        : before.plusEvent(TaskEventFactory.of(
                                "Failed Restoring Task", now, "The task was gone when the agent came back")));
    }

    /**
     * Carries out the pending instruction of a task that has no run. Without an instruction, the task goes back to
     * waiting.
     */
    StoredTaskState applyInstruction(StoredTaskState stored) {
        return switch (stored.order()) {
            case NONE, SUSPEND -> stored.withOrder(PendingTaskInstruction.NONE).transitionTo(TaskRunnerStage.WAITING);
            case RESTART_AS_FAILURE -> afterFailure(stored);
            case RESTART -> stored.restarting(TaskRunnerStage.BACKING_OFF, now, Duration.ZERO, "Restart requested");
            case START_OVER ->
                stored.restarting(TaskRunnerStage.WAITING, now, Duration.ZERO, "Restart of all tasks requested");
            case STOP -> killed(stored, "Task successfully killed", false);
            case INTERRUPT -> killed(stored, "Task was stopped before it had finished", true);
            case FAIL -> killed(stored, "Task was killed because it failed", true);
        };
    }

    private StoredTaskState killed(StoredTaskState stored, String message, boolean failed) {
        return stored.plusEvent(TaskEventFactory.of("Killed", now, message).withFailsTask(failed))
                .ended(now, failed);
    }

    private StoredTaskState afterFailure(StoredTaskState before) {
        RestartPolicy policy = task.restartPolicy();
        boolean newInterval =
                before.failures() == 0 || !now.isBefore(before.failuresSince().plus(policy.interval()));
        StoredTaskState stored = newInterval
                ? before.withFailures(1).withFailuresSince(now)
                : before.withFailures(before.failures() + 1);
        if (stored.failures() <= policy.attempts()) {
            Duration delay = policy.delay().plusMillis((long) (policy.delay().toMillis() * MAX_JITTER * jitter));
            return stored.restarting(TaskRunnerStage.BACKING_OFF, now, delay, "Restart within policy");
        }
        if (policy.mode() == RestartPolicy.Mode.DELAY) {
            Duration restOfInterval =
                    Duration.between(now, stored.failuresSince().plus(policy.interval()));
            Duration delay = Collections.max(List.of(restOfInterval, policy.delay()));
            return stored.restarting(
                    TaskRunnerStage.BACKING_OFF, now, delay, "Exceeded allowed attempts, applying a delay");
        }
        return giveUp(
                stored,
                policy.attempts() == 0
                        ? "Policy allows no restarts"
                        : "Exceeded allowed attempts %d in interval %s and mode is \"fail\""
                                .formatted(policy.attempts(), Durations.format(policy.interval())));
    }

    private StoredTaskState giveUp(StoredTaskState stored, String reason) {
        return stored.plusEvent(TaskEventFactory.notRestarting(now, reason)).ended(now, true);
    }

    private boolean runsToCompletion() {
        TaskLifecycleRole role = TaskLifecycleRole.of(task);
        return role == TaskLifecycleRole.MAIN ? jobType.runsToCompletion() : !role.isSidecar();
    }
}
