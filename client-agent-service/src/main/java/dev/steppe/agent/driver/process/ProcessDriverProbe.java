package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.launch.TaskProcessLauncher;
import dev.steppe.agent.driver.process.launch.TaskSupervisorControlDirectory;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Durations;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.LogConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether a driver works by giving it a short task. Only trying tells: a container or a security module may
 * forbid any step, even to root.
 */
final class ProcessDriverProbe {
    private static final Logger log = LoggerFactory.getLogger(ProcessDriverProbe.class);
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final Grant.TaskShare SHARE = new Grant.TaskShare(1000, 256, 0, List.of());
    private static final long MIN_FREE_BYTES = 1024 * 1024;

    private final AbstractProcessDriver driver;
    private final TaskProcessLauncher launcher;
    private volatile boolean passed;

    ProcessDriverProbe(AbstractProcessDriver driver, TaskProcessLauncher launcher) {
        this.driver = driver;
        this.launcher = launcher;
    }

    /** A probe that has passed is not run again until this is called, as it is after a failed start. */
    void requestProbe() {
        passed = false;
    }

    /** Why tasks fail here, if they do. A full disk says nothing about the driver, so the probe waits for room. */
    synchronized Optional<String> failure() {
        if (passed || launcher.usableSpace() < MIN_FREE_BYTES) {
            return Optional.empty();
        }
        TaskSupervisorControlDirectory run = launcher.directoryOf("probe-" + UUID.randomUUID());
        try {
            Optional<String> failure = runTestTask(run);
            passed = failure.isEmpty();
            return failure;
        } catch (IOException | TaskStartException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return Optional.of("it was interrupted");
        } finally {
            remove(run);
        }
    }

    private Optional<String> runTestTask(TaskSupervisorControlDirectory run)
            throws IOException, TaskStartException, InterruptedException {
        AllocationDirectory files =
                new AllocationDirectory(Files.createDirectory(run.path()).resolve("files"));
        files.create(List.of("probe"));
        TaskDirectory directory = files.task("probe");
        ProcessLaunchSpec spec = new ProcessLaunchSpec(
                String.valueOf(run.path().getFileName()),
                "",
                driver.probeConfig(),
                Map.of(),
                directory,
                new LogConfig(1, 1, false),
                SHARE,
                List.of(),
                List.of(),
                null,
                null);
        Process supervisor = launcher.startSupervised(spec, driver.prepareLaunch(spec));
        try {
            if (!supervisor.waitFor(TIMEOUT)) {
                return Optional.of("it did not end in " + Durations.format(TIMEOUT));
            }
        } finally {
            supervisor.destroyForcibly();
        }
        TaskExitResult exit = run.exit().orElse(TaskExitResult.of(-1));
        String output = ProcFilesystemReader.read(directory.stderr().file(0))
                + ProcFilesystemReader.read(directory.stdout().file(0));
        return exit.code() == 0
                ? Optional.empty()
                : Optional.of("exit code " + exit.code() + ": "
                        + output.strip().lines().findFirst().orElse(""));
    }

    private static void remove(TaskSupervisorControlDirectory run) {
        try {
            run.remove();
        } catch (IOException e) {
            log.warn("Cannot remove {}: {}", run.path(), e.toString());
        }
    }
}
