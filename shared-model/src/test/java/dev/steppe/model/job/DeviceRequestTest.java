package dev.steppe.model.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Amount;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeviceRequestTest {
    private final Problems problems = new Problems();

    @Test
    void aBlockIsTheSameHoweverItsClientSpellsItAndAfterItIsStored() {
        Job terse = read("{'name': 'gpu', 'affinities': [{'LTarget': '${device.model}', 'RTarget': 'T4'}]}");
        Job full = read(
                "{'Name': 'gpu', 'Count': 1, 'Constraints': null, 'Affinities': [{'LTarget': '${device.model}', 'Operand': '=', 'RTarget': 'T4', 'Weight': 50}]}");

        assertThat(problems.errors()).isEmpty();
        assertThat(terse).isEqualTo(full).isEqualTo(Json.MAPPER.readValue(Json.bytes(terse), Job.class));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
        {}                                   | Devices[0].Name: must be TYPE
        null                                 | Devices[0]
        'gpu'                                | Devices[0]: must be an object
        {'Name': 'nvidia//T4'}               | Devices[0].Name: must be TYPE
        {'Name': 'gpu', 'Count': 0}          | Devices[0].Count
        {'Name': 'gpu', 'Count': 257}        | Devices[0].Count
        {'Name': 'gpu', 'Count': 'two'}      | Devices[0].Count: must be a whole number
        {'Name': 'gpu', 'Constraints': [{'LTarget': '${attr.memory}', 'RTarget': '1'}]}                     | nothing that a device has
        {'Name': 'gpu', 'Constraints': [{'LTarget': '${device.model}', 'Operand': '~=', 'RTarget': '1'}]}   | unknown constraint operator
        {'Name': 'gpu', 'Constraints': [{'Operand': 'distinct_hosts'}]}                                     | cannot stand on a device
        {'Name': 'gpu', 'Affinities': [{'LTarget': '${device.model}', 'RTarget': 'T4', 'Weight': 101}]}     | Weight
        """)
    void aMistakeIsRefusedUnderItsPath(String block, String message) {
        read(block);

        assertThat(problems.errors()).anyMatch(it -> it.contains(message));
    }

    @ParameterizedTest
    @CsvSource({"16, has no unit", "16 Gib, is unknown"})
    void aSizeThatCannotMatchIsWarnedOf(String size, String message) {
        read("{'Name': 'gpu', 'Constraints': [{'LTarget': '${device.attr.memory}', 'Operand': '>', 'RTarget': '%s'}]}"
                .formatted(size));

        assertThat(problems.warnings()).anyMatch(it -> it.contains(message));
    }

    @Test
    void anAmountWithoutNamedResourcesIsWrittenAsItAlwaysWas() {
        Amount plain = new Amount(1, 2, 3);
        Amount card = Amount.ofNamed(Map.of("a/b[c]", 2L));

        assertThat(Json.MAPPER.writeValueAsString(plain)).isEqualTo("{\"CPU\":1,\"MemoryMB\":2,\"DiskMB\":3}");
        assertThat(Json.MAPPER.readValue(Json.bytes(plain), Amount.class))
                .isEqualTo(plain)
                .isEqualTo(plain.plus(card).minus(card));
        assertThat(card.fitsIn(plain)).isFalse();
        assertThat(card.fitsIn(plain.plus(card))).isTrue();
    }

    private Job read(String block) {
        String job =
                "{'ID': 'j', 'TaskGroups': [{'Name': 'g', 'Tasks': [{'Name': 't', 'Driver': 'raw_exec', 'Config': {'command': 'x'}, 'Resources': {'Devices': [%s]}}]}]}"
                        .formatted(block);
        return JobReader.read(Json.MAPPER.readTree(job.replace('\'', '"')), problems);
    }
}
