package dev.steppe.scheduler.store.journal;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** A payload in its stored frame: versioned, checksummed, and chained to the entry before it. */
public final class JournalEntry {
    /** The version of the frame and of the payloads' encoding. What the rows may hold goes by the feature version. */
    public static final int FORMAT = 1;

    private static final int HASH_OFFSET = 1;
    private static final int SEQUENCE_OFFSET = 9;
    private static final int PREVIOUS_HASH_OFFSET = 25;
    private static final int PAYLOAD_OFFSET = 33;

    private final byte[] bytes;
    private final ByteBuffer frame;

    private JournalEntry(byte[] bytes) {
        this.bytes = bytes;
        this.frame = ByteBuffer.wrap(bytes);
    }

    public static JournalEntry after(JournalPosition previous, long epoch, byte[] payload) {
        ByteBuffer frame = ByteBuffer.allocate(PAYLOAD_OFFSET + payload.length)
                .put((byte) FORMAT)
                .putLong(0)
                .putLong(previous.sequence() + 1)
                .putLong(epoch)
                .putLong(previous.hash())
                .put(payload);
        return new JournalEntry(frame.putLong(HASH_OFFSET, hash(frame.array())).array());
    }

    /** Checks a stored frame, and keeps the array. */
    public static JournalEntry parse(byte[] bytes) {
        ByteBuffer frame = ByteBuffer.wrap(bytes);
        if (bytes.length < PAYLOAD_OFFSET || bytes[0] < 1 || frame.getLong(HASH_OFFSET) != hash(bytes)) {
            throw new JournalException.Unusable("an entry is damaged: its checksum does not match");
        }
        if (bytes[0] > FORMAT) {
            throw JournalException.Unusable.newer("an entry", bytes[0], FORMAT);
        }
        return new JournalEntry(bytes);
    }

    public JournalPosition position() {
        return new JournalPosition(frame.getLong(SEQUENCE_OFFSET), frame.getLong(HASH_OFFSET));
    }

    public JournalPosition previous() {
        return new JournalPosition(frame.getLong(SEQUENCE_OFFSET) - 1, frame.getLong(PREVIOUS_HASH_OFFSET));
    }

    /** A view of the payload, backed by the frame's array. */
    public ByteBuffer payload() {
        return frame.slice(PAYLOAD_OFFSET, frame.capacity() - PAYLOAD_OFFSET);
    }

    /** The frame itself, not a copy. */
    public byte[] bytes() {
        return bytes;
    }

    /** Two different CRCs make 64 bits at memory speed. They guard against accidents, not against forgery. */
    private static long hash(byte[] frame) {
        CRC32C high = new CRC32C();
        CRC32 low = new CRC32();
        high.update(frame, SEQUENCE_OFFSET, frame.length - SEQUENCE_OFFSET);
        low.update(frame, SEQUENCE_OFFSET, frame.length - SEQUENCE_OFFSET);
        return high.getValue() << 32 | low.getValue();
    }
}
