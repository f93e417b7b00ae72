package dev.steppe.scheduler.store.watcher;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Feeds one watcher the commits of one term, and calls on it when it has work. */
final class LeaderWatcherLoop {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderWatcherLoop.class);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(1);
    /** Bounds how late a deadline is noticed after the wall clock jumps. */
    private static final Duration LONGEST_SLEEP = Duration.ofSeconds(10);

    private final LeaderWatcher watcher;
    private final StateCommandSubmitter commands;
    private final InstantSource clock;
    private final BlockingQueue<StateCommit> commits = new LinkedBlockingQueue<>();
    private final Thread thread;
    private volatile boolean stopped;
    private volatile ClusterState newest;
    private ClusterState state;

    private LeaderWatcherLoop(
            LeaderWatcher watcher, ClusterState state, StateCommandSubmitter commands, InstantSource clock) {
        this.watcher = watcher;
        this.state = state;
        this.newest = state;
        this.commands = commands;
        this.clock = clock;
        this.thread =
                Thread.ofVirtual().name(watcher.getClass().getSimpleName()).unstarted(this::run);
    }

    static LeaderWatcherLoop start(
            LeaderWatcher watcher, ClusterState state, StateCommandSubmitter commands, InstantSource clock) {
        LeaderWatcherLoop loop = new LeaderWatcherLoop(watcher, state, commands, clock);
        loop.thread.start();
        return loop;
    }

    void offer(StateCommit commit) {
        if (watcher.wants(commit)) {
            commits.add(commit);
        }
        newest = commit.after();
    }

    void stop() {
        stopped = true;
        thread.interrupt();
    }

    private void run() {
        // The loop of the term before may still be inside a call.
        synchronized (watcher) {
            try {
                while (!stopped) {
                    watchUntilFailure();
                    Thread.sleep(PAUSE_AFTER_FAILURE);
                }
            } catch (InterruptedException e) {
                LOG.debug("{} ends with the term", thread.getName());
            }
        }
    }

    private void watchUntilFailure() throws InterruptedException {
        try {
            for (StateCommit missed = commits.poll(); missed != null; missed = commits.poll()) {
                state = missed.after();
            }
            skipUnwantedCommits();
            watcher.begin(state, clock.instant());
            while (!stopped) {
                awaitWork(watcher.act(state, clock.instant(), commands));
            }
        } catch (RuntimeException e) {
            if (!stopped) {
                LOG.warn(
                        "{} failed and starts over: {}",
                        thread.getName(),
                        e.toString(),
                        e instanceof Refusal ? null : e);
            }
        }
    }

    private void awaitWork(Instant due) throws InterruptedException {
        boolean hasWork = false;
        while (!hasWork) {
            Instant now = clock.instant();
            Instant wake = due.isBefore(now.plus(LONGEST_SLEEP)) ? due : now.plus(LONGEST_SLEEP);
            long nanos = wake.isAfter(now) ? Duration.between(now, wake).toNanos() : 0;
            StateCommit commit = commits.poll(nanos, TimeUnit.NANOSECONDS);
            for (int backlog = commits.size(); commit != null; commit = backlog-- > 0 ? commits.poll() : null) {
                state = commit.after();
                hasWork |= watcher.observe(commit);
            }
            skipUnwantedCommits();
            hasWork |= !due.isAfter(clock.instant());
        }
    }

    /** Moves to the newest state, if the watcher wanted none of the commits in between. */
    private void skipUnwantedCommits() {
        ClusterState offered = newest;
        if (commits.isEmpty() && offered.index() > state.index()) {
            state = offered;
        }
    }
}
