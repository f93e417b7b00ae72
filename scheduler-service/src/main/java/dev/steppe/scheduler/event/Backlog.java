package dev.steppe.scheduler.event;

import dev.steppe.scheduler.state.Commit;
import dev.steppe.scheduler.state.State;
import dev.steppe.scheduler.writer.CommitListener;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * The latest commits. Each subscriber reads them at its own pace and makes its own events of them, so a commit costs
 * the writer the same whether nobody listens or a slow somebody does.
 */
@Component
final class Backlog implements CommitListener {
    static final int MOST_COMMITS = 1_000;
    private static final int MOST_EDITS = 50_000;

    private final Lock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final NavigableMap<Long, Commit> commits = new TreeMap<>();
    private long edits;
    private long newest;
    private long forgottenThrough;

    /** What follows a subscriber's position. */
    sealed interface Next {
        record Found(Commit commit) implements Next {}

        record NothingYet() implements Next {}

        record Forgotten() implements Next {}
    }

    @Override
    public void committed(Commit commit) {
        boolean newsworthy = Stream.of(Topic.values()).anyMatch(topic -> commit.touches(topic.table()));
        lock.lock();
        try {
            newest = commit.index();
            if (newsworthy) {
                keep(commit);
                changed.signalAll();
            }
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void replaced(State state) {
        lock.lock();
        try {
            if (state.index() != newest) {
                commits.clear();
                edits = 0;
                newest = state.index();
                forgottenThrough = state.index();
                changed.signalAll();
            }
        } finally {
            lock.unlock();
        }
    }

    /** The first commit from {@code index} on. With {@code gapless}, it must be known that none before it was lost. */
    Next from(long index, boolean gapless, Duration patience) throws InterruptedException {
        lock.lock();
        try {
            for (long nanos = patience.toNanos(); ; nanos = changed.awaitNanos(nanos)) {
                if (gapless && index <= forgottenThrough) {
                    return new Next.Forgotten();
                }
                Map.Entry<Long, Commit> found = commits.ceilingEntry(index);
                if (found != null || nanos <= 0) {
                    return found == null ? new Next.NothingYet() : new Next.Found(found.getValue());
                }
            }
        } finally {
            lock.unlock();
        }
    }

    private void keep(Commit commit) {
        commits.put(commit.index(), commit);
        edits += commit.edits().size();
        while (commits.size() > MOST_COMMITS || (edits > MOST_EDITS && commits.size() > 1)) {
            Commit oldest = commits.pollFirstEntry().getValue();
            edits -= oldest.edits().size();
            forgottenThrough = oldest.index();
        }
    }
}
