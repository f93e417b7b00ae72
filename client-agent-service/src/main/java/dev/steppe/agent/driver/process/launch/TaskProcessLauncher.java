package dev.steppe.agent.driver.process.launch;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.driver.process.linux.CgroupManager;
import dev.steppe.agent.driver.process.linux.HostProgramRunner;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.RotatingLogFiles;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.job.LogConfig;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** The Java side of {@code launcher.pl}, which starts every process of a task. That file describes the protocol. */
@Component
public final class TaskProcessLauncher {
    private static final Logger log = LoggerFactory.getLogger(TaskProcessLauncher.class);
    private static final String SCRIPT = "launcher.pl";
    private static final Pattern ANSWER = Pattern.compile("(?ms)^(?<outcome>started|refused|failed) ?(?<reason>.*)");

    /** The numbers of the Linux system calls that Perl has no name for. */
    private record SystemCalls(int prctl, int setns) {}

    private static final SystemCalls SYSTEM_CALLS =
            switch (System.getProperty("os.name").equals("Linux") ? System.getProperty("os.arch") : "") {
                case "amd64" -> new SystemCalls(157, 308);
                case "aarch64", "riscv64" -> new SystemCalls(167, 268);
                case "ppc64le" -> new SystemCalls(171, 350);
                case "s390x" -> new SystemCalls(172, 339);
                case "arm" -> new SystemCalls(172, 375);
                case "i386" -> new SystemCalls(172, 346);
                default -> new SystemCalls(0, 0);
            };

    private final AgentStore store;
    private final Path runs;
    private final Path script;
    private final Optional<Path> perl = HostProgramRunner.find("perl");
    private boolean installed;

    TaskProcessLauncher(AgentDataDirectory directory, AgentStore store) {
        this.store = store;
        this.runs = directory.runs();
        this.script = runs.resolve(SCRIPT);
        try {
            install();
        } catch (IOException e) {
            // Adopting and stopping need no script, so a full disk must not keep the agent from starting.
            log.warn("Cannot write {} yet: {}", script, e.toString());
        }
    }

    private synchronized void install() throws IOException {
        if (installed) {
            return;
        }
        try (InputStream resource = requireNonNull(TaskProcessLauncher.class.getResourceAsStream(SCRIPT))) {
            String text = new String(resource.readAllBytes(), StandardCharsets.UTF_8);
            if (!text.equals(ProcFilesystemReader.read(script))) {
                Path draft = Files.writeString(runs.resolve(SCRIPT + ".new"), text);
                Files.setAttribute(draft, "unix:mode", 0644);
                Files.move(draft, script, StandardCopyOption.ATOMIC_MOVE);
            }
        }
        installed = true;
    }

    public static boolean canEnterNamespaces() {
        return SYSTEM_CALLS.setns() != 0;
    }

    /** Why no process can be launched here, if that is so. */
    public Optional<String> unavailableReason() {
        return perl.isPresent()
                ? Optional.empty()
                : Optional.of("perl is not installed; install the perl-base package");
    }

    public String perl() {
        return perl.map(Path::toString).orElse("perl");
    }

    public Path script() {
        return script;
    }

    public long usableSpace() {
        return runs.toFile().getUsableSpace();
    }

    public TaskSupervisorControlDirectory directoryOf(String runId) {
        return new TaskSupervisorControlDirectory(runs.resolve(runId));
    }

    public TaskSupervisorControlDirectory directoryOf(TaskLaunchRequest launch) {
        return directoryOf(launch.runId());
    }

