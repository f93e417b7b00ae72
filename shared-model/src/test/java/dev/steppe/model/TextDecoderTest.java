package dev.steppe.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.Charset;
import java.util.List;
import org.junit.jupiter.api.Test;

class TextDecoderTest {
    @Test
    void aByteOrderMarkChoosesTheEncodingAndIsDropped() {
        for (Charset charset : List.of(UTF_8, UTF_16LE, UTF_16BE)) {
            assertThat(TextDecoder.decode("f", "\uFEFFTromsø\r\n".getBytes(charset)))
                    .isEqualTo("Tromsø\r\n");
        }
        assertThat(TextDecoder.decodeExactly("f", "\uFEFFa".getBytes(UTF_8))).isEqualTo("\uFEFFa");
    }

    @Test
    void invalidBytesAreRefusedWithTheirLineAndTheEncoding() {
        assertThatThrownBy(() -> TextDecoder.decode("app.env", "A=1\nCITY=Tromsø\n".getBytes(ISO_8859_1)))
                .hasMessage("app.env:2: this line is not UTF-8; save the file as UTF-8");
        assertThatThrownBy(() -> TextDecoder.decode("cut", new byte[] {-1, -2, 'a'}))
                .hasMessageContaining("not UTF-16");
    }
}
