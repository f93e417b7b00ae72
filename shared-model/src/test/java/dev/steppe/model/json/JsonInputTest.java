package dev.steppe.model.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Refusal;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonInputTest {
    record Order(
            String jobId,
            @Default("3") int count,
            @Default("10s") Duration delay,
            List<Line> lines,
            @Nullable Line gift) {}

    record Line(String name, @Default("fast") Speed speed) {}

    enum Speed {
        SLOW,
        FAST
    }

    @Test
    void keysMatchInAnyCaseAndNullMeansTheDefault() {
        assertThat(read("{'jobid': 'a', 'COUNT': null, 'lines': [{'name': 'x', 'Speed': ''}]}"))
                .isEqualTo(new Order("a", 3, Duration.ofSeconds(10), List.of(new Line("x", Speed.FAST)), null));
    }

    @Test
    void everyMistakeIsListedUnderItsPath() {
        assertThatThrownBy(() -> read("{'Count': 'many', 'Delay': '5s', 'Lines': [7, {'Speed': 'warp'}]}"))
                .hasMessageContaining("4 problems")
                .hasMessageContaining("Count: must be a whole number")
                .hasMessageContaining("Delay: must be a whole number of nanoseconds")
                .hasMessageContaining("Lines[0]: must be an object, but is 7")
                .hasMessageContaining("Lines[1].Speed: must be one of slow, fast, but is \"warp\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.5", "3000000000", "true", "1e400"})
    void aNumberIsNeverRoundedOrWrapped(String count) {
        assertThatThrownBy(() -> read("{'Count': " + count + "}"))
                .hasMessageContaining("Count: must be a whole number");
    }

    @Test
    void malformedJsonIsRefusedWithItsPlace() {
        assertThatThrownBy(() -> read("{'Count':\n 1,"))
                .hasMessageStartingWith("malformed JSON at line 2")
                .hasMessageNotContaining("Source");
        assertThatThrownBy(() -> read("```json")).hasMessageContaining("Unexpected character ('`'");
        assertThatThrownBy(() -> read("{} {}")).hasMessageStartingWith("malformed JSON");
    }

    @Test
    void deepNestingIsRefusedNotOverflowed() {
        assertThatThrownBy(() -> read("[".repeat(100_000)))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("100 levels");
    }

    @Test
    void aByteOrderMarkChangesNothing() {
        assertThat(read("\uFEFF{'JobID': 'a'}\r\n").jobId()).isEqualTo("a");
    }

    @Test
    void whatIsWrittenReadsBackEqual() {
        Order order = new Order("a", 1, Duration.ofMillis(5), List.of(new Line("x", Speed.SLOW)), null);
        String json = Json.MAPPER.writeValueAsString(order);
        assertThat(json)
                .isEqualTo("{'JobID':'a','Count':1,'Delay':5000000,'Lines':[{'Name':'x','Speed':'slow'}],'Gift':null}"
                        .replace('\'', '"'));
        assertThat(Json.MAPPER.readValue(json, Order.class)).isEqualTo(order);
    }

    private static Order read(String json) {
        return JsonInput.read(json.replace('\'', '"').getBytes(StandardCharsets.UTF_8), Order.class);
    }
}
