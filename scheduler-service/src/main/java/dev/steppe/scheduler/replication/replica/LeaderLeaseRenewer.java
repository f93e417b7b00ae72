package dev.steppe.scheduler.replication.replica;

import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalLeadership;
import dev.steppe.scheduler.store.journal.LeaderLease;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A lease as its holder sees it, renewed on a thread that does nothing else. Once it has run out by this machine's
 * monotonic clock it is never trusted again, because the timers of a leader that was away so long can no longer be
 * trusted.
 */
final class LeaderLeaseRenewer implements AutoCloseable {
    static final Duration RENEWAL_INTERVAL = Duration.ofMillis(300);

    private static final Logger log = LoggerFactory.getLogger(LeaderLeaseRenewer.class);

    private final JournalLeadership journal;
    private final LeaderLease lease;
    private final long trustedNanos;
    private volatile long renewedAt;
    private volatile boolean ended;

    private LeaderLeaseRenewer(JournalLeadership journal, LeaderLease lease, Duration term, long askedAt) {
        this.journal = journal;
        this.lease = lease;
        this.trustedNanos = term.toNanos() / 10 * 9; // the journal's clock may run faster than this one
        this.renewedAt = askedAt;
    }

    static Optional<LeaderLeaseRenewer> acquire(
            JournalLeadership journal, String address, Duration term, long displaced) {
        long askedAt = System.nanoTime();
        Optional<LeaderLeaseRenewer> renewer = journal.acquire(address, term, displaced)
                .map(lease -> new LeaderLeaseRenewer(journal, lease, term, askedAt));
        renewer.ifPresent(it -> Thread.ofPlatform().name("lease").daemon().start(it::renewUntilEnded));
        return renewer;
    }

    LeaderLease lease() {
        return lease;
    }

    boolean holds() {
        if (System.nanoTime() - renewedAt > trustedNanos) {
            ended = true;
        }
        return !ended;
    }

    /** Throws if another scheduler may be leading already. */
    void confirm() {
        journal.confirm(lease);
    }

    private void renewUntilEnded() {
        LockSupport.parkNanos(RENEWAL_INTERVAL.toNanos());
        while (holds()) {
            renew();
            LockSupport.parkNanos(RENEWAL_INTERVAL.toNanos());
        }
    }

    private void renew() {
        long askedAt = System.nanoTime();
        try {
            journal.renew(lease);
            if (holds()) {
                renewedAt = askedAt;
            }
        } catch (JournalException e) {
            if (!ended) {
                log.warn("The lease was not renewed: {}", e.getMessage());
            }
            if (e instanceof JournalException.Rejected) {
                ended = true;
            }
        }
    }

    /** Stops trusting and renewing the lease. The journal still shows it as held. */
    @Override
    public void close() {
        ended = true;
    }
}
