package dev.steppe.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.driver.TaskDriver;
import dev.steppe.model.job.DriverSchema;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.jspecify.annotations.NullMarked;

/** Builds plug-ins against nothing but the driver interface, as their authors would. */
public final class PluginJars {
    private PluginJars() {}

    /** Builds the example with its own script, and returns the directory. */
    public static Path buildExample(Path directory) throws Exception {
        ProcessBuilder build = new ProcessBuilder("../examples/driver/build.sh", classPath(), directory.toString());
        build.environment().put("JAVA_HOME", System.getProperty("java.home"));
        Process process = build.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return directory;
    }

    /** Compiles one source file into the directory. */
    public static void compile(Path directory, String name, String source, String... options) throws Exception {
        Path file = Files.writeString(Files.createDirectories(directory).resolve(name + ".java"), source);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        String[] arguments = Stream.concat(Stream.of(options), Stream.of("-proc:none", file.toString()))
                .toArray(String[]::new);
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, errors, arguments))
                .as(errors.toString(StandardCharsets.UTF_8))
                .isZero();
    }

    /** Packs a directory's classes into a jar that names these as its drivers. */
    public static void pack(Path classes, Path jar, String... drivers) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(jar, Map.of("create", true));
                Stream<Path> files = Files.list(classes)) {
            for (Path file : files.toList()) {
                Files.copy(file, zip.getPath(file.getFileName().toString()));
            }
            Files.write(
                    Files.createDirectories(zip.getPath("META-INF/services")).resolve(TaskDriver.class.getName()),
                    List.of(drivers));
        }
    }

    public static String classPath() throws URISyntaxException {
        List<String> entries = new ArrayList<>();
        for (Class<?> type : List.of(TaskDriver.class, DriverSchema.class, NullMarked.class)) {
            entries.add(Path.of(type.getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString());
        }
        return String.join(":", entries);
    }
}
