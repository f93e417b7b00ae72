package dev.steppe.agent;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static dev.steppe.agent.testing.TestAssignments.IDLE;
import static dev.steppe.agent.testing.TestAssignments.batch;
import static dev.steppe.agent.testing.TestAssignments.task;
import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static dev.steppe.model.allocation.ClientStatus.FAILED;
import static dev.steppe.model.allocation.ClientStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunTimeLimitTest {
    private static final Duration LIMIT = Duration.ofSeconds(3);
    private static final String LIMITED = "'MaxRunDuration': " + LIMIT.toNanos();

    private AgentTestHarness rig;
    private FakeScheduler scheduler;

    @BeforeEach
    void startAgent(@TempDir Path directory) throws IOException {
        rig = new AgentTestHarness(directory);
        scheduler = rig.scheduler();
    }

    @AfterEach
    void stopAgent() {
        rig.close();
    }

    @Test
    void workThatRunsTooLongFailsWithThatReasonWhileTheSchedulersAreAway() {
        String unlimited = rig.run(batch("", task("echo $$; " + IDLE)), RUNNING);
        rig.run(batch(LIMITED, task("true")), COMPLETE);
        String retries = LIMITED + ", 'RestartPolicy': {'Attempts': 1000, 'Delay': 1000000}";
        String restarting = rig.run(batch(retries, task("sleep 0.5; exit 1")), RUNNING);
        String slow = rig.run(batch(retries, task("echo $$; " + IDLE)), RUNNING);
        String pid = rig.output(slow, "\n");

        scheduler.setReachable(false);
        until(() -> AgentTestHarness.isAlive(pid), alive -> !alive);
        scheduler.setReachable(true);

        AllocationReport report = scheduler.await(slow, FAILED);
        assertThat(report.description()).isEqualTo("Exceeded max_run_duration");
        assertThat(report.taskStates().get("main").events())
                .anyMatch(event -> event.displayMessage().equals("Exceeded max_run_duration of 3s"));
        assertThat(rig.output(slow, "")).isEqualTo(pid);
        assertThat(scheduler.await(restarting, FAILED).description()).isEqualTo("Exceeded max_run_duration");
        assertThat(AgentTestHarness.isAlive(rig.output(unlimited, "\n"))).isTrue();
    }

    @Test
    void aLimitThatAnUpdateAddsAppliesToWorkThatRuns() {
        Assignment running = scheduler.get(rig.run(batch("", task(IDLE)), RUNNING));

        scheduler.put(
                running.withJob(running.job().mapGroups(group -> group.withMaxRunDuration(Duration.ofMillis(1)))));

        assertThat(scheduler.await(running.id(), FAILED).description()).isEqualTo("Exceeded max_run_duration");
    }

    @Test
    void anAgentThatReturnsLateFailsWhatStillRunsAndNotWhatFinished() throws IOException {
        String slow = rig.run(batch(LIMITED, task(IDLE)), RUNNING);
        String done = rig.run(batch(LIMITED, task("echo $PPID; until [ -e local/go ]; do sleep 0.05; done")), RUNNING);
        String supervisor = rig.output(done, "\n");
        Instant overdue = Instant.now().plus(LIMIT);

        rig.leave();
        Files.createFile(rig.file(done, "main/local/go"));
        until(() -> AgentTestHarness.isAlive(supervisor), alive -> !alive);
        until(Instant::now, overdue::isBefore);
        rig.start();

        assertThat(scheduler.await(slow, FAILED).description()).isEqualTo("Exceeded max_run_duration");
        assertThat(scheduler.await(done, COMPLETE).description()).isEqualTo("All tasks have completed");
    }
}
