package dev.steppe.scheduler.store.writer;

import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalLog;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.LeaderLease;
import java.util.ArrayList;
import java.util.List;

/** Chains payloads onto the journal's head, in appends small enough not to hold up Redis. */
public final class JournalAppender {
    static final int APPEND_BYTES = 4 << 20;

    private final JournalLog journal;
    private final LeaderLease lease;
    private final List<JournalEntry> unsent = new ArrayList<>();
    private int unsentBytes;
    private JournalPosition tail;
    private long committed;
    private long marked;

    public JournalAppender(JournalLog journal, LeaderLease lease, JournalPosition head) {
        this.journal = journal;
        this.lease = lease;
        this.tail = head;
    }

    /** May send earlier payloads, but never this one. */
    public void add(byte[] payload) {
        if (unsentBytes + payload.length > APPEND_BYTES) {
            send();
        }
        JournalEntry entry = JournalEntry.after(tail, lease.epoch(), payload);
        unsent.add(entry);
        unsentBytes += payload.length;
        tail = entry.position();
    }

    public JournalPosition tail() {
        return tail;
    }

    /** Makes all that was added durable. It must end with a whole unit. */
    public void commit() {
        send();
        committed = tail.sequence();
    }

    /**
     * Writes the commit mark. Each append carries the mark for the previous one, so this is needed only when no append
     * follows.
     */
    void mark() {
        if (isMarkBehind()) {
            journal.markCommitted(lease, committed);
            marked = committed;
        }
    }

    boolean isMarkBehind() {
        return marked < committed;
    }

    private void send() {
        if (!unsent.isEmpty()) {
            journal.append(lease, unsent, committed);
            marked = committed;
            unsent.clear();
            unsentBytes = 0;
        }
    }
}
