package dev.steppe.scheduler.store.journal.raft;

import static java.util.Objects.requireNonNull;

import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;

/**
 * A snapshot on disk: its chunks, each after its length, and then a length of zero. The name says after which Raft entry
 * the log must be replayed. Ratis copies the file to a server that has fallen behind the log.
 */
record RaftSnapshotFile(Path file, TermIndex covers, JournalSnapshot snapshot, List<Long> offsets) {
    private static final Pattern NAME = Pattern.compile("snapshot\\.(\\d+)_(\\d+)");

    /** The newest snapshot in the group's storage. It is checked whole, so that a damaged one is never passed on. */
    static Optional<RaftSnapshotFile> newest(Path group) throws IOException {
        NavigableMap<TermIndex, Path> found = new TreeMap<>();
        for (Path file : RaftLogFiles.list(directory(group))) {
            Matcher name = NAME.matcher(file.getFileName().toString());
            if (name.matches()) {
                found.put(TermIndex.valueOf(Long.parseLong(name.group(1)), Long.parseLong(name.group(2))), file);
            }
        }
        if (found.isEmpty()) {
            return Optional.empty();
        }
        Path file = found.lastEntry().getValue();
        try {
            RaftSnapshotFile newest = open(file, found.lastKey());
            for (int number = 0; number < newest.offsets().size(); number++) {
                var _ = newest.chunk(number);
            }
            return Optional.of(newest);
        } catch (EOFException _) {
            throw new RaftLogFiles.DamagedException(file.getFileName() + " is cut short");
        } catch (JournalException.Unusable e) {
            throw new RaftLogFiles.DamagedException("in " + file.getFileName() + ", " + e.getMessage());
        }
    }

    /** Adds a chunk to an unfinished snapshot, which chunk 0 starts. */
    static void stage(Path partial, int number, JournalEntry chunk) throws IOException {
        try (DataOutputStream out = new DataOutputStream(new FileOutputStream(partial.toFile(), number > 0))) {
            out.writeInt(chunk.bytes().length);
            out.write(chunk.bytes());
        }
    }

    static void finish(Path partial) throws IOException {
        Files.write(partial, new byte[Integer.BYTES], StandardOpenOption.APPEND);
        RaftLogFiles.sync(partial);
    }

    static RaftSnapshotFile publish(Path partial, Path group, TermIndex covers) throws IOException {
        Path file = Files.createDirectories(directory(group))
                .resolve("snapshot.%d_%d".formatted(covers.getTerm(), covers.getIndex()));
        RaftLogFiles.moveDurably(partial, file);
        return open(file, covers);
    }

    Optional<JournalEntry> chunk(int number) throws IOException {
        if (number >= offsets.size()) {
            return Optional.empty();
        }
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            return Optional.of(read(in, offsets.get(number)));
        }
    }

    SnapshotInfo info() {
        return new SingleFileSnapshotInfo(new FileInfo(file, null), covers);
    }

    void deleteOlder() throws IOException {
        for (Path other : RaftLogFiles.list(requireNonNull(file.getParent()))) {
            if (!other.equals(file)) {
                Files.deleteIfExists(other);
            }
        }
    }

    private static Path directory(Path group) {
        return group.resolve("sm");
    }

    private static RaftSnapshotFile open(Path file, TermIndex covers) throws IOException {
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            List<Long> offsets = new ArrayList<>();
            for (int length = in.readInt(); length > 0; length = in.readInt()) {
                offsets.add(in.getFilePointer() - Integer.BYTES);
                in.seek(in.getFilePointer() + length);
            }
            if (offsets.isEmpty() || in.getFilePointer() != in.length()) {
                throw new EOFException(file + " does not end where its chunks do");
            }
            JournalSnapshot snapshot = new JournalSnapshot(
                    read(in, offsets.getFirst()).previous(),
                    read(in, offsets.getLast()).position());
            return new RaftSnapshotFile(file, covers, snapshot, offsets);
        }
    }

    private static JournalEntry read(RandomAccessFile in, long offset) throws IOException {
        in.seek(offset);
        byte[] frame = new byte[in.readInt()];
        in.readFully(frame);
        return JournalEntry.parse(frame);
    }
}
