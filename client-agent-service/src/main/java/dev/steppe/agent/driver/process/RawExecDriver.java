package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.LauncherScriptCommandLine;
import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.launch.TaskProcessLauncher;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.model.job.DriverSchema;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Runs a command on the host, with no isolation and no limits. */
final class RawExecDriver extends AbstractProcessDriver {
    static final String NAME = "raw_exec";

    private final boolean enabled;
    private final AgentDataDirectory dataDirectory;

    RawExecDriver(TaskProcessLauncher launcher, ProcessDriverSettings settings, AgentDataDirectory dataDirectory) {
        super(launcher);
        this.enabled = settings.rawExec();
        this.dataDirectory = dataDirectory;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public DriverSchema.Isolation isolation() {
        return DriverSchema.Isolation.NONE;
    }

    @Override
    Optional<String> unavailableReason() {
        return enabled ? Optional.empty() : Optional.of("disabled; start the agent with --raw-exec to offer it");
    }

    @Override
    LauncherScriptCommandLine prepareLaunch(ProcessLaunchSpec spec) throws IOException {
        if (!spec.user().isEmpty()) {
            dataDirectory.allowTraversalByOtherUsers();
        }
        return onHost(spec, commandLine(spec, spec.directory().root()));
    }

    @Override
    LauncherScriptCommandLine prepareExec(ProcessLaunchSpec spec, List<String> command) {
        return onHost(spec, command);
    }

    private static LauncherScriptCommandLine onHost(ProcessLaunchSpec spec, List<String> command) {
        String directory = spec.workDir(spec.directory().root()).toString();
        return new LauncherScriptCommandLine(
                command, spec.variables(), directory, spec.user(), List.of(), List.of(), List.of());
    }
}
