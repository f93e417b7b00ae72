package dev.steppe.agent.process;

import dev.steppe.agent.driver.Launch;
import dev.steppe.agent.driver.TaskFailure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A driver whose tasks run in a {@link Sandbox}. */
abstract class SandboxedDriver extends ProcessDriver {
    private final Sandbox sandbox;

    SandboxedDriver(Launcher launcher, Sandbox sandbox) {
        super(launcher);
        this.sandbox = sandbox;
    }

    /** The task's command, as it is to be run inside. */
    abstract List<String> command(Launch launch) throws IOException;

    /** Paths of the host that the command needs beyond the usual. */
    List<Path> alsoShown() {
        return List.of();
    }

    @Override
    Optional<String> obstacle() {
        return sandbox.obstacle();
    }

    @Override
    final Invocation invocation(Launch launch) throws IOException, TaskFailure {
        return sandbox.create(launch, command(launch), alsoShown());
    }

    @Override
    final Invocation beside(Launch launch, ProcessHandle main, List<String> command) throws IOException {
        try {
            return sandbox.join(launch, main, command);
        } catch (TaskFailure e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
