package dev.steppe.scheduler.replication.replica;

import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.writer.AppliedJournalUnit;
import dev.steppe.scheduler.store.writer.JournalReplayer;
import dev.steppe.scheduler.store.writer.JournalSnapshotCompactor;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Reads the journal into the replica. It publishes nothing beyond the commit mark, and never a state older than the one
 * already published.
 */
final class JournalFollower {
    private final Journal journal;
    private final PublishedReplicaState replica;
    private final CommitPublisher publisher;
    private final JournalSnapshotCompactor snapshotter;
    private JournalReplayer replayer = new JournalReplayer(StateAtJournalPosition.NOTHING);

    JournalFollower(
            Journal journal,
            PublishedReplicaState replica,
            CommitPublisher publisher,
            JournalSnapshotCompactor snapshotter) {
        this.journal = journal;
        this.replica = replica;
        this.publisher = publisher;
        this.snapshotter = snapshotter;
    }

    long sequence() {
        return replayer.position().sequence();
    }

    /** Returns false if the journal does not hold what this replica has already published. */
    boolean catchUp(JournalStatus status) {
        snapshotter.observe(status.snapshot());
        if (!replica.isLoaded()) {
            return status.committed() == 0 || reload(status);
        }
        if (!replayer.checkpoint().position().equals(replica.checkpoint().position())) {
            replayer = new JournalReplayer(replica.checkpoint()); // this replica has led since it last followed
        }
        if (follow(replayer, status, status.committed(), publisher::publish)) {
            journal.followerLease().ifPresent(lease -> snapshotter.takeIfDue(lease, replica.checkpoint()));
            return true;
        }
        replayer = new JournalReplayer(replica.checkpoint());
        JournalSnapshot snapshot = status.snapshot();
        boolean trimmed = snapshot != null && snapshot.at().sequence() > sequence();
        return trimmed && !replica.isStranded() && reload(status);
    }

    /** Starts again from the journal's snapshot, and publishes the outcome unless that would be a step back. */
    boolean reload(JournalStatus status) {
        JournalSnapshot snapshot = status.snapshot();
        JournalReplayer fresh = new JournalReplayer(
                snapshot == null ? StateAtJournalPosition.NOTHING : JournalReplayer.load(journal, snapshot));
        if (!follow(fresh, status, status.committed(), _ -> {})) {
            throw Objects.equals(snapshot, journal.status().snapshot())
                    ? new JournalException.Unusable(
                            "the journal is damaged: entries after %d are missing; restore a backup"
                                    .formatted(fresh.position().sequence()))
                    : new JournalException("the journal was trimmed while it was being read");
        }
        if (fresh.checkpoint().state().index() < replica.state().index()) {
            return false;
        }
        replayer = fresh;
        publisher.publish(new AppliedJournalUnit.Replaced(fresh.checkpoint()));
        return true;
    }

    /**
     * The steps that a new leader finds in the journal beyond what it has published. They are not yet known to be
     * durable.
     */
    List<AppliedJournalUnit> unpublishedSteps(JournalStatus status) {
        List<AppliedJournalUnit> steps = new ArrayList<>();
        if (!follow(
                new JournalReplayer(replica.checkpoint()), status, status.head().sequence(), steps::add)) {
            throw new JournalException("the journal changed during the takeover");
        }
        return steps;
    }

    /** Returns whether the journal continues what {@code from} has read. */
    private boolean follow(JournalReplayer from, JournalStatus status, long until, Consumer<AppliedJournalUnit> steps) {
        JournalPosition start = from.position();
        if (status.head().sequence() <= start.sequence()) {
            return status.head().equals(start);
        }
        do {
            List<JournalEntry> entries = journal.read(from.position().sequence());
            if (entries.isEmpty()) {
                return false;
            }
            for (JournalEntry entry : entries) {
                if (!entry.previous().equals(from.position())) {
                    return false;
                }
                if (entry.position().sequence() > until) {
                    return true;
                }
                snapshotter.count(entry.bytes().length);
                from.accept(entry).ifPresent(steps);
            }
        } while (from.position().sequence() < until);
        return true;
    }
}
