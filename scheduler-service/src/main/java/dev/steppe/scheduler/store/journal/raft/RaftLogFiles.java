package dev.steppe.scheduler.store.journal.raft;

import static java.util.Objects.requireNonNull;

import dev.steppe.scheduler.store.journal.JournalException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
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

    /** Every entry starts with its term, which spares most places in a damaged segment a checksum. */
    private static final int TERM_TAG = 8;

    /** The files hold other bytes than were written. */
    static final class DamagedException extends IOException {
        private static final long serialVersionUID = 1;

        DamagedException(String what) {
            super(what);
        }
    }

    private record Segment(Path file, long firstIndex, boolean open) {}

    private RaftLogFiles() {}

    static JournalException.Unusable damaged(Path directory, String what) {
        return new JournalException.Unusable(
                "the Raft data in %s is damaged: %s. Move that directory away and start again. A server of a larger cluster then rejoins it, and a lone one needs a backup restored"
                        .formatted(directory, what));
    }

    /** Cuts off an entry that a power loss left half written, which Ratis would refuse to start on. Nobody was promised it. */
    static void mendTornWrite(Path group) throws IOException {
        for (Segment segment : segments(group)) {
            OptionalInt torn = segment.open() ? parse(segment, _ -> {}) : OptionalInt.empty();
            if (torn.isPresent()) {
                log.warn("Dropping a half-written entry from the end of {}", segment.file());
                try (FileChannel file = FileChannel.open(segment.file(), StandardOpenOption.WRITE)) {
                    file.truncate(torn.getAsInt()).force(true);
                }
            }
        }
    }

    /** Every entry, committed or not, in order. */
    static void forEachEntry(Path group, Consumer<LogEntryProto> entries) throws IOException {
        for (Segment segment : segments(group)) {
            parse(segment, entries);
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

    /** Returns where a torn write begins, if there is one. Damage that has any whole entry behind it is not one. */
    private static OptionalInt parse(Segment segment, Consumer<LogEntryProto> entries) throws IOException {
        byte[] bytes = Files.readAllBytes(segment.file());
        int end = Math.min(HEADER_BYTES, bytes.length);
        for (int length = read(bytes, end, entries); length > 0; length = read(bytes, end, entries)) {
            end += length;
        }
        boolean torn = false;
        for (int at = end; at < bytes.length; at++) {
            if (bytes[at] != 0) {
                torn = true;
                if (!segment.open() || read(bytes, at, _ -> {}) > 0) {
                    throw new DamagedException("%s cannot be read from byte %d"
                            .formatted(segment.file().getFileName(), end));
                }
            }
        }
        return torn ? OptionalInt.of(end) : OptionalInt.empty();
    }

    /** A record is a length, an entry, and the CRC-32C of both. Returns its size, or 0 if no whole one starts there. */
    private static int read(byte[] segment, int at, Consumer<LogEntryProto> entries) {
        CodedInputStream in = CodedInputStream.newInstance(segment, at, segment.length - at);
        try {
            int length = in.readRawVarint32();
            int start = at + in.getTotalBytesRead();
            if (length < 1 || length > segment.length - start - Integer.BYTES || segment[start] != TERM_TAG) {
                return 0;
            }
            in.skipRawBytes(length);
            CRC32C checksum = new CRC32C();
            checksum.update(segment, at, in.getTotalBytesRead());
            if (Integer.reverseBytes(in.readRawLittleEndian32()) != (int) checksum.getValue()) {
                return 0;
            }
            entries.accept(LogEntryProto.parser().parseFrom(segment, start, length));
            return in.getTotalBytesRead();
        } catch (IOException _) {
            return 0;
        }
    }
}
