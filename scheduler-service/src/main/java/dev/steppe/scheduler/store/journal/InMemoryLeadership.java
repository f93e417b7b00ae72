package dev.steppe.scheduler.store.journal;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The lease of a journal to which only this process can write. It takes no lock that a slow disk could hold. */
public final class InMemoryLeadership implements JournalLeadership {
    private record Grant(LeaderLease lease, String address, Duration term, long renewedAt) {
        Duration sinceRenewal() {
            return Duration.ofNanos(System.nanoTime() - renewedAt);
        }
    }

    private @Nullable Grant grant;
    private long epoch;

    /** Every lease gets an epoch above {@code lastEpoch}. */
    public InMemoryLeadership(long lastEpoch) {
        this.epoch = lastEpoch;
    }

    @Override
    public synchronized Optional<LeaderLease> acquire(String address, Duration term, long displaced) {
        JournalStatus.LeaseHolder holder = holder();
        if (holder != null && holder.epoch() != displaced) {
            return Optional.empty();
        }
        LeaderLease lease = new LeaderLease(++epoch, LeaderLease.newToken());
        grant = new Grant(lease, address, term, System.nanoTime());
        return Optional.of(lease);
    }

    @Override
    public synchronized void renew(LeaderLease lease) {
        Grant held = granted(lease);
        grant = new Grant(lease, held.address(), held.term(), System.nanoTime());
    }

    @Override
    public synchronized void release(LeaderLease lease) {
        if (isNewest(lease)) {
            grant = null;
        }
    }

    /** Refuses any lease but the newest. */
    @Override
    public synchronized void confirm(LeaderLease lease) {
        granted(lease);
    }

    public synchronized boolean isNewest(LeaderLease lease) {
        return grant != null && grant.lease().equals(lease);
    }

    public synchronized JournalStatus.@Nullable LeaseHolder holder() {
        return grant == null || grant.sinceRenewal().compareTo(grant.term()) > 0
                ? null
                : new JournalStatus.LeaseHolder(grant.address(), grant.lease().epoch(), grant.sinceRenewal());
    }

    private Grant granted(LeaderLease lease) {
        if (grant == null || !grant.lease().equals(lease)) {
            throw JournalException.Rejected.fenced();
        }
        return grant;
    }
}
