package dev.steppe.agent.spi.hook;

import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import java.util.Map;

/**
 * A feature's callbacks in the life cycle of one task. Hooks are called in the order of their factories'
 * {@code @Order}, and with no lock held. Only {@link #beforeStart} may block for long.
 */
public interface TaskHook {
    /** Before every start and restart. The thread is interrupted if the task is stopped meanwhile. */
    default void beforeStart() throws TaskStartException, InterruptedException {}

    /** After every hook's {@link #beforeStart}: adds mounts, devices, a network or a resolver for the driver. */
    default TaskLaunchRequest amendLaunch(TaskLaunchRequest launch) throws TaskStartException {
        return launch;
    }

    /** In place of {@link #beforeStart}, when a new agent process takes over a task that was running. */
    default void adopted() {}

    /** Variables to add to the task's environment, asked for whenever that is built. */
    default Map<String, String> environment() {
        return Map.of();
    }

    /** The task has been started or adopted. */
    default void afterStart() {}

    /** Once for each {@link #afterStart}: before the shutdown delay and the kill signal, or after the task's own exit. */
    default void beforeStop() {}

    /** The allocation was updated in place. May come at any time, on another thread. */
    default void updated() {}

    /** Whether this hook's checks pass. Call {@link GroupHookContext#healthChanged} when the answer changes. */
    default boolean healthy() {
        return true;
    }

    /** The task has ended for good, or the agent is leaving it running: stop all threads, and undo nothing. */
    default void close() {}
}
