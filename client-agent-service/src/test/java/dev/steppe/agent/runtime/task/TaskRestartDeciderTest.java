package dev.steppe.agent.runtime.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.Task;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskRestartDeciderTest {
    private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
    private static final TaskExitResult FAILURE = TaskExitResult.of(1);

    @Test
    void attemptsAreCountedAnewInEachInterval() {
        Task task = withPolicy("'Attempts': 1, 'Interval': 60000000000, 'Delay': 4000000000");
        StoredTaskState once = after(task, 0).afterExit(running(StoredTaskState.received(NOW)), FAILURE);

        assertThat(once.resumeAt()).isEqualTo(NOW.plusSeconds(5));
        assertThat(after(task, 59).afterExit(running(once), FAILURE).failed()).isTrue();
        assertThat(after(task, 60).afterExit(running(once), FAILURE).stage()).isEqualTo(TaskRunnerStage.BACKING_OFF);
    }

    @Test
    void inDelayModeATaskWaitsOutItsIntervalAndNeverFails() {
        Task task = withPolicy("'Attempts': 1, 'Interval': 60000000000, 'Delay': 4000000000, 'Mode': 'delay'");
        StoredTaskState once = after(task, 0).afterExit(running(StoredTaskState.received(NOW)), FAILURE);

        StoredTaskState twice = after(task, 10).afterExit(running(once), FAILURE);

        assertThat(twice.stage()).isEqualTo(TaskRunnerStage.BACKING_OFF);
        assertThat(twice.resumeAt()).isEqualTo(NOW.plusSeconds(60));
    }

    @ParameterizedTest
    @CsvSource({
        "NONE, DEAD, true",
        "RESTART_AS_FAILURE, DEAD, true",
        "RESTART, BACKING_OFF, false",
        "START_OVER, WAITING, false",
        "SUSPEND, WAITING, false",
        "STOP, DEAD, false",
        "INTERRUPT, DEAD, true",
        "FAIL, DEAD, true"
    })
    void theOrderDecidesWhatFollowsAKill(PendingTaskInstruction order, TaskRunnerStage expected, boolean failed) {
        StoredTaskState stopping = running(StoredTaskState.received(NOW))
                .withOrder(order)
                .transitionTo(TaskRunnerStage.DRAINING)
                .transitionTo(TaskRunnerStage.STOPPING);

        StoredTaskState after = after(withPolicy("'Attempts': 0"), 0).afterExit(stopping, TaskExitResult.of(0));

        assertThat(after.stage()).isEqualTo(expected);
        assertThat(after.state().failed()).isEqualTo(failed);
    }

    @Test
    void aTaskCannotSkipAStage() {
        assertThatThrownBy(() -> StoredTaskState.received(NOW).transitionTo(TaskRunnerStage.RUNNING))
                .isInstanceOf(IllegalStateException.class);
    }

    private static Task withPolicy(String fields) {
        return TestAssignments.batch("'RestartPolicy': {" + fields + "}", TestAssignments.task("true"))
                .group()
                .tasks()
                .getFirst();
    }

    private static TaskRestartDecider after(Task task, int seconds) {
        return new TaskRestartDecider(task, JobType.BATCH, NOW.plusSeconds(seconds), 1);
    }

    private static StoredTaskState running(StoredTaskState idle) {
        return idle.transitionTo(TaskRunnerStage.PREPARING)
                .transitionTo(TaskRunnerStage.STARTING)
                .started(NOW);
    }
}
