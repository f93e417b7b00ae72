package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;

/**
 * How an append is stored in the Raft log: its entries, each after its length, cut into fragments that are one Raft entry
 * each. So an append may be of any size, while Ratis's buffers stay small. An instance puts fragments together again.
 */
final class AppendFragments {
    static final int FRAGMENT_BYTES = 512 << 10;

    private static final int FORMAT = 1;
    private static final int HEADER_BYTES = 6;

    private ByteString gathered = ByteString.EMPTY;
    private int expected;

    static List<ByteString> split(List<JournalEntry> entries) {
        ByteBuffer whole = ByteBuffer.allocate(entries.stream()
                .mapToInt(entry -> Integer.BYTES + entry.bytes().length)
                .sum());
        entries.forEach(entry -> whole.putInt(entry.bytes().length).put(entry.bytes()));
        List<ByteString> fragments = new ArrayList<>();
        for (int at = 0; at < whole.capacity(); at += FRAGMENT_BYTES) {
            int length = Math.min(FRAGMENT_BYTES, whole.capacity() - at);
            fragments.add(UnsafeByteOperations.unsafeWrap(ByteBuffer.allocate(HEADER_BYTES + length)
                    .put((byte) FORMAT)
                    .put((byte) (at + length == whole.capacity() ? 1 : 0))
                    .putInt(fragments.size())
                    .put(whole.array(), at, length)
                    .array()));
        }
        return fragments;
    }

    static boolean isFirst(LogEntryProto entry) {
        return data(entry).asReadOnlyByteBuffer().slice().getInt(2) == 0;
    }

    /** The entries of the append that this fragment completes, or none. An append with a fragment missing is dropped. */
    List<JournalEntry> accept(LogEntryProto entry) {
        if (!entry.hasStateMachineLogEntry()) {
            return List.of();
        }
        ByteBuffer header = data(entry).asReadOnlyByteBuffer();
        int format = header.get();
        if (format > FORMAT) {
            throw JournalException.Unusable.newer("an entry of the Raft log", format, FORMAT);
        }
        boolean last = header.get() == 1;
        int number = header.getInt();
        if (number != 0 && number != expected) {
            return List.of();
        }
        ByteString soFar =
                (number == 0 ? ByteString.EMPTY : gathered).concat(data(entry).substring(HEADER_BYTES));
        gathered = last ? ByteString.EMPTY : soFar;
        expected = last ? 0 : number + 1;
        return last ? entries(soFar.asReadOnlyByteBuffer()) : List.of();
    }

    /** Those of an append's entries that come after {@code head}. A snapshot may end in the middle of an append. */
    static List<JournalEntry> continuing(JournalPosition head, List<JournalEntry> entries) {
        return entries.stream()
                .dropWhile(entry -> !entry.previous().equals(head))
                .toList();
    }

    private static ByteString data(LogEntryProto entry) {
        return entry.getStateMachineLogEntry().getLogData();
    }

    private static List<JournalEntry> entries(ByteBuffer whole) {
        List<JournalEntry> entries = new ArrayList<>();
        while (whole.hasRemaining()) {
            byte[] frame = new byte[whole.getInt()];
            whole.get(frame);
            entries.add(JournalEntry.parse(frame));
        }
        return entries;
    }
}
