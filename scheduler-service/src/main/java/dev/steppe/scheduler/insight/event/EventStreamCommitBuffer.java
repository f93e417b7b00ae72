package dev.steppe.scheduler.insight.event;

import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.CommitListener;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.pcollections.TreePMap;
import org.springframework.stereotype.Component;

/**
 * The latest commits, which each subscriber reads at its own pace. The writer shares no lock with subscribers and wakes
 * only the first, which wakes the next, so a commit costs it the same however many listen.
 */
@Component
final class EventStreamCommitBuffer implements CommitListener {
    static final int MAX_COMMITS = 1_000;
    private static final int MAX_EDITS = 50_000;

    private volatile RetainedCommits window =
            new RetainedCommits(TreePMap.<Long, ClusterEventsOfCommit>empty(), 0, new CountDownLatch(1));
    private long edits;
    private long newest;

    /** An immutable view of the buffer. {@code superseded} opens when a newer view replaces it. */
    record RetainedCommits(
            TreePMap<Long, ClusterEventsOfCommit> commits, long droppedThrough, CountDownLatch superseded) {}

    @Override
    public synchronized void committed(StateCommit commit) {
        newest = commit.index();
        if (!EventTopic.anyMayHaveEventsIn(commit)) {
            return;
        }
        TreePMap<Long, ClusterEventsOfCommit> commits =
                window.commits().plus(commit.index(), new ClusterEventsOfCommit(commit));
        long droppedThrough = window.droppedThrough();
        edits += commit.edits().size();
        while (commits.size() > MAX_COMMITS || (edits > MAX_EDITS && commits.size() > 1)) {
            droppedThrough = commits.firstKey();
            edits -= commits.firstEntry().getValue().edits();
            commits = commits.minusFirstEntry();
        }
        publish(commits, droppedThrough);
    }

    @Override
    public synchronized void replaced(ClusterState state) {
        if (state.index() != newest) {
            edits = 0;
            newest = state.index();
            publish(TreePMap.<Long, ClusterEventsOfCommit>empty(), newest);
        }
    }

    RetainedCommits window() {
        return window;
    }

    /**
     * Returns at once if a commit at or after {@code index} is retained or already dropped. Otherwise waits for the
     * next change to the buffer, or for the timeout.
     */
    void await(long index, Duration timeout) throws InterruptedException {
        RetainedCommits current = window;
        if (index > current.droppedThrough() && current.commits().ceilingKey(index) == null) {
            boolean _ = current.superseded().await(timeout.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private void publish(TreePMap<Long, ClusterEventsOfCommit> commits, long droppedThrough) {
        RetainedCommits old = window;
        window = new RetainedCommits(commits, droppedThrough, new CountDownLatch(1));
        old.superseded().countDown();
    }
}
