package dev.steppe.scheduler.replication.replica;

import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.kit.LockedDataDirectory;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.scheduler.replication.upgrade.UpgradeSettings;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.writer.CommitListener;
import dev.steppe.scheduler.store.writer.JournalSnapshotCompactor;
import dev.steppe.scheduler.store.writer.LeadershipListener;
import dev.steppe.scheduler.store.writer.StateWriter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
class ReplicaConfiguration {
    @Bean
    PublishedReplicaState replica(ReplicaSettings settings, AdvertisedAddress address) {
        return new PublishedReplicaState(settings.region(), address::hostPort);
    }

    @Bean
    ReplicaMembershipHeartbeat membership(Journal journal, PublishedReplicaState replica) {
        return new ReplicaMembershipHeartbeat(journal, replica);
    }

    @Bean
    CommitPublisher replicaPublisher(
            PublishedReplicaState replica,
            List<CommitListener> listeners,
            List<LeadershipListener> leadershipListeners,
            MeterRegistry metrics) {
        return new CommitPublisher(replica, listeners, leadershipListeners, metrics.counter("steppe.scheduler.faults"));
    }

    @Bean
    JoinedClusterMarkerFile knownCluster(LockedDataDirectory directory, PublishedReplicaState replica) {
        return new JoinedClusterMarkerFile(directory.path(), replica);
    }

    @Bean
    SchedulerReplicaMainLoop replicaLoop(
            Journal journal,
            PublishedReplicaState replica,
            StateWriter writer,
            CommitPublisher publisher,
            ReplicaMembershipHeartbeat membership,
            JournalLossStateSaver rescuer,
            JoinedClusterMarkerFile clusterMarker,
            UpgradeSettings upgrade,
            ReplicaSettings settings) {
        JournalSnapshotCompactor snapshotter =
                new JournalSnapshotCompactor(journal, settings.snapshotAfterKib() * 1024L);
        JournalFollower follower = new JournalFollower(journal, replica, publisher, snapshotter);
        return new SchedulerReplicaMainLoop(
                journal,
                replica,
                writer,
                publisher,
                follower,
                new LeadershipTermRunner(
                        journal, replica, follower, publisher, writer, snapshotter, clusterMarker, upgrade),
                new LeaderElection(journal, replica, settings.lease()),
                membership,
                new JournalLossGuard(journal, replica, membership, rescuer));
    }

    @Bean
    LeaderForwardingFilter leaderFilter(PublishedReplicaState replica, SecretSettings secrets, ServiceTlsContext tls) {
        return new LeaderForwardingFilter(
                replica,
                InternalCallAuthHeaders.scheduler(secrets.requireClusterSecret()),
                tls.towards(ServiceRole.SCHEDULER));
    }
}
