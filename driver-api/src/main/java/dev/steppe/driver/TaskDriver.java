package dev.steppe.driver;

import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * One way to run tasks. A plug-in is a jar in the agent's {@code --plugin-dir} that names its driver to {@link
 * java.util.ServiceLoader}. A <em>run</em> is one start of a task, until it exits. Any thread may call a driver.
 *
 * <p>The agent records a run's {@link TaskLaunchRequest#runId} before it calls {@link #start}, so a driver keeps no state of its
 * own: it names what it makes after the run, and finds it again by that name.
 */
public interface TaskDriver {
    String name();

    /**
     * Whether the driver works here, asked at start-up and then every half minute. Its attributes become the node's as
     * they are, so they are named {@code driver.NAME.version} and the like.
     */
    Node.Driver fingerprint();

    /** What a task cannot reach. With {@code NONE}, running a command in it takes the right to run one on the node. */
    DriverSchema.Isolation isolation();

    /**
     * The keys of a task's {@code config}. The node publishes them, and a job with any other key is refused. A built-in
     * driver's are in shared-model instead, so that its jobs are valid while no node has it.
     */
    default List<DriverSchema.Key> configKeys() {
        return List.of();
    }

    /** The parts of a launch that a plug-in honours. A job that needs another is refused. */
    default List<DriverSchema.Feature> features() {
        return List.of();
    }

    /** Called first on a plug-in, with a directory of its own that outlasts the agent. A failure stops the agent. */
    default void initialize(Path directory) throws IOException {}

    /** The signal that asks a task to end, unless its job names another. */
    default String killSignal() {
        return "SIGINT";
    }

    /**
     * The IPv4 address at which the task will reach this machine: its bridge's gateway, or {@code 127.0.0.1} on the host's
     * network. The agent offers its {@link TaskLaunchRequest#resolver} there. Empty if the driver cannot give the task a
     * resolver. It is not asked for a task that joins a {@link TaskLaunchRequest#networkNamespace}.
     */
    default Optional<String> hostAddress(TaskLaunchRequest launch) {
        return Optional.empty();
    }

    /** Slow work before a start, such as a pull. The thread is interrupted if the task is stopped meanwhile. */
    default void prepare(TaskLaunchRequest launch, Consumer<String> progress)
            throws TaskStartException, InterruptedException {}

    /** Starts a run. This is never interrupted, and only a few are in progress at once, so it must be quick. */
    RunningTask start(TaskLaunchRequest launch) throws TaskStartException;

    /**
     * Finds a run of an earlier agent process, whether it is still going or has exited. Nothing is prepared for the launch.
     *
     * @return empty if the run never started, or has left no trace
     * @throws TaskStartException if the driver cannot tell; it is asked again while the failure is recoverable
     */
    Optional<RunningTask> adopt(TaskLaunchRequest launch) throws TaskStartException;

    /** Removes all that a run has left, after its exit is recorded or its start has failed. May be repeated. */
    void cleanUp(TaskLaunchRequest launch);
}
