package dev.steppe.agent.hooks.volume.csi;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A protobuf message by its field numbers. CSI's messages need only numbers, text, maps and other messages. */
final class ProtoMessage {
    private static final int VARINT = 0;
    private static final int FIXED_64 = 1;
    private static final int DELIMITED = 2;
    private static final int FIXED_32 = 5;

    private final List<ProtoField> fields = new ArrayList<>();

    private record ProtoField(
            int number, long value, @Nullable ByteBuffer content) {}

    /** @throws IllegalArgumentException if the bytes are no message */
    static ProtoMessage parse(ByteBuffer bytes) {
        ProtoMessage message = new ProtoMessage();
        for (ByteBuffer rest = bytes.slice(); rest.hasRemaining(); ) {
            long tag = readVarint(rest);
            int number = (int) (tag >>> 3);
            message.fields.add(
                    switch ((int) (tag & 7)) {
                        case VARINT -> new ProtoField(number, readVarint(rest), null);
                        case DELIMITED -> new ProtoField(number, 0, take(rest, readVarint(rest)));
                        case FIXED_64 -> new ProtoField(number, 0, take(rest, Long.BYTES));
                        case FIXED_32 -> new ProtoField(number, 0, take(rest, Integer.BYTES));
                        default -> throw new IllegalArgumentException("unknown wire type");
                    });
        }
        return message;
    }

    ProtoMessage put(int number, long value) {
        fields.add(new ProtoField(number, value, null));
        return this;
    }

    ProtoMessage put(int number, String text) {
        fields.add(new ProtoField(number, 0, StandardCharsets.UTF_8.encode(text)));
        return this;
    }

    ProtoMessage put(int number, ProtoMessage nested) {
        fields.add(new ProtoField(number, 0, ByteBuffer.wrap(nested.toBytes())));
        return this;
    }

    ProtoMessage put(int number, Map<String, String> map) {
        map.forEach((key, value) -> put(number, new ProtoMessage().put(1, key).put(2, value)));
        return this;
    }

    boolean has(int number) {
        return fields.stream().anyMatch(it -> it.number == number);
    }

    long number(int number) {
        return fields.stream()
                .filter(it -> it.number == number)
                .mapToLong(ProtoField::value)
                .reduce(0, (_, last) -> last);
    }

    String text(int number) {
        return texts(number).stream().reduce("", (_, last) -> last);
    }

    List<String> texts(int number) {
        return contents(number)
                .map(it -> StandardCharsets.UTF_8.decode(it).toString())
                .toList();
    }

    ProtoMessage message(int number) {
        return messages(number).stream().reduce(new ProtoMessage(), (_, last) -> last);
    }

    List<ProtoMessage> messages(int number) {
        return contents(number).map(ProtoMessage::parse).toList();
    }

    Map<String, String> map(int number) {
        Map<String, String> map = new TreeMap<>();
        messages(number).forEach(entry -> map.put(entry.text(1), entry.text(2)));
        return map;
    }

    byte[] toBytes() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (ProtoField field : fields) {
            ByteBuffer content = field.content;
            writeVarint(out, (long) field.number << 3 | (content == null ? VARINT : DELIMITED));
            writeVarint(out, content == null ? field.value : content.remaining());
            if (content != null) {
                byte[] bytes = new byte[content.remaining()];
                content.slice().get(bytes);
                out.writeBytes(bytes);
            }
        }
        return out.toByteArray();
    }

    private Stream<ByteBuffer> contents(int number) {
        return fields.stream()
                .filter(it -> it.number == number)
                .flatMap(it -> Stream.ofNullable(it.content))
                .map(ByteBuffer::slice);
    }

    private static ByteBuffer take(ByteBuffer from, long length) {
        if (length < 0 || length > from.remaining()) {
            throw new IllegalArgumentException("a field is cut short");
        }
        ByteBuffer taken = from.slice(from.position(), (int) length);
        from.position(from.position() + (int) length);
        return taken;
    }

    private static long readVarint(ByteBuffer from) {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE && from.hasRemaining(); shift += 7) {
            byte next = from.get();
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw new IllegalArgumentException("a number is cut short");
    }

    private static void writeVarint(ByteArrayOutputStream out, long value) {
        long rest = value;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            out.write((int) (rest | 0x80));
        }
        out.write((int) rest);
    }
}
