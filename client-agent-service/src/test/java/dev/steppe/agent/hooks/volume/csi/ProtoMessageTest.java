package dev.steppe.agent.hooks.volume.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProtoMessageTest {
    @Test
    void protobufsOwnLibraryReadsWhatIsWrittenAndWritesWhatIsRead() throws InvalidProtocolBufferException {
        String text = "é".repeat(200);
        UnknownFieldSet theirs = UnknownFieldSet.parseFrom(new ProtoMessage()
                .put(1, Long.MAX_VALUE)
                .put(300, text)
                .put(4, Map.of("k", "v"))
                .toBytes());
        assertThat(theirs.getField(1).getVarintList()).containsExactly(Long.MAX_VALUE);
        assertThat(theirs.getField(300).getLengthDelimitedList()).containsExactly(ByteString.copyFromUtf8(text));

        UnknownFieldSet.Field unknown = UnknownFieldSet.Field.newBuilder()
                .addFixed32(1)
                .addFixed64(2)
                .addVarint(-1)
                .build();
        ProtoMessage ours = ProtoMessage.parse(
                ByteBuffer.wrap(theirs.toBuilder().addField(2, unknown).build().toByteArray()));
        assertThat(List.of(ours.number(1), ours.text(300), ours.map(4)))
                .isEqualTo(List.of(Long.MAX_VALUE, text, Map.of("k", "v")));
    }

    @Test
    void aMessageThatIsCutShortIsRefused() {
        byte[] whole = new ProtoMessage().put(1, "x".repeat(200)).toBytes();
        for (int length = 1; length < whole.length; length++) {
            ByteBuffer cut = ByteBuffer.wrap(whole, 0, length);
            assertThatThrownBy(() -> ProtoMessage.parse(cut)).isInstanceOf(IllegalArgumentException.class);
        }
    }
}
