package dev.steppe.scheduler.store.journal.raft;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalContract;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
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

    @Test
    void refusesALogThatIsDamagedBeforeItsEnd() throws IOException {
        append("rotten");
        append("acknowledged");
        overwrite("rotten", "ROTTEN".getBytes(UTF_8));

        assertThatThrownBy(this::open)
                .isInstanceOf(JournalException.Unusable.class)
                .hasMessageContaining("is damaged");
    }

    @Test
    void refusesToVoteWithoutItsLog() throws IOException {
        append("one");
        LocalRaftGroup.eventually(() -> RaftIdentity.read(home).orElseThrow(), RaftIdentity::admitted);
        journal.close();
        Files.delete(openSegment());

        assertThatThrownBy(this::open)
                .isInstanceOf(JournalException.Unusable.class)
                .hasMessageContaining("is missing");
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

    private LeaderLease reopen() {
        journal.close();
        journal = open();
        return journal.acquire("a:1", TERM, 0).orElseThrow();
    }

    private void overwrite(String text, byte[] with) throws IOException {
        journal.close();
        int at = Files.readString(openSegment(), StandardCharsets.ISO_8859_1).indexOf(text);
        try (RandomAccessFile file = new RandomAccessFile(openSegment().toFile(), "rw")) {
            file.seek(at);
            file.write(with);
        }
    }

    private Path openSegment() throws IOException {
        try (Stream<Path> files = Files.walk(home)) {
            return files.filter(file -> file.getFileName().toString().startsWith("log_inprogress"))
                    .findFirst()
                    .orElseThrow();
        }
    }
}
