package dev.steppe.scheduler.simulation;

import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;

/** Runs a watcher as the leader's loop does, but one step at a time, so that it can lag behind the commits. */
final class SteppedWatcher {
    private final LeaderWatcher watcher;
    private final Deque<StateCommit> unseen = new ArrayDeque<>();
    private ClusterState state;
    private Instant due;

    SteppedWatcher(LeaderWatcher watcher, ClusterState state, Instant now) {
        this.watcher = watcher;
        this.state = state;
        this.due = now;
        watcher.begin(state, now);
    }

    void offer(StateCommit commit) {
        unseen.add(commit);
    }

    /** Observes up to {@code most} commits, and acts if there is reason to. */
    void step(int most, Instant now, StateCommandSubmitter commands) {
        boolean work = !due.isAfter(now);
        for (int seen = 0; seen < most && !unseen.isEmpty(); seen++) {
            StateCommit commit = unseen.remove();
            state = commit.after();
            work |= watcher.wants(commit) && watcher.observe(commit);
        }
        if (work) {
            due = watcher.act(state, now, commands);
        }
    }
}
