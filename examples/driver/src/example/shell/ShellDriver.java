package example.shell;

import static dev.steppe.model.job.DriverSchema.ValueType.STRING;

import dev.steppe.driver.OrphanedTaskReaper;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs a task's {@code script} in a shell on the host. */
public final class ShellDriver implements TaskDriver, OrphanedTaskReaper {
    private Path runs = Path.of("");

    @Override
    public String name() {
        return "shell";
    }

    @Override
    public DriverSchema.Isolation isolation() {
        return DriverSchema.Isolation.NONE;
    }

    @Override
    public List<DriverSchema.Key> configKeys() {
        return List.of(DriverSchema.Key.required("script", STRING), DriverSchema.Key.optional("interpreter", STRING));
    }

    @Override
    public String killSignal() {
        return "SIGTERM";
    }

    @Override
    public void initialize(Path directory) {
        runs = directory;
    }

    @Override
    public Node.Driver fingerprint() {
        return Files.isExecutable(ShellRun.SETSID)
                ? new Node.Driver(true, true, "Healthy", Map.of("driver.shell.version", "1"))
                : new Node.Driver(false, false, "It needs " + ShellRun.SETSID, Map.of());
    }

    @Override
    public RunningTask start(TaskLaunchRequest launch) throws TaskStartException {
        try {
            return ShellRun.start(directoryOf(launch), launch);
        } catch (IOException e) {
            throw TaskStartException.recoverable(TaskStartException.DRIVER, e.toString());
        }
    }

    @Override
    public Optional<RunningTask> adopt(TaskLaunchRequest launch) {
        ShellRun run = new ShellRun(directoryOf(launch), launch);
        return run.hasLeftATrace() ? Optional.of(run) : Optional.empty();
    }

    @Override
    public void cleanUp(TaskLaunchRequest launch) {
        ShellRun.remove(directoryOf(launch));
    }

    @Override
    public boolean reap(KnownIds known) {
        try (Stream<Path> all = Files.list(runs)) {
            all.filter(run -> !known.run().test(String.valueOf(run.getFileName()))).forEach(ShellRun::remove);
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    /** Named after the run, which is all that a later agent knows of it. */
    private Path directoryOf(TaskLaunchRequest launch) {
        return runs.resolve(launch.runId());
    }
}
