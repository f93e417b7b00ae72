package dev.steppe.scheduler.store.journal;

import java.time.Duration;
import java.util.List;

/** The replicas that follow a {@link Journal}, as they describe themselves. */
public interface JournalMembers {
    /** Lists a replica as a member for {@code term}; a term of zero takes it off the list. */
    void announce(ReplicaMember member, Duration term);

    /** The members, by address. */
    List<ReplicaMember> members();
}
