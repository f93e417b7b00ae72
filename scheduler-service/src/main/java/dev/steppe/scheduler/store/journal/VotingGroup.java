package dev.steppe.scheduler.store.journal;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The servers of a journal that a majority of them must agree to write. Only the Raft journal is one. */
public interface VotingGroup {
    int MAX_VOTERS = 9;

    /**
     * A server as this one sees it.
     *
     * @param address its scheduler's {@code host:port}
     * @param healthy whether it answers, and has nearly all of the log
     * @param stableSince when {@code healthy} last changed
     */
    record Voter(
            String id,
            String address,
            boolean healthy,
            Duration lastContact,
            long lastTerm,
            long lastIndex,
            Instant stableSince) {}

    /** Every server that counts towards a majority, those that are down included, by address. */
    List<Voter> voters();

    /** The place in the log at which the voters last changed or were confirmed. */
    long configurationIndex();

    /** Takes a server out of the group. It must be called on the leader, which may be that server. */
    void remove(String id);

    /** Makes that server the leader or, given null, the healthy one with the longest log. Returns its address. */
    String transferLeadership(@Nullable String id);
}
