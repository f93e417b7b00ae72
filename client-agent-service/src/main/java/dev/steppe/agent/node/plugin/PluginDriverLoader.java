package dev.steppe.agent.node.plugin;

import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.driver.OrphanedTaskReaper;
import dev.steppe.driver.TaskDriver;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import dev.steppe.model.job.DriverSchema;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/** The drivers in {@code --plugin-dir}. A jar that cannot be used stops the agent, or its tasks would be given up. */
@Component
public final class PluginDriverLoader implements OrphanedTaskReaper {
    private static final Logger log = LoggerFactory.getLogger(PluginDriverLoader.class);

    private final Map<String, GuardedPluginDriver> byName = new TreeMap<>();
    private final List<GuardedPluginDriver> yetToReap = new CopyOnWriteArrayList<>();

    @Autowired
    PluginDriverLoader(PluginSettings settings, AgentDataDirectory dataDirectory) throws IOException {
        this(settings.pluginDir(), dataDirectory.root().resolve("plugins"));
    }

    PluginDriverLoader(@Nullable Path directory, Path states) throws IOException {
        if (directory == null) {
            return;
        }
        if (!Files.isDirectory(directory) || !Files.isReadable(directory)) {
            throw refusal(directory, "is not a directory that the agent can read");
        }
        requireProtected(directory);
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.sorted().toList()) {
                String name = String.valueOf(file.getFileName());
                if (name.toLowerCase(Locale.ROOT).endsWith(".jar") && !name.startsWith(".")) {
                    load(file, states);
                } else {
                    log.warn("--plugin-dir: {} is skipped, since a plug-in is a jar", Problems.quote(name));
                }
            }
        }
        yetToReap.addAll(byName.values());
    }

    public List<TaskDriver> drivers() {
        return List.copyOf(byName.values());
    }

    @Override
    public boolean reap(KnownIds known) throws InterruptedException {
        for (GuardedPluginDriver driver : List.copyOf(yetToReap)) {
            if (driver.reap(known)) {
                yetToReap.remove(driver);
            }
        }
        return yetToReap.isEmpty();
    }

    private void load(Path jar, Path states) {
        int before = byName.size();
        try {
            requireProtected(jar);
            new JarFile(jar.toFile()).close(); // A class loader passes over a damaged jar in silence.
            for (TaskDriver found : ServiceLoader.load(TaskDriver.class, new PluginClassLoader(jar))) {
                GuardedPluginDriver driver = new GuardedPluginDriver(found);
                add(jar, driver);
                driver.initialize(DirectoryOperations.create(
                        DirectoryOperations.create(states, DirectoryOperations.PRIVATE)
                                .resolve(driver.name()),
                        DirectoryOperations.PRIVATE));
                log.info("Driver {} is loaded from {}", driver.name(), Problems.quote(jar));
            }
        } catch (StartupException e) {
            throw e;
        } catch (IOException | RuntimeException | ServiceConfigurationError | LinkageError e) {
            throw refusal(jar, "cannot be loaded: " + e + (e.getCause() == null ? "" : ": " + e.getCause()));
        }
        if (byName.size() == before) {
            throw refusal(jar, "has no driver; name its class in META-INF/services/" + TaskDriver.class.getName());
        }
    }

    private void add(Path jar, GuardedPluginDriver driver) {
        Problems problems = new Problems();
        driver.schema().check(driver.name(), problems);
        problems.require(!DriverSchema.isBuiltIn(driver.name()), "Name", "is that of a built-in driver");
        problems.require(byName.put(driver.name(), driver) == null, "Name", "is taken; remove one of the two jars");
        if (byName.size() > DriverSchema.MAX_PER_NODE) {
            problems.error("a node can have at most " + DriverSchema.MAX_PER_NODE + " plug-ins");
        }
        if (!problems.errors().isEmpty()) {
            throw refusal(
                    jar,
                    "declares the driver " + Problems.quote(driver.name()) + " wrongly: "
                            + String.join("; ", problems.errors()));
        }
    }

    /** A plug-in runs with all of the agent's rights. */
    private static void requireProtected(Path path) throws IOException {
        if (Files.getPosixFilePermissions(path).contains(PosixFilePermission.OTHERS_WRITE)) {
            throw refusal(path, "can be changed by every user; run chmod o-w on it");
        }
    }

    private static StartupException refusal(Path path, String why) {
        return new StartupException("--plugin-dir: " + Problems.quote(path) + " " + why);
    }
}
