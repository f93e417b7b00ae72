package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.ProcessLaunchSpec;
import dev.steppe.agent.driver.process.launch.TaskProcessLauncher;
import dev.steppe.agent.driver.process.linux.HostProgramRunner;
import dev.steppe.agent.driver.process.linux.ProcFilesystemReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Runs a jar or a class in a sandbox, on the {@code java} of the agent's path. */
@Component
final class JavaDriver extends AbstractSandboxedProcessDriver {
    private final Optional<Path> home = HostProgramRunner.onPath("java").flatMap(JavaDriver::homeOf);

    JavaDriver(TaskProcessLauncher launcher, BubblewrapSandbox sandbox) {
        super(launcher, sandbox);
    }

    @Override
    public String name() {
        return "java";
    }

    @Override
    Optional<String> unavailableReason() {
        return home.isEmpty() ? Optional.of("no Java runtime is on the agent's PATH") : super.unavailableReason();
    }

    /** Read from the runtime's {@code release} file. */
    @Override
    Map<String, String> attributes() {
        String release = ProcFilesystemReader.read(home.orElseThrow().resolve("release"));
        String version = valueIn(release, "JAVA_VERSION");
        return Map.of(
                "driver.java.version",
                version,
                "driver.java.runtime",
                (valueIn(release, "IMPLEMENTOR") + " " + version).strip());
    }

    @Override
    Map<String, Object> probeConfig() {
        return Map.of("jvm_options", List.of("-Xint", "-XX:+UseSerialGC", "-version"));
    }

    @Override
    List<String> command(ProcessLaunchSpec spec) {
        List<String> arguments =
                new ArrayList<>(List.of(home.orElseThrow().resolve("bin/java").toString()));
        arguments.addAll(spec.texts("jvm_options"));
        addIfSet(arguments, "-cp", spec.text("class_path"));
        addIfSet(arguments, "-jar", jarPath(spec));
        if (!spec.text("class").isEmpty()) {
            arguments.add(spec.text("class"));
        }
        arguments.addAll(spec.texts("args"));
        return arguments;
    }

    @Override
    List<Path> extraHostPaths() {
        return home.stream().toList();
    }

    /** A jar in the task's directory is found whatever the {@code work_dir}, as a command is. */
    private static String jarPath(ProcessLaunchSpec spec) {
        String jar = spec.text("jar_path");
        boolean moved = !spec.text("work_dir").isEmpty() && !jar.startsWith("/");
        return moved && Files.isRegularFile(spec.directory().root().resolve(jar)) ? "/" + jar : jar;
    }

    private static void addIfSet(List<String> arguments, String option, String value) {
        if (!value.isEmpty()) {
            arguments.addAll(List.of(option, value));
        }
    }

    private static String valueIn(String release, String key) {
        return release.lines()
                .filter(line -> line.startsWith(key + "="))
                .map(line -> line.substring(key.length() + 1).replace("\"", ""))
                .findFirst()
                .orElse("");
    }

    /** Java 8 keeps its runtime one level further down. */
    private static Optional<Path> homeOf(Path java) {
        try {
            return Stream.iterate(java.toRealPath(), Objects::nonNull, Path::getParent)
                    .filter(directory ->
                            Files.exists(directory.resolve("release")) && Files.exists(directory.resolve("bin/java")))
                    .findFirst();
        } catch (IOException _) {
            return Optional.empty();
        }
    }
}
