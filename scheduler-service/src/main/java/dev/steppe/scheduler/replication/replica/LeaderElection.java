package dev.steppe.scheduler.replication.replica;

import dev.steppe.scheduler.store.journal.JournalLeadership;
import dev.steppe.scheduler.store.journal.JournalStatus;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;

/**
 * Decides when to ask for the lease. The lease is long, so that a pause or a busy machine does not unseat a leader. A
 * dead leader's lease need not be waited out: the leader has missed renewals, and its machine refuses connections to
 * its port.
 */
final class LeaderElection {
    private static final Duration MISSED_RENEWALS_THRESHOLD = LeaderLeaseRenewer.RENEWAL_INTERVAL.multipliedBy(3);
    private static final int PROBE_MILLIS = 200;

    private final JournalLeadership journal;
    private final PublishedReplicaState replica;
    private final Duration term;
    private long ownEpoch;

    LeaderElection(JournalLeadership journal, PublishedReplicaState replica, Duration term) {
        this.journal = journal;
        this.replica = replica;
        this.term = term;
    }

    boolean isOpen(JournalStatus status) {
        JournalStatus.LeaseHolder holder = status.holder();
        if (holder == null) {
            return true;
        }
        boolean missedRenewals = holder.sinceRenewal().compareTo(MISSED_RENEWALS_THRESHOLD) > 0;
        return holder.address().equals(replica.address())
                ? missedRenewals || holder.epoch() == ownEpoch
                : missedRenewals && refusesConnections(holder.address());
    }

    /** Asks for the lease of a journal whose election {@link #isOpen}. */
    Optional<LeaderLeaseRenewer> tryAcquireLease(JournalStatus status) {
        JournalStatus.LeaseHolder holder = status.holder();
        Optional<LeaderLeaseRenewer> renewer =
                LeaderLeaseRenewer.acquire(journal, replica.address(), term, holder == null ? 0 : holder.epoch());
        renewer.ifPresent(acquired -> ownEpoch = acquired.lease().epoch());
        return renewer;
    }

    private static boolean refusesConnections(String address) {
        URI uri = URI.create("http://" + address);
        try (Socket probe = new Socket()) {
            probe.connect(new InetSocketAddress(uri.getHost(), uri.getPort()), PROBE_MILLIS);
            return false;
        } catch (IOException e) {
            return e instanceof ConnectException;
        }
    }
}
