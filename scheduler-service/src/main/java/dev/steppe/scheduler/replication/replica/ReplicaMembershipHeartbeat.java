package dev.steppe.scheduler.replication.replica;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps this replica on the journal's list of members. */
public final class ReplicaMembershipHeartbeat {
    private static final Logger log = LoggerFactory.getLogger(ReplicaMembershipHeartbeat.class);
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final Duration TIME_TO_LIVE = Duration.ofSeconds(10);

    private final Journal journal;
    private final PublishedReplicaState replica;
    private boolean hasLeft;

    ReplicaMembershipHeartbeat(Journal journal, PublishedReplicaState replica) {
        this.journal = journal;
        this.replica = replica;
    }

    void join() {
        Thread.ofPlatform().name("membership").daemon().start(() -> {
            while (announce()) {
                LockSupport.parkNanos(INTERVAL.toNanos());
            }
        });
    }

    /** Returns false once this replica has left. */
    synchronized boolean announce() {
        if (!hasLeft) {
            send(TIME_TO_LIVE);
        }
        return !hasLeft;
    }

    synchronized void leave() {
        hasLeft = true;
        send(Duration.ZERO);
    }

    /** The members' addresses. This replica is always among them. */
    public List<String> addresses() {
        try {
            return Stream.concat(
                            Stream.of(replica.address()),
                            journal.members().stream().map(ReplicaMember::address))
                    .distinct()
                    .sorted()
                    .toList();
        } catch (JournalException e) {
            throw Refusal.unavailable("the members are listed in the journal, and " + e.getMessage());
        }
    }

    private void send(Duration timeToLive) {
        try {
            journal.announce(
                    new ReplicaMember(replica.address(), replica.state().index(), replica.isStranded()), timeToLive);
        } catch (JournalException e) {
            log.debug("This scheduler could not announce itself: {}", e.getMessage());
        }
    }
}
