package dev.steppe.scheduler.replication.replica;

import dev.steppe.scheduler.replication.upgrade.UpgradeSettings;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.AppliedJournalUnit;
import dev.steppe.scheduler.store.writer.JournalAppender;
import dev.steppe.scheduler.store.writer.JournalSnapshotCompactor;
import dev.steppe.scheduler.store.writer.LeaderTermGroupCommitter;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import dev.steppe.scheduler.store.writer.StateWriter;
import dev.steppe.scheduler.store.writer.format.JournalEncoder;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one term of leadership: takes over the journal, commits until the term ends, and steps down. */
final class LeadershipTermRunner {
    private static final Logger log = LoggerFactory.getLogger(LeadershipTermRunner.class);

    private final Journal journal;
    private final PublishedReplicaState replica;
    private final JournalFollower follower;
    private final CommitPublisher publisher;
    private final StateWriter writer;
    private final JournalSnapshotCompactor snapshotter;
    private final JoinedClusterMarkerFile clusterMarker;
    private final UpgradeSettings upgrade;

    LeadershipTermRunner(
            Journal journal,
            PublishedReplicaState replica,
            JournalFollower follower,
            CommitPublisher publisher,
            StateWriter writer,
            JournalSnapshotCompactor snapshotter,
            JoinedClusterMarkerFile clusterMarker,
            UpgradeSettings upgrade) {
        this.upgrade = upgrade;
        this.clusterMarker = clusterMarker;
        this.journal = journal;
        this.replica = replica;
        this.follower = follower;
        this.publisher = publisher;
        this.writer = writer;
        this.snapshotter = snapshotter;
    }

    /**
     * Commits an entry under the new lease, which makes the last leader's entries durable, and only then publishes
     * them.
     */
    JournalAppender takeOver(LeaderLease lease) {
        JournalStatus status = journal.status();
        List<AppliedJournalUnit> inherited = follower.unpublishedSteps(status);
        StateAtJournalPosition last =
                inherited.isEmpty() ? replica.checkpoint() : inherited.getLast().after();
        if (last.incarnation().isEmpty()) {
            if (clusterMarker.exists()) {
                replica.setStartedOver(true);
                log.error(
                        "THE CLUSTER'S STATE IS LOST: this scheduler has served a cluster before, but its journal is empty. Running tasks are left as they are. Restore a backup with `steppe snapshot restore`, or run the job files again");
            }
            return beginIncarnation(lease, status, upgrade.firstState(journal.members()));
        }
        JournalAppender appender = new JournalAppender(journal, lease, status.head());
        JournalEncoder.term(appender::add);
        appender.commit();
        inherited.forEach(publisher::publish);
        publisher.publish(new AppliedJournalUnit.Unchanged(
                new StateAtJournalPosition(last.state(), last.incarnation(), appender.tail())));
        return appender;
    }

    /** Takes over with {@code backup} in the place of whatever the journal holds, above every known index. */
    JournalAppender restore(LeaderLease lease, RestoreRequest backup) {
        long highest = journal.members().stream()
                .mapToLong(ReplicaMember::index)
                .reduce(replica.state().index(), Math::max);
        long index = Math.max(highest, backup.index()) + RestoreRequest.INDEX_GAP;
        ClusterState state = backup.replacing().apply(replica.state(), index);
        JournalAppender appender = beginIncarnation(lease, journal.status(), state);
        snapshotter.take(lease, replica.checkpoint());
        replica.setStartedOver(false);
        log.warn("Restored a backup of index {} as index {}", backup.index(), index);
        return appender;
    }

    /**
     * @param interrupted whether the term should end as soon as it has begun
     * @param ready called when requests can be served
     */
    void serve(LeaderLeaseRenewer renewer, JournalAppender appender, BooleanSupplier interrupted, Runnable ready)
            throws InterruptedException {
        LeaderTermGroupCommitter term = writer.open(replica.checkpoint(), appender, renewer::holds);
        try {
            publisher.beginLeadership(renewer);
            if (interrupted.getAsBoolean() || !publisher.isHealthy()) {
                term.finish();
            }
            ready.run();
            log.info(
                    "Leading in epoch {}, from index {}",
                    renewer.lease().epoch(),
                    replica.state().index());
            term.run((step, bytes) -> {
                publisher.publish(step);
                if (!publisher.isHealthy()) {
                    term.finish();
                }
                snapshotter.count(bytes);
                snapshotter.takeIfDue(renewer.lease(), step.after());
            });
        } finally {
            writer.close();
            publisher.endLeadership();
            log.info("No longer leading, at index {}", replica.state().index());
        }
    }

    private JournalAppender beginIncarnation(LeaderLease lease, JournalStatus status, ClusterState state) {
        String incarnation = UUID.randomUUID().toString();
        JournalAppender appender = new JournalAppender(journal, lease, status.head());
        JournalEncoder.state(state, incarnation, appender::add);
        appender.commit();
        publisher.publish(
                new AppliedJournalUnit.Replaced(new StateAtJournalPosition(state, incarnation, appender.tail())));
        return appender;
    }
}
