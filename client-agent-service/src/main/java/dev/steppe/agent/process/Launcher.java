package dev.steppe.agent.process;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.driver.Launch;
import dev.steppe.agent.driver.TaskFailure;
import dev.steppe.agent.store.AgentDirectory;
import dev.steppe.agent.workspace.LogFiles;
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
import org.springframework.context.annotation.DependsOn;
import org.springframework.stereotype.Component;

/** The Java side of {@code launcher.pl}, which starts every process of a task. That file describes the protocol. */
@Component
@DependsOn("agentStore")
final class Launcher {
    private static final String SCRIPT = "launcher.pl";

    /** The number of Linux's prctl call, by architecture. */
    private static final Map<String, Integer> PRCTL =
            Map.of("amd64", 157, "aarch64", 167, "riscv64", 167, "ppc64le", 171, "s390x", 172, "arm", 172, "i386", 172);

    private final Path runs;
    private final Path script;
    private final Optional<Path> perl = Programs.find("perl");

    Launcher(AgentDirectory directory) throws IOException {
        this.runs = directory.runs();
        this.script = runs.resolve(SCRIPT);
        Path draft = runs.resolve(SCRIPT + ".new");
        try (InputStream text = requireNonNull(Launcher.class.getResourceAsStream(SCRIPT))) {
            Files.copy(text, draft, StandardCopyOption.REPLACE_EXISTING);
        }
        Files.setAttribute(draft, "unix:mode", 0644);
        Files.move(draft, script, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Why no process can be launched here, if that is so. */
    Optional<String> obstacle() {
        return perl.isPresent()
                ? Optional.empty()
                : Optional.of("perl is not installed; install the perl-base package");
    }

    String perl() {
        return perl.map(Path::toString).orElse("perl");
    }

    Path script() {
        return script;
    }

    RunDirectory directoryOf(Launch launch) {
        return new RunDirectory(runs.resolve(launch.runId()));
    }

    /** Starts the task under a supervisor of its own, and returns the supervisor once the task's command has begun. */
    Process supervise(Launch launch, Invocation invocation) throws IOException, TaskFailure {
        RunDirectory run = directoryOf(launch);

        ProcessBuilder builder = builder(invocation, "supervise", run.path().toString());
        addLogs(builder.environment(), launch);
        Process supervisor = builder.redirectErrorStream(true).start();
        supervisor.getOutputStream().close();
        try (InputStream answer = supervisor.getInputStream()) {
            String said = new String(answer.readAllBytes(), StandardCharsets.UTF_8).strip();
            if (!said.endsWith("started")) {
                // A missing command or user will be missing the next time too; a lack of memory or disk may pass.
                boolean lasting = said.startsWith("cannot run") || said.contains("user");
                throw lasting
                        ? TaskFailure.fatal(TaskFailure.DRIVER, said)
                        : TaskFailure.recoverable(TaskFailure.DRIVER, said);
            }
        }
        return supervisor;
    }

    /** A process that becomes the command, unsupervised. */
    ProcessBuilder direct(Invocation invocation) {
        return builder(invocation, "run");
    }

    private ProcessBuilder builder(Invocation invocation, String... mode) {
        List<String> command = new ArrayList<>(List.of(perl(), script.toString()));
        command.addAll(List.of(mode));
        command.addAll(invocation.wrapper());
        ProcessBuilder builder = new ProcessBuilder(command);
        Map<String, String> settings = builder.environment();
        settings.clear();
        set(settings, "DIR", invocation.directory());
        set(settings, "USER", invocation.user());
        set(settings, "WRAPPER_DEPTH", invocation.wrapperDepth());
        boolean linux = System.getProperty("os.name").equals("Linux");
        set(settings, "PRCTL", linux ? PRCTL.getOrDefault(System.getProperty("os.arch"), 0) : 0);
        setEach(settings, "ARG", invocation.command());
        setEach(settings, "CGROUP", invocation.cgroups());
        setEach(
                settings,
                "ENV",
                invocation.variables().entrySet().stream()
                        .map(it -> it.getKey() + "=" + it.getValue())
                        .toList());
        return builder;
    }

    private static void addLogs(Map<String, String> settings, Launch launch) throws IOException {
        LogConfig config = launch.task().logConfig();
        set(settings, "LOGS", launch.directory().allocation().logs());
        set(settings, "LOG_FILES", config.maxFiles());
        set(settings, "LOG_BYTES", config.disabled() ? 0 : LogFiles.bytesPerFile(config));
        for (var stream : Map.of(
                        "STDOUT",
                        launch.directory().stdout(),
                        "STDERR",
                        launch.directory().stderr())
                .entrySet()) {
            set(settings, stream.getKey(), stream.getValue().stem());
            set(settings, stream.getKey() + "_NUMBER", stream.getValue().newest());
        }
    }

    private static void setEach(Map<String, String> settings, String name, List<?> values) {
        for (int index = 0; index < values.size(); index++) {
            set(settings, name + "_" + index, values.get(index));
        }
    }

    private static void set(Map<String, String> settings, String name, Object value) {
        StringBuilder encoded = new StringBuilder();
        for (byte unit : value.toString().getBytes(StandardCharsets.UTF_8)) {
            if (unit > 0 && unit != '%') {
                encoded.append((char) unit);
            } else {
                HexFormat.of().withUpperCase().toHexDigits(encoded.append('%'), unit);
            }
        }
        settings.put("STEPPE_" + name, encoded.toString());
    }
}
