package dev.steppe.scheduler.replication.replica;

import dev.steppe.scheduler.store.journal.JournalMembers;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Protects a replica that is <em>stranded</em>: it holds commits that the journal has lost. The replica saves a backup
 * and stays up, read-only. Meanwhile no scheduler takes over, since a new leader would carry on without those commits
 * and nobody would notice.
 */
final class JournalLossGuard {
    private static final Logger log = LoggerFactory.getLogger(JournalLossGuard.class);

    private final JournalMembers journal;
    private final PublishedReplicaState replica;
    private final ReplicaMembershipHeartbeat membership;
    private final JournalLossStateSaver rescuer;
    private String advice = "";

    JournalLossGuard(
            JournalMembers journal,
            PublishedReplicaState replica,
            ReplicaMembershipHeartbeat membership,
            JournalLossStateSaver rescuer) {
        this.journal = journal;
        this.replica = replica;
        this.membership = membership;
        this.rescuer = rescuer;
    }

    void begin() {
        replica.setOvertaken(journal.members().stream().anyMatch(this::isAhead));
        if (!replica.isStranded()) {
            replica.setStranded(true);
            membership.announce();
            advice = "the journal has lost committed state, so the scheduler at %s is read-only at index %d. %s"
                    .formatted(replica.address(), replica.state().index(), save());
            log.error("Stranded: {}", advice);
        }
        replica.setTrouble(advice);
    }

    void end() {
        if (replica.isStranded()) {
            replica.setStranded(false);
            membership.announce();
            log.warn("Following the journal again, at index {}", replica.state().index());
        }
    }

    /** Whether the journal's leader is past this replica, as it is after a restore. */
    boolean isOvertaken(JournalStatus status) {
        JournalStatus.LeaseHolder holder = status.holder();
        return holder != null
                && journal.members().stream()
                        .anyMatch(member -> member.address().equals(holder.address()) && isAhead(member));
    }

    /** Another replica that is stranded, if there is one. */
    Optional<ReplicaMember> otherStrandedMember() {
        return journal.members().stream()
                .filter(member -> member.stranded() && !member.address().equals(replica.address()))
                .findFirst();
    }

    private boolean isAhead(ReplicaMember member) {
        return member.index() > replica.state().index();
    }

    private String save() {
        try {
            return "Its state is saved in %s: run `steppe snapshot restore` on that file, or on another scheduler's if its index is higher"
                    .formatted(rescuer.save(replica.checkpoint()));
        } catch (IOException | UncheckedIOException e) {
            return "Its state could not be saved (%s): fetch it with `steppe snapshot save -stale`, then restore that file"
                    .formatted(e);
        }
    }
}
