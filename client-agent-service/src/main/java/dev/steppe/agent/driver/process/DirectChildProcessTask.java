package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.linux.HostProgramRunner;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.driver.ExecSession;
import dev.steppe.driver.RotatingLogFiles;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskUsageSample;
import dev.steppe.model.Problems;
import dev.steppe.model.job.LogConfig;
import dev.steppe.model.job.Signals;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A running task of {@link DirectChildRawExecDriver}. Its process is the agent's own child, with no {@code launcher.pl}
 * supervisor between them, so a later agent cannot adopt it.
 */
final class DirectChildProcessTask implements RunningTask {
    private static final Logger log = LoggerFactory.getLogger(DirectChildProcessTask.class);
    private static final Duration OUTPUT_DRAIN_TIMEOUT = Duration.ofSeconds(2);

    private final TaskLaunchRequest launch;
    private final Process process;
    private final List<Thread> copiers;

    private DirectChildProcessTask(TaskLaunchRequest launch, Process process, List<Thread> copiers) {
        this.launch = launch;
        this.process = process;
        this.copiers = copiers;
    }

    static ProcessBuilder builder(TaskLaunchRequest launch, List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(command))
                .directory(ProcessLaunchSpec.of(launch)
                        .workDir(launch.directory().root())
                        .toFile());
        builder.command().addAll(0, ProcessLaunchSpec.of(launch).networkPrefix());
        builder.environment().clear();
        builder.environment().put("HOME", System.getProperty("user.home"));
        builder.environment().putAll(launch.environment().variables());
        return builder;
    }

    static DirectChildProcessTask start(TaskLaunchRequest launch, ProcessBuilder builder) throws IOException {
        Process process = builder.redirectInput(Path.of("/dev/null").toFile()).start();
        LogConfig config = launch.task().logConfig();
        return new DirectChildProcessTask(
                launch,
                process,
                List.of(
                        copy(process.getInputStream(), launch.directory().stdout(), config),
                        copy(process.getErrorStream(), launch.directory().stderr(), config)));
    }

    @Override
    public TaskExitResult await() throws InterruptedException {
        int code = process.waitFor();
        ProcFilesystemReader.killOrphanedProcesses(launch);
        for (Thread copier : copiers) {
            copier.join(OUTPUT_DRAIN_TIMEOUT);
        }
        return TaskExitResult.of(code);
    }

    @Override
    public void signal(String signal) throws IOException {
        if (process.isAlive()) {
            String name = Signals.killArgument(signal);
            HostProgramRunner.output(
                    new ProcessBuilder("/bin/sh", "-c", "kill -s \"$0\" \"$1\"", name, String.valueOf(process.pid())));
        }
    }

    @Override
    public void kill() {
        ProcFilesystemReader.tree(process.toHandle()).forEach(ProcessHandle::destroyForcibly);
    }

    @Override
    public TaskUsageSample usage() {
        return usageByProcess().values().stream().reduce(TaskUsageSample.NONE, TaskUsageSample::plus);
    }

    @Override
    public Map<Long, TaskUsageSample> usageByProcess() {
        return ProcFilesystemReader.tree(process.toHandle()).stream()
                .collect(Collectors.toMap(ProcessHandle::pid, ProcFilesystemReader::usage));
    }

    @Override
    public ExecSession exec(List<String> command, boolean terminal) throws IOException {
        return ProcessExecSession.start(builder(launch, command), terminal, _ -> {});
    }

    /** A platform thread, because reading a pipe would hold a virtual thread's carrier for as long as the task runs. */
    private static Thread copy(InputStream output, RotatingLogFiles files, LogConfig config) {
        return Thread.ofPlatform().daemon().name("task-output").start(() -> {
            try (output) {
                try (OutputStream writer = files.writer(config)) {
                    output.transferTo(writer);
                } catch (IOException e) {
                    log.warn("Cannot keep the log {}: {}", Problems.quote(files.stem()), e.toString());
                    output.transferTo(OutputStream.nullOutputStream());
                }
            } catch (IOException _) {
                // The task has ended.
            }
        });
    }
}
