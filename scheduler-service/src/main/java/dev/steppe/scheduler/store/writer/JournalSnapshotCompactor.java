package dev.steppe.scheduler.store.writer;

import static java.util.Objects.requireNonNull;

import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.JournalSnapshots;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.writer.format.JournalEncoder;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the journal short. A snapshot is due when more has been written since the last snapshot than that snapshot
 * holds, so the work stays in proportion to the writes. It is written from an immutable state, on a thread of its own.
 */
public final class JournalSnapshotCompactor {
    private static final Logger log = LoggerFactory.getLogger(JournalSnapshotCompactor.class);

    /** Time for the followers to read the last entries, which spares them loading the snapshot. */
    private static final Duration TRIM_DELAY = Duration.ofSeconds(2);

    private static final Duration RETRY_DELAY = Duration.ofSeconds(15);

    private final JournalSnapshots journal;
    private final long minBacklogBytes;
    private final AtomicLong backlog = new AtomicLong();
    private volatile @Nullable JournalSnapshot latest;
    private @Nullable Thread worker;

    public JournalSnapshotCompactor(JournalSnapshots journal, long minBacklogBytes) {
        this.journal = journal;
        this.minBacklogBytes = minBacklogBytes;
    }

    /** Counts bytes that the journal holds beyond its snapshot. */
    public void count(long bytes) {
        backlog.addAndGet(bytes);
    }

    /** Notes the journal's snapshot, which another scheduler may have taken. */
    public void observe(@Nullable JournalSnapshot snapshot) {
        if (!Objects.equals(snapshot, latest)) {
            latest = snapshot;
            backlog.set(0);
        }
    }

    public void takeIfDue(LeaderLease lease, StateAtJournalPosition checkpoint) {
        JournalSnapshot last = latest;
        if (backlog.get() > Math.max(minBacklogBytes, last == null ? 0 : (last.chunks() - 1L) << 20)) {
            take(lease, checkpoint);
        }
    }

    /**
     * Does nothing while another snapshot is being written. A snapshot that outlives its lease is fenced by the
     * journal.
     */
    public void take(LeaderLease lease, StateAtJournalPosition checkpoint) {
        if (worker == null || !worker.isAlive()) {
            long covered = backlog.get();
            worker = Thread.ofPlatform().name("snapshot").daemon().start(() -> run(lease, checkpoint, covered));
        }
    }

    private void run(LeaderLease lease, StateAtJournalPosition checkpoint, long covered) {
        try {
            latest = write(lease, checkpoint);
            backlog.updateAndGet(bytes -> Math.max(0, bytes - covered));
        } catch (JournalException e) {
            log.warn(
                    "The snapshot at index {} was not completed: {}",
                    checkpoint.state().index(),
                    e.getMessage());
            LockSupport.parkNanos(RETRY_DELAY.toNanos());
            return;
        }
        LockSupport.parkNanos(TRIM_DELAY.toNanos());
        try {
            journal.trim(lease);
        } catch (JournalException.Rejected e) {
            log.debug("Trimming is left to the next leader: {}", e.getMessage());
        } catch (JournalException e) {
            log.warn("The journal was not trimmed: {}", e.getMessage());
        }
    }

    private JournalSnapshot write(LeaderLease lease, StateAtJournalPosition checkpoint) {
        JournalPosition at = checkpoint.position();
        AtomicReference<JournalSnapshot> staged = new AtomicReference<>(new JournalSnapshot(at, at));
        JournalEncoder.state(checkpoint.state(), checkpoint.incarnation(), payload -> {
            JournalSnapshot soFar = requireNonNull(staged.get());
            JournalEntry chunk = JournalEntry.after(soFar.end(), lease.epoch(), payload);
            journal.stageChunk(lease, soFar.chunks(), chunk);
            staged.set(new JournalSnapshot(at, chunk.position()));
        });
        JournalSnapshot whole = requireNonNull(staged.get());
        journal.publishSnapshot(lease, whole);
        return whole;
    }
}
