package dev.steppe.scheduler.store.writer;

import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.JournalSnapshots;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.format.AtomicJournalUnit;
import dev.steppe.scheduler.store.writer.format.JournalDecoder;
import java.util.Optional;

/** Rebuilds state from entries. The caller must check that each entry continues {@link #position}. */
public final class JournalReplayer {
    private final JournalDecoder decoder = new JournalDecoder();
    private StateAtJournalPosition checkpoint;
    private JournalPosition position;

    public JournalReplayer(StateAtJournalPosition start) {
        checkpoint = start;
        position = start.position();
    }

    /** Reads the journal's snapshot. Fails if a newer one replaces it meanwhile. */
    public static StateAtJournalPosition load(JournalSnapshots journal, JournalSnapshot snapshot) {
        JournalReplayer replay = new JournalReplayer(new StateAtJournalPosition(ClusterState.EMPTY, "", snapshot.at()));
        for (int number = 0; number < snapshot.chunks(); number++) {
            replay.accept(journal.chunk(number)
                    .filter(chunk -> chunk.previous().equals(replay.position))
                    .orElseThrow(() -> new JournalException("the journal's snapshot changed while it was being read")));
        }
        return new StateAtJournalPosition(replay.checkpoint.state(), replay.checkpoint.incarnation(), snapshot.at());
    }

    /** The state and position after the last complete {@link AtomicJournalUnit}, which may span several entries. */
    public StateAtJournalPosition checkpoint() {
        return checkpoint;
    }

    /** The last entry, which is past the checkpoint while a unit is unfinished. */
    public JournalPosition position() {
        return position;
    }

    public Optional<AppliedJournalUnit> accept(JournalEntry entry) {
        Optional<AppliedJournalUnit> step = decoder.accept(entry).map(unit -> apply(unit, entry.position()));
        step.ifPresent(done -> checkpoint = done.after());
        position = entry.position();
        return step;
    }

    private AppliedJournalUnit apply(AtomicJournalUnit unit, JournalPosition at) {
        return switch (unit) {
            case AtomicJournalUnit.NewTerm _ ->
                new AppliedJournalUnit.Unchanged(
                        new StateAtJournalPosition(checkpoint.state(), checkpoint.incarnation(), at));
            case AtomicJournalUnit.WholeState whole ->
                new AppliedJournalUnit.Replaced(new StateAtJournalPosition(whole.state(), whole.incarnation(), at));
            case AtomicJournalUnit.Changes changes -> {
                StateCommit commit = checkpoint.state().replay(changes.index(), changes.time(), changes.changes());
                yield new AppliedJournalUnit.Committed(
                        new StateAtJournalPosition(commit.after(), checkpoint.incarnation(), at), commit);
            }
        };
    }
}
