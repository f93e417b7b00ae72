package dev.steppe.agent.process;

import dev.steppe.agent.driver.Launch;
import dev.steppe.agent.store.AgentDirectory;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Runs a command on the host, with no isolation and no limits. */
final class RawExecDriver extends ProcessDriver {
    static final String NAME = "raw_exec";

    private final boolean enabled;
    private final AgentDirectory dataDirectory;

    RawExecDriver(Launcher launcher, ProcessSettings settings, AgentDirectory dataDirectory) {
        super(launcher);
        this.enabled = settings.rawExec();
        this.dataDirectory = dataDirectory;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public boolean isolatesFiles() {
        return false;
    }

    @Override
    Optional<String> obstacle() {
        return enabled ? Optional.empty() : Optional.of("disabled; start the agent with --raw-exec to offer it");
    }

    @Override
    Invocation invocation(Launch launch) throws IOException {
        if (!launch.task().user().isEmpty()) {
            dataDirectory.admitOtherUsers();
        }
        return onHost(launch, commandLine(launch, launch.directory().root()));
    }

    @Override
    Invocation beside(Launch launch, ProcessHandle main, List<String> command) {
        return onHost(launch, command);
    }

    private static Invocation onHost(Launch launch, List<String> command) {
        String directory = launch.directory().root().toString();
        return new Invocation(
                command,
                launch.environment().variables(),
                directory,
                launch.task().user(),
                List.of(),
                List.of(),
                0);
    }
}
