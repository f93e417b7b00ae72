package dev.steppe.scheduler.store.journal;

import java.util.Optional;

/**
 * The snapshot of a {@link Journal}. It is staged in chunks and then published, and only the entries that a published
 * snapshot covers are ever trimmed.
 */
public interface JournalSnapshots {
    /** Stores one chunk of a coming snapshot. Chunk 0 discards an unfinished one; the others must continue it. */
    void stageChunk(LeaderLease lease, int number, JournalEntry chunk);

    /** Makes the staged chunks the journal's snapshot. It is durable on return. */
    void publishSnapshot(LeaderLease lease, JournalSnapshot snapshot);

    /** A chunk of the published snapshot, which may have been replaced since the caller last looked. */
    Optional<JournalEntry> chunk(int number);

    /** Drops the entries that the published snapshot covers. */
    void trim(LeaderLease lease);

    /** Where each replica stores its own copy of the journal: the lease under which a follower snapshots that copy. */
    default Optional<LeaderLease> followerLease() {
        return Optional.empty();
    }
}
