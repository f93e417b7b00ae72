package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.scheduler.store.journal.ReplicaMember;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a server says of itself when another asks. None of it is logged, so an idle journal stays still.
 *
 * @param peers the servers with which it waits to found a cluster
 * @param progress null while Ratis does not run on it
 * @param announced the replica in its process
 */
record RaftPeerStatus(
        RaftIdentity identity, List<String> peers, @Nullable RaftProgress progress, List<ReplicaMember> announced) {
    /** @param leaderGone whether it has found that its leader's process has ended */
    record RaftProgress(
            long term, boolean leads, boolean leaderGone, long lastTerm, long lastIndex, List<RaftMember> voters) {
        static final Comparator<RaftProgress> BY_LOG =
                Comparator.comparingLong(RaftProgress::lastTerm).thenComparingLong(RaftProgress::lastIndex);
    }

    String id() {
        return identity.id();
    }

    boolean leads() {
        return progress != null && progress.leads();
    }
}
