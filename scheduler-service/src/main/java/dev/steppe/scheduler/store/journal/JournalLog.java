package dev.steppe.scheduler.store.journal;

import java.time.Duration;
import java.util.List;

/**
 * The entries of a {@link Journal}. They are opaque, checksummed and chained, so an append succeeds only if it continues
 * the head. The <em>commit mark</em> is the sequence up to which entries are known to be durable. A reader may see
 * entries beyond it, but must not publish them.
 */
public interface JournalLog {
    JournalStatus status();

    /**
     * Appends all the entries or none. They must continue the head, and are durable on return.
     *
     * @param committed the newest sequence that the caller already knows to be durable
     */
    void append(LeaderLease lease, List<JournalEntry> entries, long committed);

    /** Tells the followers that they may publish everything up to {@code sequence}. */
    void markCommitted(LeaderLease lease, long sequence);

    /**
     * The next few entries after {@code sequence}. Trimmed entries are skipped, and unconfirmed entries are included.
     */
    List<JournalEntry> read(long sequence);

    /** Returns when the commit mark has passed {@code sequence}, or the time is up. */
    void awaitCommit(long sequence, Duration timeout);
}
