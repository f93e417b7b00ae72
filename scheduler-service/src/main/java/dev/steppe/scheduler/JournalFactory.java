package dev.steppe.scheduler;

import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.kit.ServerSettings;
import dev.steppe.kit.client.ServerPorts;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.scheduler.replication.replica.ReplicaSettings;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.raft.RaftJournal;
import dev.steppe.scheduler.store.journal.raft.RaftOptions;
import dev.steppe.scheduler.store.journal.redis.RedisJournal;
import dev.steppe.scheduler.store.journal.sqlite.SqliteJournal;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.stereotype.Component;

/** Opens the kind of journal that the settings ask for. */
@Component
record JournalFactory(
        JournalSettings settings,
        RaftSettings raft,
        ReplicaSettings replica,
        ServerSettings server,
        SecretSettings secrets,
        ServiceTlsContext tls) {
    private static final String RAFT_DIRECTORY = "raft";

    /** The data of another kind of journal is refused, since the cluster would seem to have lost its state. */
    Journal open(Path directory) {
        String advice = "; a backup moves a cluster to another journal, in another --data-dir";
        if (raft.raft() && settings.redis() != null) {
            throw new StartupException(
                    "a journal is in either Raft or Redis; leave out --redis, or run `steppe scheduler` without --raft");
        } else if (raft.raft() && Files.exists(directory.resolve("journal.db"))) {
            throw new StartupException(directory + " holds an embedded journal, and not a Raft one" + advice);
        } else if (!raft.raft() && Files.exists(directory.resolve(RAFT_DIRECTORY))) {
            throw new StartupException(
                    directory + " holds a Raft journal, which needs `steppe server` or --raft" + advice);
        }
        try {
            if (raft.raft()) {
                return new RaftJournal(raftOptions(directory));
            }
            return settings.redisAccess()
                    .<Journal>map(access -> new RedisJournal(access, replica.region()))
                    .orElseGet(() -> new SqliteJournal(directory));
        } catch (JournalException.Unusable e) {
            throw new StartupException(e.getMessage(), e);
        }
    }

    /** Nobody could find a scheduler again whose port is picked at each start, so that one stays alone. */
    RaftOptions raftOptions(Path directory) {
        boolean alone = server.port() == 0;
        if (alone ? !raft.raftPeers().isEmpty() : server.port() > ServerPorts.MAX_SCHEDULER) {
            throw new StartupException(
                    "Raft's port follows from --port, which must be between 1 and " + ServerPorts.MAX_SCHEDULER);
        }
        AdvertisedAddress address = new AdvertisedAddress(server);
        return new RaftOptions(
                directory.resolve(RAFT_DIRECTORY),
                alone ? address.host() + ":0" : address.hostPort(),
                alone ? null : new InetSocketAddress(server.bind(), server.port() + ServerPorts.SCHEDULER_TO_RAFT),
                raft.raftPeers(),
                raft.raftReplace(),
                raft.raftElectionTimeout(),
                Secrets.derive(secrets.requireClusterSecret(), "steppe raft " + replica.region()),
                tls.towards(ServiceRole.SCHEDULER));
    }
}
