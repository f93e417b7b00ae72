package dev.steppe.scheduler.replication.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.journal.raft.LocalRaftGroup;
import dev.steppe.scheduler.store.journal.redis.LocalRedisServer;
import dev.steppe.scheduler.store.journal.redis.RedisConnectionSettings;
import dev.steppe.scheduler.store.journal.redis.RedisJournal;
import dev.steppe.scheduler.store.journal.sqlite.SqliteJournal;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.JournalReplayer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/** What any release has stored opens whole. The fixtures of a format never change once it is released. */
class ReleasedFormatsTest {
    @TempDir
    Path home;

    static IntStream formats() {
        return IntStream.rangeClosed(1, JournalEntry.FORMAT);
    }

    @ParameterizedTest
    @MethodSource("formats")
    void anEmbeddedJournalOpens(int format) throws IOException {
        copy(format, "journal.db", home.resolve("journal.db"));
        try (Journal journal = new SqliteJournal(home)) {
            assertHoldsEveryRow(replay(journal), format);
        }
    }

    @ParameterizedTest
    @MethodSource("formats")
    void aJournalOnRedisOpens(int format) throws IOException {
        int port = LocalRedisServer.freePort();
        copy(
                format,
                "redis.rdb",
                Files.createDirectories(home.resolve("redis-" + port)).resolve("dump.rdb"));
        // Redis reads a dump only while it keeps no log.
        try (LocalRedisServer redis = LocalRedisServer.server(home, port, "--appendonly", "no")) {
            redis.cli("CONFIG", "SET", "appendonly", "yes");
            try (Journal journal = new RedisJournal(RedisConnectionSettings.of(redis.url()), "global")) {
                assertHoldsEveryRow(replay(journal), format);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("formats")
    void aBackupOpens(int format) throws IOException {
        try (InputStream backup = fixture(format, "backup.snap")) {
            assertHoldsEveryRow(BackupArchive.read(backup), format);
        }
    }

    static IntStream raftFormats() {
        return IntStream.rangeClosed(1, RaftFixtureWriter.FORMAT);
    }

    @ParameterizedTest
    @MethodSource("raftFormats")
    void aRaftJournalOpens(int format) throws IOException {
        FileSystemUtils.copyRecursively(Path.of("src/test/resources/formats/raft-" + format), home);
        try (Journal journal = LocalRaftGroup.lone(home)) {
            assertThat(journal.status().head())
                    .isNotEqualTo(journal.status().snapshot().at());
            assertHoldsEveryRow(replay(journal), 1);
        }
    }

    private static ClusterState replay(Journal journal) {
        JournalStatus status = journal.status();
        JournalReplayer replay = new JournalReplayer(JournalReplayer.load(journal, status.snapshot()));
        while (!replay.position().equals(status.head())) {
            List<JournalEntry> entries = journal.read(replay.position().sequence());
            assertThat(entries).isNotEmpty().allSatisfy(replay::accept);
        }
        return replay.checkpoint().state();
    }

    private static void assertHoldsEveryRow(ClusterState state, int format) throws IOException {
        try (InputStream rows = fixture(format, "rows.json")) {
            assertHolds("", Json.parse(rows.readAllBytes()), FormatFixtureWriter.rowsOf(state));
        }
    }

    /** A later release may add fields and tables, but loses and changes none. */
    private static void assertHolds(String path, JsonNode stored, JsonNode read) {
        if (stored.isObject()) {
            stored.forEachEntry((name, value) -> assertHolds(path + "/" + name, value, read.path(name)));
        } else if (stored.isArray()) {
            assertThat(read.size()).as(path).isEqualTo(stored.size());
            IntStream.range(0, stored.size()).forEach(at -> assertHolds(path + "/" + at, stored.get(at), read.get(at)));
        } else {
            assertThat(read).as(path).isEqualTo(stored);
        }
    }

    private static void copy(int format, String name, Path target) throws IOException {
        try (InputStream file = fixture(format, name)) {
            Files.copy(file, target);
        }
    }

    private static InputStream fixture(int format, String name) {
        return ReleasedFormatsTest.class.getResourceAsStream("/formats/" + format + "/" + name);
    }
}
