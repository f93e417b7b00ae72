package dev.steppe.agent.spi.hook;

import dev.steppe.driver.TaskStartException;
import java.util.Optional;

/**
 * A feature's callbacks in the life cycle of one allocation. The rules of {@link TaskHook} on order and blocking apply.
 */
public interface GroupHook {
    /**
     * Before any task starts, and again in each new agent process, when the tasks may be running already. A failure
     * fails the allocation. The thread is interrupted if the allocation is stopped or suspended meanwhile.
     */
    default void beforeStart() throws TaskStartException, InterruptedException {}

    /** The allocation is ending: before the group's shutdown delay, and before any task is told to stop. */
    default void beforeStop() {}

    /**
     * Nothing of the allocation runs any more, so remove what was made for it. Comes even if {@link #beforeStart} did
     * not, and also when the agent ends all tasks as it exits.
     */
    default void afterStop() {}

    /** Tasks are about to restart in their turn, so the group should get no traffic until {@link #afterRestart}. */
    default void beforeRestart() {}

    default void afterRestart() {}

    /** The allocation was updated in place. May come at any time, on another thread. */
    default void updated() {}

    /** The group's own network, if this hook provides it. */
    default Optional<GroupNetwork> network() {
        return Optional.empty();
    }

    /** Whether this hook's checks pass. Call {@link GroupHookContext#healthChanged} when the answer changes. */
    default boolean healthy() {
        return true;
    }

    /** The allocation has ended, or the agent is leaving it running: stop all threads, and undo nothing. */
    default void close() {}
}
