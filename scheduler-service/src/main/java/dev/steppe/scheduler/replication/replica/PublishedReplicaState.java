package dev.steppe.scheduler.replication.replica;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the replica's thread has published, for every other thread to read. */
public final class PublishedReplicaState implements StateReplica {
    private record LeaderSighting(@Nullable String leader, long lastContact) {}

    private final String region;
    private final Supplier<String> address;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition advanced = lock.newCondition();
    private volatile StateAtJournalPosition checkpoint = StateAtJournalPosition.NOTHING;
    private volatile LeaderSighting sighting = new LeaderSighting(null, System.nanoTime());
    private volatile @Nullable LeaderLeaseRenewer lease;
    private volatile boolean leadershipReady;
    private volatile boolean ledLast;
    private volatile boolean stranded;
    private volatile boolean overtaken;
    private volatile boolean startedOver;
    private volatile String trouble = "";

    PublishedReplicaState(String region, Supplier<String> address) {
        this.region = region;
        this.address = address;
    }

    public StateAtJournalPosition checkpoint() {
        return checkpoint;
    }

    @Override
    public ClusterState state() {
        return checkpoint.state();
    }

    @Override
    public ClusterState await(long index, Duration timeout) {
        if (state().index() < index) {
            lock.lock();
            try {
                long remainingNanos = timeout.toNanos();
                while (state().index() < index && remainingNanos > 0) {
                    remainingNanos = advanced.awaitNanos(remainingNanos);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } finally {
                lock.unlock();
            }
        }
        ClusterState state = state();
        if (state.index() < index) {
            throw Refusal.unavailable(
                    "this scheduler is at index %d, and has not reached %d".formatted(state.index(), index));
        }
        return state;
    }

    @Override
    public boolean leads() {
        LeaderLeaseRenewer renewer = lease;
        return renewer != null && renewer.holds();
    }

    @Override
    public Optional<String> leader() {
        return leads() ? Optional.of(address()) : Optional.ofNullable(sighting.leader());
    }

    @Override
    public Duration sinceLeaderContact() {
        return leads() ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - sighting.lastContact());
    }

    @Override
    public String incarnation() {
        return checkpoint.incarnation();
    }

    @Override
    public String region() {
        return region;
    }

    String address() {
        return address.get();
    }

    /** Whether this replica leads, and its leadership listeners are ready for requests. */
    boolean serves() {
        return leadershipReady && leads();
    }

    /** Refuses if this replica may have been succeeded without knowing it, so that its state may be stale. */
    void confirmLeadership() {
        LeaderLeaseRenewer renewer = lease;
        try {
            if (renewer == null) {
                throw JournalException.Rejected.fenced();
            }
            renewer.confirm();
        } catch (JournalException e) {
            throw new Refusal(ErrorCode.NO_LEADER, "No cluster leader: " + e.getMessage());
        }
    }

    boolean isLoaded() {
        return !incarnation().isEmpty();
    }

    /** Whether this replica holds committed state that the journal has lost. */
    boolean isStranded() {
        return stranded;
    }

    /** Whether this replica is stranded but has every acknowledged write. Only the last leader can be sure of that. */
    boolean isStrandedWithAllWrites() {
        return stranded && ledLast && !overtaken;
    }

    /** Why this replica can neither follow nor lead, or empty. */
    String trouble() {
        return trouble;
    }

    void advance(StateAtJournalPosition next) {
        NodeIndex _ = next.state().nodeIndex(); // Once built, it is kept up in the states that follow.
        lock.lock();
        try {
            checkpoint = next;
            advanced.signalAll();
        } finally {
            lock.unlock();
        }
    }

    void observeLeaseHolder(JournalStatus.@Nullable LeaseHolder holder) {
        if (holder == null || holder.address().equals(address())) {
            sighting = new LeaderSighting(null, sighting.lastContact());
        } else {
            ledLast = false;
            sighting = new LeaderSighting(
                    holder.address(), System.nanoTime() - holder.sinceRenewal().toNanos());
        }
    }

    void lead(@Nullable LeaderLeaseRenewer renewer) {
        leadershipReady = false;
        sighting = new LeaderSighting(null, System.nanoTime());
        lease = renewer;
    }

    void leadershipReady() {
        leadershipReady = true;
        ledLast = true;
    }

    void setStranded(boolean stranded) {
        this.stranded = stranded;
    }

    /** Whether this scheduler found its cluster's journal empty, and nothing has been restored since. */
    boolean hasStartedOver() {
        return startedOver;
    }

    void setStartedOver(boolean startedOver) {
        this.startedOver = startedOver;
    }

    void setOvertaken(boolean overtaken) {
        this.overtaken = overtaken;
    }

    void setTrouble(String trouble) {
        this.trouble = trouble;
    }
}
