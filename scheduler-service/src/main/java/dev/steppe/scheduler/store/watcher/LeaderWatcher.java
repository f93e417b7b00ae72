package dev.steppe.scheduler.store.watcher;

import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;

/**
 * A bean that looks at state and issues commands while this scheduler leads. It keeps nothing that {@link #begin}
 * cannot rebuild, and reads no clock, so a simulation can drive it. Its methods are never called at the same time.
 */
public interface LeaderWatcher {
    /** What {@link #act} returns when only a commit can bring more work. */
    Instant NEVER = Instant.MAX;

    /**
     * Discards what the watcher has learned and starts from this state: at the start of a term, and after {@link #act}
     * has thrown.
     */
    void begin(ClusterState state, Instant now);

    /**
     * Whether {@link #observe} should get this commit. Unlike the other methods, this runs on the committing thread, at
     * any time. A commit that is not wanted does not wake the watcher's thread.
     */
    default boolean wants(StateCommit commit) {
        return true;
    }

    /** Notes a commit, and says whether {@link #act} should run for it. */
    default boolean observe(StateCommit commit) {
        return wants(commit);
    }

    /**
     * Issues the commands that are due, and returns when to be called again at the latest. Each command must check
     * again what it relies on, since the state may have moved on.
     *
     * @param state no older than the last commit observed, and with no wanted commit that has not been
     */
    Instant act(ClusterState state, Instant now, StateCommandSubmitter commands);
}
