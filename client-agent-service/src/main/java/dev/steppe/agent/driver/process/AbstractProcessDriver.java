package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.LauncherScriptCommandLine;
import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.launch.TaskProcessLauncher;
import dev.steppe.agent.driver.process.launch.TaskSupervisorControlDirectory;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.agent.workspace.SymlinkSafeDirectory;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The base of the drivers that run a task as a process. Each run has a supervisor process, which
 * {@link TaskProcessLauncher} starts. The supervisor outlives the agent, and is what a later agent adopts.
 */
abstract class AbstractProcessDriver implements TaskDriver {
    private static final Logger log = LoggerFactory.getLogger(AbstractProcessDriver.class);

    private final TaskProcessLauncher launcher;
    private final ProcessDriverProbe probe;

    AbstractProcessDriver(TaskProcessLauncher launcher) {
        this.launcher = launcher;
        this.probe = new ProcessDriverProbe(this, launcher);
    }

    /** Why this driver cannot be offered here, if that is so. */
    abstract Optional<String> unavailableReason();

    /** Creates what the run needs, and returns the command line that starts it. */
    abstract LauncherScriptCommandLine prepareLaunch(ProcessLaunchSpec spec) throws IOException, TaskStartException;

    /** The command line that runs another command in the same environment as the task's main process. */
    abstract LauncherScriptCommandLine prepareExec(ProcessLaunchSpec spec, List<String> command) throws IOException;

    Map<String, String> attributes() {
        return Map.of();
    }

    /** The config of a test task that exits at once, with code 0 if the driver works. */
    Map<String, Object> probeConfig() {
        return Map.of("command", launcher.perl(), "args", List.of("-e", "exit"));
    }

    @Override
    public final Node.Driver fingerprint() {
        return launcher.unavailableReason()
                .or(this::unavailableReason)
                .or(() -> probe.failure().map(reason -> "a test task failed: " + reason))
                .map(reason -> new Node.Driver(false, false, reason, Map.of()))
                .orElseGet(() -> new Node.Driver(true, true, "Healthy", attributes()));
    }

    @Override
    public final RunningTask start(TaskLaunchRequest launch) throws TaskStartException {
        Optional<String> unavailable = launcher.unavailableReason().or(this::unavailableReason);
        if (unavailable.isPresent()) {
            throw TaskStartException.fatal(
                    TaskStartException.DRIVER, name() + " is not available: " + unavailable.get());
        }
        ProcessLaunchSpec spec = ProcessLaunchSpec.of(launch);
        try {
            Files.createDirectory(launcher.directoryOf(launch).path());
            return new SupervisedProcessTask(
                    this, launcher, launch, launcher.startSupervised(spec, prepareLaunch(spec)));
        } catch (IOException e) {
            probe.requestProbe();
            throw TaskStartException.recoverable(TaskStartException.DRIVER, "cannot start the task: " + e.getMessage());
        }
    }

    @Override
    public final Optional<RunningTask> adopt(TaskLaunchRequest launch) throws TaskStartException {
        TaskSupervisorControlDirectory run = launcher.directoryOf(launch);
        try {
            // In this order, because a supervisor records the exit before it goes.
            if (run.supervisor().isPresent() || run.exit().isPresent()) {
                return Optional.of(new SupervisedProcessTask(this, launcher, launch, null));
            }
            run.remove();
        } catch (IOException | UncheckedIOException e) {
            throw TaskStartException.recoverable(TaskStartException.DRIVER, e.toString());
        }
        ProcFilesystemReader.killOrphanedProcesses(launch);
        return Optional.empty();
    }

    @Override
    public void cleanUp(TaskLaunchRequest launch) {
        try {
            launcher.directoryOf(launch).remove();
        } catch (IOException e) {
            log.warn("Cannot remove the files of run {}: {}", launch.runId(), e.toString());
        }
    }

    /** The task's {@code command} and {@code args}. {@code root} is the task's directory as the task sees it. */
    static List<String> commandLine(ProcessLaunchSpec spec, Path root) throws IOException {
        List<String> line = new ArrayList<>(spec.texts("args"));
        line.addFirst(locate(spec.text("command"), spec.directory().root(), root));
        return line;
    }

    /**
     * Prefers a file in the task's directory to a program on the path, and makes it executable, since a download is
     * not.
     */
    private static String locate(String command, Path rootOnHost, Path root) throws IOException {
        for (Path location : List.of(root.resolve("local"), root)) {
            Path pathInTask = location.resolve(command).normalize();
            Path file = rootOnHost.resolve(root.relativize(pathInTask));
            if (pathInTask.startsWith(root) && Files.isRegularFile(file)) {
                new SymlinkSafeDirectory(rootOnHost)
                        .makeExecutable(root.relativize(pathInTask).toString());
                return pathInTask.toString();
            }
        }
        return command;
    }
}
