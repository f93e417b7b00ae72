package dev.steppe.agent.node.plugin;

import dev.steppe.agent.spi.driver.BlockingCallTimeout;
import dev.steppe.driver.OrphanedTaskReaper;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.plugin.PluginDriverRules;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Holds a plug-in to its schema, and makes its faults those of one task or of its own health, never the agent's. */
final class GuardedPluginDriver implements TaskDriver, OrphanedTaskReaper {
    private static final Duration FINGERPRINT_TIMEOUT = Duration.ofSeconds(20);
    private static final int MAX_ATTRIBUTES = 64;
    private static final int MAX_TEXT = 1024;

    private final TaskDriver plugin;
    private final OrphanedTaskReaper reaper;
    private final String name;
    private final String killSignal;
    private final DriverSchema schema;

    GuardedPluginDriver(TaskDriver found) {
        this.plugin = isolate(TaskDriver.class, found);
        this.reaper = found instanceof OrphanedTaskReaper own ? isolate(OrphanedTaskReaper.class, own) : _ -> true;
        this.name = plugin.name();
        this.killSignal = plugin.killSignal();
        this.schema =
                new DriverSchema(plugin.isolation(), List.copyOf(plugin.features()), List.copyOf(plugin.configKeys()));
    }

    DriverSchema schema() {
        return schema;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public DriverSchema.Isolation isolation() {
        return schema.isolation();
    }

    @Override
    public String killSignal() {
        return killSignal;
    }

    @Override
    public void initialize(Path directory) throws IOException {
        plugin.initialize(directory);
    }

    @Override
    public Node.Driver fingerprint() {
        try {
            Node.Driver found = BlockingCallTimeout.run(FINGERPRINT_TIMEOUT, plugin::fingerprint);
            Map<String, String> attributes = new TreeMap<>(Map.copyOf(found.attributes()));
            String prefix = "driver." + name + ".";
            if (attributes.size() > MAX_ATTRIBUTES
                    || !attributes.entrySet().stream()
                            .allMatch(it -> it.getKey().startsWith(prefix)
                                    && it.getKey().length() + it.getValue().length() <= MAX_TEXT)) {
                return unhealthy("it may report %d attributes of %d characters, each named %sNAME"
                        .formatted(MAX_ATTRIBUTES, MAX_TEXT, prefix));
            }
            return new Node.Driver(
                    found.detected(), found.healthy(), cut(found.healthDescription()), attributes, schema);
        } catch (IOException | RuntimeException e) {
            return unhealthy(e.toString());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return unhealthy("it was interrupted");
        }
    }

    @Override
    public Optional<String> hostAddress(TaskLaunchRequest launch) {
        return plugin.hostAddress(launch);
    }

    /** The schedulers checked the task too, but perhaps against another version of the plug-in. */
    @Override
    public void prepare(TaskLaunchRequest launch, Consumer<String> progress)
            throws TaskStartException, InterruptedException {
        List<String> errors = PluginDriverRules.errors(
                schema, launch.allocation().group(), launch.task().withConfig(launch.config()));
        if (!errors.isEmpty()) {
            throw TaskStartException.fatal(TaskStartException.DRIVER, String.join("; ", errors));
        }
        try {
            plugin.prepare(launch, progress);
        } catch (RuntimeException e) {
            throw failure(e);
        }
    }

    @Override
    public RunningTask start(TaskLaunchRequest launch) throws TaskStartException {
        return isolate(RunningTask.class, plugin.start(launch));
    }

    @Override
    public Optional<RunningTask> adopt(TaskLaunchRequest launch) throws TaskStartException {
        try {
            return plugin.adopt(launch).map(run -> isolate(RunningTask.class, run));
        } catch (RuntimeException e) {
            throw failure(e);
        }
    }

    @Override
    public void cleanUp(TaskLaunchRequest launch) {
        plugin.cleanUp(launch);
    }

    @Override
    public boolean reap(KnownIds known) throws InterruptedException {
        return reaper.reap(known);
    }

    private Node.Driver unhealthy(String why) {
        return new Node.Driver(true, false, cut("The plug-in's fingerprint failed: " + why), Map.of(), schema);
    }

    private static String cut(String text) {
        return text.substring(0, Math.min(text.length(), MAX_TEXT));
    }

    private static TaskStartException failure(RuntimeException cause) {
        return TaskStartException.recoverable(TaskStartException.DRIVER, cause.toString());
    }

    /**
     * Calls the target with its own context class loader, where libraries look for their parts. A class that its jar
     * lacks, which would end the calling thread, becomes an ordinary exception.
     */
    private static <T> T isolate(Class<T> type, T target) {
        ClassLoader own = target.getClass().getClassLoader();
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (_, method, arguments) -> {
                    Thread thread = Thread.currentThread();
                    ClassLoader before = thread.getContextClassLoader();
                    thread.setContextClassLoader(own);
                    try {
                        return method.invoke(target, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause() instanceof Exception failure
                                ? failure
                                : new IllegalStateException(e.getCause());
                    } finally {
                        thread.setContextClassLoader(before);
                    }
                }));
    }
}
