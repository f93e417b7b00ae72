package dev.steppe.agent.driver.process;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class DirectChildRawExecDriverTest {
    private final TaskDriver driver = new DirectChildRawExecDriver();

    @TempDir
    Path directory;

    @Test
    void aTaskIsLoggedAndSignalledAndItsChildrenEndWithIt() throws Exception {
        TaskLaunchRequest launch =
                launch("trap 'echo bye >&2; exit 4' USR1; setsid sleep 600 & echo $!; " + TestAssignments.LOOP);
        RunningTask task = driver.start(launch);
        String child = firstLine(launch);

        task.signal("SIGUSR1");

        assertThat(task.await().code()).isEqualTo(4);
        assertThat(launch.directory().stderr().file(0)).hasContent("bye");
        until(() -> AgentTestHarness.isAlive(child), alive -> !alive);
    }

    @Test
    void aTaskOfAnEarlierAgentIsEndedSoThatItNeverRunsTwice() throws Exception {
        TaskLaunchRequest launch = launch("echo $$; " + TestAssignments.LOOP);
        RunningTask earlier = driver.start(launch);
        firstLine(launch);

        assertThat(driver.adopt(launch)).isEmpty();

        assertThat(earlier.await().successful()).isFalse();
    }

    private static String firstLine(TaskLaunchRequest launch) {
        return until(() -> ProcFilesystemReader.read(launch.directory().stdout().file(0)), text -> text.contains("\n"));
    }

    private TaskLaunchRequest launch(String script) throws IOException {
        Assignment assignment = TestAssignments.service("", TestAssignments.task(script));
        Task task = assignment.group().tasks().getFirst();
        AllocationDirectory files = new AllocationDirectory(directory.resolve("alloc"));
        files.create(List.of("main"));
        Map<String, String> variables =
                Map.of("NOMAD_ALLOC_ID", assignment.id(), "NOMAD_TASK_NAME", "main", "PATH", System.getenv("PATH"));
        return TaskLaunchRequest.of(
                "run", assignment, task, new TaskEnvironment(variables, Map.of()), files.task("main"));
    }
}
