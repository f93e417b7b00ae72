package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.LauncherScriptCommandLine;
import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.launch.TaskProcessLauncher;
import dev.steppe.agent.driver.process.launch.TaskSupervisorControlDirectory;
import dev.steppe.agent.driver.process.linux.CgroupUsageReader;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.driver.ExecSession;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskUsageSample;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A running task whose process is the child of a supervisor. */
final class SupervisedProcessTask implements RunningTask {
    /** Only a parent is told when a process ends, and an adopted supervisor is not this JVM's child. */
    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

    private final AbstractProcessDriver driver;
    private final TaskProcessLauncher launcher;
    private final TaskLaunchRequest launch;
    private final TaskSupervisorControlDirectory runDirectory;
    private final @Nullable Process supervisorProcess;
    private final Set<ExecSession> sessions = ConcurrentHashMap.newKeySet();

    SupervisedProcessTask(
            AbstractProcessDriver driver,
            TaskProcessLauncher launcher,
            TaskLaunchRequest launch,
            @Nullable Process supervisorProcess) {
        this.driver = driver;
        this.launcher = launcher;
        this.launch = launch;
        this.runDirectory = launcher.directoryOf(launch);
        this.supervisorProcess = supervisorProcess;
    }

    @Override
    public TaskExitResult await() throws InterruptedException {
        if (supervisorProcess != null) {
            supervisorProcess.waitFor();
        }
        while (runDirectory.supervisor().isPresent() && runDirectory.exit().isEmpty()) {
            Thread.sleep(POLL_INTERVAL);
        }
        detach();
        Optional<TaskExitResult> exit = runDirectory.exit();
        if (exit.isEmpty()) {
            ProcFilesystemReader.killOrphanedProcesses(launch);
            return TaskExitResult.unknown("the task's supervisor was killed");
        }
        return exit.get();
    }

    @Override
    public void signal(String signal) throws IOException {
        runDirectory.signal(signal);
    }

    @Override
    public void kill() throws IOException {
        runDirectory.signal("SIGKILL");
    }

    @Override
    public TaskUsageSample usage() {
        return CgroupUsageReader.of(
                runDirectory.cgroups(),
                () -> usageByProcess().values().stream().reduce(TaskUsageSample.NONE, TaskUsageSample::plus));
    }

    @Override
    public Map<Long, TaskUsageSample> usageByProcess() {
        return runDirectory.supervisor().stream()
                .flatMap(ProcessHandle::descendants)
                .collect(Collectors.toMap(ProcessHandle::pid, ProcFilesystemReader::usage));
    }

    @Override
    public ExecSession exec(List<String> command, boolean terminal) throws IOException {
        if (runDirectory.supervisor().isEmpty()) {
            throw new IOException("the task is not running");
        }
        ProcessLaunchSpec spec = ProcessLaunchSpec.of(launch);
        LauncherScriptCommandLine commandLine = driver.prepareExec(spec, command);
        if (terminal) {
            Map<String, String> variables = new HashMap<>(commandLine.variables());
            variables.putIfAbsent("TERM", "xterm");
            commandLine = commandLine.withVariables(variables);
        }
        ExecSession session =
                ProcessExecSession.start(launcher.unsupervisedProcess(spec, commandLine), terminal, sessions::remove);
        sessions.add(session);
        return session;
    }

    @Override
    public void detach() {
        sessions.forEach(ExecSession::close);
    }
}
