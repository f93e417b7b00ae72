package dev.steppe.scheduler.store.journal;

import java.time.Duration;
import java.util.Optional;

/** The lease that says who may write to a {@link Journal}. */
public interface JournalLeadership {
    /**
     * Grants the lease under a new epoch if it is free, has run out, or was last held under {@code displaced}. The grant
     * is only known to be durable once an append under it has returned.
     *
     * @param displaced an epoch whose holder the caller knows to have stopped, or 0
     */
    Optional<LeaderLease> acquire(String address, Duration term, long displaced);

    /** On return, the lease is durably held for a whole term, counted from the moment of the call. */
    void renew(LeaderLease lease);

    void release(LeaderLease lease);

    /**
     * Returns if nobody else can have written since the lease was granted, so that its holder's state is the newest.
     * There is nothing to check in a journal that waits out a lease's term before it grants the next.
     */
    default void confirm(LeaderLease lease) {}
}
