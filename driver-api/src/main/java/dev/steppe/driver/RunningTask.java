package dev.steppe.driver;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A run that a driver started or adopted. Any thread may call it. */
public interface RunningTask {
    /** Blocks until the task and all that it started have ended, and its output is in its log files. */
    TaskExitResult await() throws InterruptedException;

    /** Sends a signal, named like {@code SIGHUP}, to the main process. Does nothing once the task has ended. */
    void signal(String signal) throws IOException;

    /** Ends the task and all that it started, without asking. */
    void kill() throws IOException;

    TaskUsageSample usage() throws IOException;

    /** What each of the run's processes uses, by its ID. Empty if the driver cannot see them. */
    default Map<Long, TaskUsageSample> usageByProcess() {
        return Map.of();
    }

    /** Runs a command where the task runs, with its environment and as its user. */
    ExecSession exec(List<String> command, boolean terminal) throws IOException;

    /** The task's own IP address, if it has one. */
    default Optional<String> address() {
        return Optional.empty();
    }

    /** Called when the agent exits. Releases connections and threads, and leaves the task running. */
    default void detach() {}
}
