package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.LauncherScriptCommandLine;
import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.launch.TaskProcessLauncher;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.job.DriverSchema;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A driver whose tasks run in a {@link BubblewrapSandbox}. */
abstract class AbstractSandboxedProcessDriver extends AbstractProcessDriver {
    private final BubblewrapSandbox sandbox;

    AbstractSandboxedProcessDriver(TaskProcessLauncher launcher, BubblewrapSandbox sandbox) {
        super(launcher);
        this.sandbox = sandbox;
    }

    /** The task's command, as it is to be run inside. */
    abstract List<String> command(ProcessLaunchSpec spec) throws IOException;

    /** Host paths that the command needs in addition to {@code --exec-paths}. */
    List<Path> extraHostPaths() {
        return List.of();
    }

    @Override
    public final Optional<String> hostAddress(TaskLaunchRequest launch) {
        return Optional.of("127.0.0.1");
    }

    @Override
    public DriverSchema.Isolation isolation() {
        return DriverSchema.Isolation.FILES;
    }

    @Override
    Optional<String> unavailableReason() {
        return sandbox.unavailableReason();
    }

    @Override
    final LauncherScriptCommandLine prepareLaunch(ProcessLaunchSpec spec) throws IOException, TaskStartException {
        return sandbox.create(spec, command(spec), extraHostPaths());
    }

    @Override
    final LauncherScriptCommandLine prepareExec(ProcessLaunchSpec spec, List<String> command) throws IOException {
        try {
            return sandbox.join(spec, command);
        } catch (TaskStartException e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