    /**
     * Starts the task under a supervisor of its own, and returns the supervisor once the task's command has begun.
     *
     * @throws TaskStartException if the task can never start, as when its command or its user is missing
     * @throws IOException if the node failed, as for lack of memory or disk, which may pass
     */
    public Process startSupervised(ProcessLaunchSpec spec, LauncherScriptCommandLine commandLine)
            throws IOException, TaskStartException {
        install();
        ProcessBuilder builder = builder(
                commandLine, "supervise", directoryOf(spec.runId()).path().toString());
        builder.command().addAll(0, spec.networkPrefix());
        addLogs(builder.environment(), spec);
        set(builder.environment(), "FIRST_RELEASE_MAY_ADOPT", store.featureVersion() < 2 ? 1 : 0);
        CgroupManager.oomCounter(commandLine.cgroups())
                .ifPresent(file -> set(builder.environment(), "OOM_COUNTER", file));
        Process supervisor = builder.redirectErrorStream(true).start();
        supervisor.getOutputStream().close();
        try (InputStream output = supervisor.getInputStream()) {
            String printed = new String(output.readAllBytes(), StandardCharsets.UTF_8).strip();
            Matcher answer = ANSWER.matcher(printed);
            return switch (answer.find() ? answer.group("outcome") : "") {
                case "started" -> supervisor;
                case "refused" -> throw TaskStartException.fatal(TaskStartException.DRIVER, answer.group("reason"));
                case "failed" -> throw new IOException(answer.group("reason"));
                default -> throw new IOException("its supervisor ended without an answer: " + printed);
            };
        }
    }

    /** A process that runs the command directly, with no supervisor. */
    public ProcessBuilder unsupervisedProcess(ProcessLaunchSpec spec, LauncherScriptCommandLine commandLine) {
        ProcessBuilder builder = builder(commandLine, "run");
        builder.command().addAll(0, spec.networkPrefix());
        return builder;
    }

    private ProcessBuilder builder(LauncherScriptCommandLine commandLine, String... mode) {
        List<String> command = new ArrayList<>(List.of(perl(), script.toString()));
        command.addAll(List.of(mode));
        command.addAll(commandLine.wrapper());
        ProcessBuilder builder = new ProcessBuilder(command);
        Map<String, String> launcherEnv = builder.environment();
        launcherEnv.clear();
        set(launcherEnv, "DIR", commandLine.directory());
        set(launcherEnv, "USER", commandLine.user());
        set(launcherEnv, "PRCTL", SYSTEM_CALLS.prctl());
        set(launcherEnv, "SETNS", SYSTEM_CALLS.setns());
        setEach(launcherEnv, "SANDBOX", commandLine.sandbox());
        setEach(launcherEnv, "ARG", commandLine.command());
        setEach(
                launcherEnv,
                "CGROUP",
                commandLine.cgroups().stream().map(CgroupManager::procsFile).toList());
        setEach(
                launcherEnv,
                "ENV",
                commandLine.variables().entrySet().stream()
                        .map(variable -> variable.getKey() + "=" + variable.getValue())
                        .toList());
        return builder;
    }

    private static void addLogs(Map<String, String> launcherEnv, ProcessLaunchSpec spec) throws IOException {
        LogConfig config = spec.logConfig();
        TaskDirectory directory = spec.directory();
        set(launcherEnv, "LOGS", directory.allocation().logs());
        set(launcherEnv, "LOG_FILES", config.maxFiles());
        set(launcherEnv, "LOG_BYTES", config.disabled() ? 0 : RotatingLogFiles.bytesPerFile(config));
        for (var stream : Map.of("STDOUT", directory.stdout(), "STDERR", directory.stderr())
                .entrySet()) {
            set(launcherEnv, stream.getKey(), stream.getValue().stem());
            set(launcherEnv, stream.getKey() + "_NUMBER", stream.getValue().newest());
        }
    }

    private static void setEach(Map<String, String> launcherEnv, String name, List<?> values) {
        for (int index = 0; index < values.size(); index++) {
            set(launcherEnv, name + "_" + index, values.get(index));
        }
    }

    private static void set(Map<String, String> launcherEnv, String name, Object value) {
        StringBuilder encoded = new StringBuilder();
        for (byte unit : value.toString().getBytes(StandardCharsets.UTF_8)) {
            if (unit > 0 && unit != '%') {
                encoded.append((char) unit);
            } else {
                HexFormat.of().withUpperCase().toHexDigits(encoded.append('%'), unit);
            }
        }
        launcherEnv.put("STEPPE_" + name, encoded.toString());
    }
}
