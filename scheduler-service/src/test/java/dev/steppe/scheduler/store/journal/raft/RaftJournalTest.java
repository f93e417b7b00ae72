package dev.steppe.scheduler.store.journal.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalContract;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.LeaderLease;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RaftJournalTest extends JournalContract {
    @TempDir
    Path home;

    @Override
    protected Journal open() {
        return LocalRaftGroup.lone(home);
    }

    @Test
    void aSnapshotMayEndInTheMiddleOfAnAppend() {
        List<JournalEntry> entries = chain(append("one"), "two", "three");
        journal.append(lease, entries, 0);
        JournalEntry chunk = chain(entries.getFirst().position(), "state").getFirst();
        journal.stageChunk(lease, 0, chunk);
        journal.publishSnapshot(lease, new JournalSnapshot(chunk.previous(), chunk.position()));
        journal.trim(lease);
        journal.close();
        journal = open();

        assertThat(journal.status().head()).isEqualTo(entries.getLast().position());
        assertThat(texts(journal.read(2))).containsExactly("three");
    }

    @Test
    void dropsAWriteThatWasTornAndGoesOn() throws IOException {
        append("whole");
        append("torn by a power loss");
        overwrite("a power loss", new byte[64]);

        lease = reopen();
        append("later");
        reopen();

        assertThat(texts(journal.read(0))).containsExactly("whole", "later");
    }

    /** A bad sector takes several entries with it. */
    @ParameterizedTest
    @ValueSource(ints = {1, 512})
    void neitherStartsOnNorRecoversALogThatIsDamagedBeforeItsEnd(int bytes) throws IOException {
        append("rotten");
        for (int i = 0; i < 12; i++) {
            append("acknowledged");
        }
        awaitAdmission();
        overwrite("rotten", new byte[bytes]);
        assertUnusable("is damaged");
    }

    @Test
    void neitherVotesNorRecoversWithoutItsLog() throws IOException {
        append("one");
        awaitAdmission();
        journal.close();
        Files.delete(file("log_inprogress"));
        assertUnusable("is missing");
    }

    @Test
    void neitherStartsNorRecoversWithASnapshotThatIsDamagedOrGone() throws IOException {
        JournalPosition at = append("x".repeat(5 << 20));
        List<JournalEntry> chunks = chain(at, "first", "rotten", "last");
        for (int number = 0; number < chunks.size(); number++) {
            journal.stageChunk(lease, number, chunks.get(number));
        }
        journal.publishSnapshot(lease, new JournalSnapshot(at, chunks.getLast().position()));
        Path firstSegment = file("log_0-");
        journal.trim(lease);
        LocalRaftGroup.eventually(() -> firstSegment, Files::notExists);
        awaitAdmission();
        journal.close();

        Path snapshot = file("snapshot.");
        String bytes = Files.readString(snapshot, StandardCharsets.ISO_8859_1);
        Files.writeString(snapshot, bytes.replace("rotten", "ROTTEN"), StandardCharsets.ISO_8859_1);
        assertUnusable("checksum does not match");
        Files.delete(snapshot);
        assertUnusable("is missing");
    }

    @Test
    void aRecoveryByRootLeavesTheFilesToTheServersUser() throws IOException {
        assumeTrue(Files.getAttribute(home, "unix:uid").equals(0), "only root can give files away");
        append("one");
        awaitAdmission();
        journal.close();
        Files.setAttribute(home, "unix:uid", 61_234);
        RaftGroupTest.recover(LocalRaftGroup.loneOptions(home));
        try (Stream<Path> files = Files.walk(home)) {
            assertThat(files)
                    .allSatisfy(file ->
                            assertThat(Files.getAttribute(file, "unix:uid")).isEqualTo(61_234));
        }
    }

    @Test
    void refusesDataFromANewerRelease() throws IOException {
        journal.close();
        Path file = home.resolve("member.json");
        Files.writeString(file, Files.readString(file).replace("\"Format\":1", "\"Format\":99"));

        assertThatThrownBy(this::open)
                .isInstanceOf(JournalException.Unusable.class)
                .hasMessageContaining("newer release");
    }

    private void awaitAdmission() {
        LocalRaftGroup.eventually(() -> RaftIdentity.read(home).orElseThrow(), RaftIdentity::admitted);
    }

    private void assertUnusable(String why) {
        assertThatThrownBy(this::open)
                .isInstanceOf(JournalException.Unusable.class)
                .hasMessageContaining(why);
        assertThatThrownBy(() -> RaftGroupTest.recover(LocalRaftGroup.loneOptions(home)))
                .isInstanceOf(JournalException.Unusable.class)
                .hasMessageContaining(why);
    }

    private LeaderLease reopen() {
        journal.close();
        journal = open();
        return journal.acquire("a:1", TERM, 0).orElseThrow();
    }

    private void overwrite(String text, byte[] with) throws IOException {
        journal.close();
        int at = Files.readString(file("log_inprogress"), StandardCharsets.ISO_8859_1)
                .indexOf(text);
        try (RandomAccessFile file = new RandomAccessFile(file("log_inprogress").toFile(), "rw")) {
            file.seek(at);
            file.write(with);
        }
    }

    private Path file(String prefix) throws IOException {
        try (Stream<Path> files = Files.walk(home)) {
            return files.filter(file -> file.getFileName().toString().startsWith(prefix))
                    .findFirst()
                    .orElseThrow();
        }
    }
}
