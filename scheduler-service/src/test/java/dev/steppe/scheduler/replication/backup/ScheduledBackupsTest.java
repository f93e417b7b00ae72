package dev.steppe.scheduler.replication.backup;

import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.eventually;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.RunningService;
import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateAtJournalPosition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScheduledBackupsTest {
    private static final Instant NOON = Instant.parse("2030-01-01T12:00:00Z");

    @TempDir
    Path home;

    @Test
    void theLeadersBackupsRestoreAndItSaysWhenTheyFail() throws IOException {
        Path directory = home.resolve("backups");
        try (InProcessSchedulers schedulers = new InProcessSchedulers(home)) {
            RunningService scheduler = schedulers.start(
                    "a", "--backup-dir", "" + directory, "--backup-interval", "1s", "--backup-keep", "100");
            ScheduledBackups backups = scheduler.bean(ScheduledBackups.class);
            eventually().until(() -> backups.status().last().isAfter(Instant.EPOCH));
            InProcessSchedulers.write(scheduler, "kept");
            Instant written = Instant.now();
            eventually().until(() -> backups.status().last().isAfter(written));
            Path backup =
                    new BackupDirectory(directory, "global").list().getFirst().file();
            InProcessSchedulers.write(scheduler, "later");

            assertThat(schedulers
                            .send(scheduler, "PUT", "/v1/operator/snapshot", Files.readAllBytes(backup))
                            .statusCode())
                    .isEqualTo(200);

            assertThat(InProcessSchedulers.keys(scheduler)).containsExactly("kept");
            assertThat(Files.getPosixFilePermissions(backup)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
            Files.move(directory, home.resolve("away"));
            eventually()
                    .until(() ->
                            text(schedulers.get(scheduler, "/v1/steppe/doctor")).contains("the last attempt failed"));
            Files.createDirectory(directory);
            eventually().until(() -> backups.status().failure().isEmpty());
        }
    }

    @Test
    void theNewestAreKeptAndSoIsTheLastOfAnEarlierIncarnation() throws IOException {
        BackupDirectory directory = new BackupDirectory(home, "eu");
        for (String name : List.of(
                "eu-20300101T080000Z-old.snap",
                "eu-20300101T090000Z-old.snap",
                "eu-20300101T100000Z-new.snap",
                "eu-20300101T110000Z-new.snap",
                "eu-west-20200101T000000Z-new.snap",
                "by-hand.snap",
                ".eu+1.partial")) {
            Files.createFile(home.resolve(name));
        }

        directory.prune(directory.save(emptyState(), NOON), 2);

        assertThat(home.toFile().list())
                .containsExactlyInAnyOrder(
                        "eu-20300101T090000Z-old.snap",
                        "eu-20300101T110000Z-new.snap",
                        "eu-20300101T120000Z-new.snap",
                        "eu-west-20200101T000000Z-new.snap",
                        "by-hand.snap");
    }

    @Test
    void aBackupFromTheFutureDoesNotPushOutTheOneJustTaken() throws IOException {
        BackupDirectory directory = new BackupDirectory(home, "eu");
        Files.createFile(home.resolve("eu-20990101T000000Z-new.snap"));

        Path saved = directory.save(emptyState(), NOON);
        directory.prune(saved, 1);

        assertThat(saved).exists();
    }

    @Test
    void aDirectoryThatCannotBeWrittenIsRefusedAtTheStart() throws IOException {
        Path file = Files.createFile(home.resolve("file"));

        assertThatThrownBy(new BackupDirectory(file, "eu")::requireWritable)
                .hasMessageContaining("choose another --backup-dir");
    }

    @Test
    void aScheduleWithNoDirectoryIsRefused() {
        try (InProcessSchedulers schedulers = new InProcessSchedulers(home)) {
            assertThatThrownBy(() -> schedulers.start("a", "--backup-interval", "10m"))
                    .hasStackTraceContaining("need a --backup-dir");
        }
    }

    private static StateAtJournalPosition emptyState() {
        return new StateAtJournalPosition(ClusterState.EMPTY, "new", JournalPosition.START);
    }
}
