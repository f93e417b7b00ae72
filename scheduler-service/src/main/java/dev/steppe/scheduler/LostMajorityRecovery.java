package dev.steppe.scheduler;

import dev.steppe.kit.LockedDataDirectory;
import dev.steppe.kit.ServerSettings;
import dev.steppe.kit.settings.SettingsBinder;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.tls.TlsSettings;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.scheduler.replication.replica.ReplicaSettings;
import dev.steppe.scheduler.replication.replica.RestoreRequest;
import dev.steppe.scheduler.restore.RestoredStateFactory;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.raft.RaftRecovery;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.JournalAppender;
import dev.steppe.scheduler.store.writer.JournalReplayer;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import dev.steppe.scheduler.store.writer.format.JournalEncoder;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.UUID;

/**
 * {@code steppe server --recover}. The survivor may lack writes that the lost servers had acknowledged, and that agents have
 * acted on. So its state is treated as a restored backup is: it starts a new incarnation, and agents keep their tasks.
 */
public final class LostMajorityRecovery implements RaftRecovery.Rewriter {
    private final JournalReplayer replayer = new JournalReplayer(StateAtJournalPosition.NOTHING);

    private LostMajorityRecovery() {}

    /** Returns the newest index that the server had. */
    public static long run(SettingsBinder settings) {
        JournalSettings journal = settings.bind(JournalSettings.class);
        if (!Files.isDirectory(journal.dataDir())) {
            throw new StartupException("--data-dir " + Problems.quote(journal.dataDir()) + " is not a directory");
        }
        try (ServiceTlsContext tls = new ServiceTlsContext(ServiceRole.SCHEDULER, settings.bind(TlsSettings.class));
                LockedDataDirectory directory = LockedDataDirectory.hold(journal.dataDir())) {
            JournalFactory factory = new JournalFactory(
                    journal,
                    settings.bind(RaftSettings.class),
                    settings.bind(ReplicaSettings.class),
                    settings.bind(ServerSettings.class),
                    settings.bind(SecretSettings.class),
                    tls);
            LostMajorityRecovery recovery = new LostMajorityRecovery();
            RaftRecovery.recover(factory.raftOptions(directory.path()), recovery);
            return recovery.replayer.checkpoint().state().index();
        } catch (IOException | JournalException e) {
            throw new StartupException(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    public void accept(JournalEntry entry) {
        replayer.accept(entry);
    }

    @Override
    public void writeTo(Journal journal, LeaderLease lease) {
        ClusterState survived = replayer.checkpoint().state();
        ClusterState state = RestoredStateFactory.of(
                survived, survived, survived.index() + RestoreRequest.INDEX_GAP, Instant.now(), new SplittableRandom());
        JournalAppender appender = new JournalAppender(journal, lease, JournalPosition.START);
        JournalEncoder.state(state, UUID.randomUUID().toString(), appender::add);
        appender.commit();
    }
}
