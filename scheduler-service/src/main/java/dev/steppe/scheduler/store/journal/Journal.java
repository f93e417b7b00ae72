package dev.steppe.scheduler.store.journal;

/**
 * One region's durable log, with its lease, its snapshot and its members.
 *
 * <p>Implementations are thread-safe: the replica's loop, the lease renewer, the snapshotter and the membership
 * announcer all call at once.
 *
 * <p>Every method throws {@link JournalException} on failure. A method that takes a {@link LeaderLease} writes nothing
 * unless that lease is the newest one granted.
 */
public interface Journal extends JournalLog, JournalLeadership, JournalSnapshots, JournalMembers, AutoCloseable {
    @Override
    void close();
}
