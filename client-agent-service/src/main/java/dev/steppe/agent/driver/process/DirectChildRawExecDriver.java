package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.linux.HostProgramRunner;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Problems;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * raw_exec where no supervisor can run, as in a bare container image. The agent itself is then the task's parent, and
 * keeps its logs, so the task cannot be adopted.
 */
final class DirectChildRawExecDriver implements TaskDriver {
    @Override
    public String name() {
        return RawExecDriver.NAME;
    }

    @Override
    public Node.Driver fingerprint() {
        return new Node.Driver(true, true, "Healthy; without perl, tasks do not outlive the agent", Map.of());
    }

    @Override
    public DriverSchema.Isolation isolation() {
        return DriverSchema.Isolation.NONE;
    }

    @Override
    public RunningTask start(TaskLaunchRequest launch) throws TaskStartException {
        String user = launch.task().user();
        if (!user.isEmpty() && !user.equals(System.getProperty("user.name"))) {
            throw TaskStartException.fatal(
                    TaskStartException.DRIVER, "this node needs perl to run a task as user " + Problems.quote(user));
        }
        try {
            List<String> command = AbstractProcessDriver.commandLine(
                    ProcessLaunchSpec.of(launch), launch.directory().root());
            ProcessBuilder builder = DirectChildProcessTask.builder(launch, command);
            // With a session of its own, the task does not get a Ctrl-C that is meant for the agent.
            HostProgramRunner.find("setsid")
                    .ifPresent(setsid -> builder.command().addFirst(setsid.toString()));
            return DirectChildProcessTask.start(launch, builder);
        } catch (IOException | IllegalArgumentException e) {
            throw TaskStartException.recoverable(TaskStartException.DRIVER, "cannot start the task: " + e.getMessage());
        }
    }

    @Override
    public Optional<RunningTask> adopt(TaskLaunchRequest launch) {
        ProcFilesystemReader.killOrphanedProcesses(launch);
        return Optional.empty();
    }

    @Override
    public void cleanUp(TaskLaunchRequest launch) {
        // A run leaves nothing but its logs.
    }
}
