package dev.steppe.scheduler.replication.backup;

import dev.steppe.kit.LockedDataDirectory;
import dev.steppe.model.Ids;
import dev.steppe.scheduler.replication.replica.JournalLossStateSaver;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.stereotype.Component;

/**
 * Saves the state of a stranded replica (see {@code JournalLossGuard}) in its data directory, as an ordinary backup
 * that only its owner can read.
 */
@Component
final class JournalLossBackupWriter implements JournalLossStateSaver {
    private final Path directory;

    JournalLossBackupWriter(LockedDataDirectory directory) {
        this.directory = directory.path();
    }

    @Override
    public Path save(StateAtJournalPosition checkpoint) throws IOException {
        String name = "rescue-%s-%d.snap"
                .formatted(
                        Ids.shorten(checkpoint.incarnation()),
                        checkpoint.state().index());
        return new BackupArchiveWriter(checkpoint)
                .save(Files.createTempFile(directory, "rescue", ".partial"), directory.resolve(name));
    }
}
