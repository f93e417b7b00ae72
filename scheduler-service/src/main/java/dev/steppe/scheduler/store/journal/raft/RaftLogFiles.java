package dev.steppe.scheduler.store.journal.raft;

import static java.util.Objects.requireNonNull;

import dev.steppe.scheduler.store.journal.JournalException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads Ratis's log segments while Ratis is not running: to mend a torn write, and to recover from a lost majority. */
final class RaftLogFiles {
    private static final Logger log = LoggerFactory.getLogger(RaftLogFiles.class);
    private static final Pattern SEGMENT = Pattern.compile("log_(inprogress_)?(\\d+)(-\\d+)?");
    private static final int HEADER_BYTES = "RaftLog1".length();

    private record Segment(Path file, long firstIndex, boolean open) {}

    private RaftLogFiles() {}

    static JournalException.Unusable damaged(Path directory, String what) {
        return new JournalException.Unusable(
                "the Raft data in %s is damaged: %s. Move that directory away and start again. A server of a larger cluster then rejoins it, and a lone one needs a backup restored"
                        .formatted(directory, what));
    }

    /**
     * Cuts off an entry that a power loss left half written, which Ratis would refuse to start on. Nobody was promised
     * that entry. Damage that has another entry behind it is not a torn write, and is left for Ratis to refuse.
     */
    static void mendTornWrite(Path group) throws IOException {
        for (Segment segment : segments(group)) {
            if (!segment.open()) {
                continue;
            }
            byte[] bytes = Files.readAllBytes(segment.file());
            List<LogEntryProto> whole = new ArrayList<>();
            int end = parse(bytes, whole::add);
            String rest = new String(bytes, end, bytes.length - end, StandardCharsets.ISO_8859_1);
            if (rest.chars().allMatch(padding -> padding == 0)) {
                continue;
            }
            // Every entry starts with its term and index, and a segment holds one term.
            String following = LogEntryProto.newBuilder()
                    .setTerm(whole.isEmpty() ? 0 : whole.getLast().getTerm())
                    .setIndex(segment.firstIndex() + whole.size() + 1)
                    .build()
                    .toByteString()
                    .toString(StandardCharsets.ISO_8859_1);
            if (!rest.contains(following)) {
                log.warn("Dropping a half-written entry from the end of {}", segment.file());
                try (FileChannel file = FileChannel.open(segment.file(), StandardOpenOption.WRITE)) {
                    file.truncate(end).force(true);
                }
            }
        }
    }

    /** Every entry that can be read, committed or not, in order. */
    static void forEachEntry(Path group, Consumer<LogEntryProto> entries) throws IOException {
        for (Segment segment : segments(group)) {
            parse(Files.readAllBytes(segment.file()), entries);
        }
    }

    static boolean exist(Path group) throws IOException {
        return !segments(group).isEmpty();
    }

    static void moveDurably(Path from, Path to) throws IOException {
        sync(from);
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
        sync(requireNonNull(to.getParent()));
    }

    static void sync(Path path) throws IOException {
        try (FileChannel file = FileChannel.open(path)) {
            file.force(true);
        }
    }

    static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.toList();
        } catch (NoSuchFileException _) {
            return List.of();
        }
    }

    private static List<Segment> segments(Path group) throws IOException {
        List<Segment> segments = new ArrayList<>();
        for (Path file : list(group.resolve("current"))) {
            Matcher name = SEGMENT.matcher(file.getFileName().toString());
            if (name.matches()) {
                segments.add(new Segment(file, Long.parseLong(name.group(2)), name.group(1) != null));
            }
        }
        segments.sort(Comparator.comparingLong(Segment::firstIndex));
        return segments;
    }

    /** A record is a length, an entry, and the CRC-32C of both. Returns where the last whole one ends. */
    private static int parse(byte[] segment, Consumer<LogEntryProto> entries) {
        int at = Math.min(HEADER_BYTES, segment.length);
        try {
            while (at < segment.length && segment[at] != 0) {
                CodedInputStream in = CodedInputStream.newInstance(segment, at, segment.length - at);
                byte[] entry = in.readByteArray();
                CRC32C checksum = new CRC32C();
                checksum.update(segment, at, in.getTotalBytesRead());
                if (Integer.reverseBytes(in.readRawLittleEndian32()) != (int) checksum.getValue()) {
                    break;
                }
                entries.accept(LogEntryProto.parseFrom(entry));
                at += in.getTotalBytesRead();
            }
        } catch (IOException _) {
            // The segment ends within a record.
        }
        return at;
    }
}
