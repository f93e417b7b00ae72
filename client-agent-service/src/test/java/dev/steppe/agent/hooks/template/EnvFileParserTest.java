package dev.steppe.agent.hooks.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.gotemplate.LosslessUtf8Codec;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EnvFileParserTest {
    @Test
    void readsQuotesCommentsAndExports() {
        String text = """
                # comment
                 export A = one two  # trailing
                B="line\\n\\"quoted\\" \\u003c # kept"
                C='$raw\\n'"x"
                D=
                E=a=b\r
                """;
        assertThat(EnvFileParser.parse(text))
                .isEqualTo(
                        Map.of("A", "one two", "B", "line\n\"quoted\" < # kept", "C", "$raw\\nx", "D", "", "E", "a=b"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"hunter2", "A=\"hunter2", "=hunter2", "A=\"\\qhunter2\"", "A=\"hunter2\\"})
    void namesTheBadLineButNeverShowsIt(String line) {
        assertThatThrownBy(() -> EnvFileParser.parse("OK=1\n" + line))
                .hasMessageContaining("line 2")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void dropsAByteOrderMarkAndNamesAnyOtherEncoding() {
        assertThat(EnvFileParser.parse("\uFEFFA=1\r\n\uFEFF# second file\r\nB=é"))
                .isEqualTo(Map.of("A", "1", "B", "é"));
        assertThatThrownBy(() -> EnvFileParser.parse(LosslessUtf8Codec.decode("A=1".getBytes(StandardCharsets.UTF_16))))
                .hasMessageContaining("is UTF-16");
        assertThatThrownBy(() ->
                        EnvFileParser.parse(LosslessUtf8Codec.decode("A=é".getBytes(StandardCharsets.ISO_8859_1))))
                .hasMessageContaining("line 1 of the rendered environment is not UTF-8");
    }
}
