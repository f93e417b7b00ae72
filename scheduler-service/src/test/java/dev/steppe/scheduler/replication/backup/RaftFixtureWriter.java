package dev.steppe.scheduler.replication.backup;

import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.raft.LocalRaftGroup;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.JournalAppender;
import dev.steppe.scheduler.store.writer.JournalSnapshotCompactor;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import dev.steppe.scheduler.store.writer.format.JournalEncoder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Writes a Raft journal into {@code raft-FORMAT} of the directory that it is given, with the rows of the first format's backup
 * both in its snapshot and in its log. Run it once for each new format of the Raft journal's own files.
 */
public final class RaftFixtureWriter {
    static final int FORMAT = 1;

    private RaftFixtureWriter() {}

    public static void main(String[] args) throws IOException {
        Path directory = Path.of(args[0]).resolve("raft-" + FORMAT);
        try (InputStream backup = Files.newInputStream(Path.of(args[0]).resolve("1/backup.snap"));
                Journal journal = LocalRaftGroup.lone(directory)) {
            ClusterState state = BackupArchive.read(backup);
            LeaderLease lease =
                    journal.acquire("127.0.0.1:4647", Duration.ofMinutes(1), 0).orElseThrow();
            JournalAppender appender = new JournalAppender(journal, lease, JournalPosition.START);
            JournalEncoder.state(state, "fixture", appender::add);
            appender.commit();
            new JournalSnapshotCompactor(journal, 1)
                    .take(lease, new StateAtJournalPosition(state, "fixture", appender.tail()));
            InProcessSchedulers.eventually().until(() -> journal.read(0).isEmpty());
            JournalEncoder.state(state, "restored", appender::add);
            appender.commit();
        }
    }
}
