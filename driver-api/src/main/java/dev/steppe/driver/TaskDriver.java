package dev.steppe.driver;

import dev.steppe.model.node.Node;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * One way to run tasks. Every bean of this type is a driver of the node. A <em>run</em> is one start of a task, until
 * it exits.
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

    /** The task has its own root, in which its directories are {@code /alloc}, {@code /local} and {@code /secrets}. */
    default boolean isolatesFiles() {
        return true;
    }

    /** The task lives in an image: it brings its own {@code PATH}, and it can be given a network of its own. */
    default boolean usesImages() {
        return false;
    }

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
