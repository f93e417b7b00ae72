package dev.steppe.scheduler.workload.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DispatchJobCommandTest {
    private static final JobKey ENCODE = SampleData.key("encode");
    private static final Map<String, String> WHO = Map.of("who", "ada");

    private final InMemoryStateWriter writer = new InMemoryStateWriter();

    DispatchJobCommandTest() {
        String fields =
                "'Type': 'batch', 'Meta': {'tone': 'calm'}, 'ParameterizedJob': {'Payload': 'required', 'MetaRequired': ['who']},";
        writer.run(RegisterJobCommand.of(SampleData.job("encode", 1, fields, "")));
    }

    @Test
    void theChildHasThePayloadAndItsMetaOverItsParents() {
        var reply = writer.run(new DispatchJobCommand(ENCODE, "aGk=", WHO, "night", ""));

        Job child = writer.state().jobs().require(SampleData.key(reply.dispatchedJobId()));
        assertThat(child.id()).matches("encode/dispatch-night-1893456000-[0-9a-f]{8}");
        assertThat(child.meta()).isEqualTo(Map.of("tone", "calm", "who", "ada"));
        assertThat(child.payload()).isEqualTo("aGk=");
        assertThat(writer.state().evaluations().require(reply.evalId()).jobKey())
                .isEqualTo(child.key());
        assertThat(writer.state().summaries().require(ENCODE).children().pending())
                .isEqualTo(1);
    }

    @Test
    void aTokenDispatchesOnce() {
        List<String> ids = Stream.of("a", "a", "b", "", "")
                .map(token -> writer.run(new DispatchJobCommand(ENCODE, "aGk=", WHO, "", token))
                        .dispatchedJobId())
                .toList();

        assertThat(ids.get(1)).isEqualTo(ids.getFirst());
        assertThat(Set.copyOf(ids)).hasSize(4);
    }

    @Test
    void everyMistakeIsNamedAndNothingIsWritten() {
        long index = writer.state().index();

        assertThatThrownBy(() -> writer.run(new DispatchJobCommand(ENCODE, "", Map.of("extra", "x"), "", "")))
                .hasMessageContainingAll("requires a payload", "[who]", "[extra]");
        assertThatThrownBy(() -> new DispatchJobCommand(ENCODE, "A".repeat(100_000), WHO, "a/b", ""))
                .hasMessageContainingAll("75000 > 65536", "IdPrefixTemplate");
        assertThat(writer.state().index()).isEqualTo(index);
    }

    @Test
    void anOptionalKeyMayBeGivenOrLeftOut() {
        writer.run(RegisterJobCommand.of(
                SampleData.job("encode", 1, "'Type': 'batch', 'ParameterizedJob': {'MetaOptional': ['who']},", "")));

        for (Map<String, String> meta : List.of(WHO, Map.<String, String>of())) {
            String child =
                    writer.run(new DispatchJobCommand(ENCODE, "", meta, "", "")).dispatchedJobId();
            assertThat(writer.state().jobs().require(SampleData.key(child)).meta())
                    .isEqualTo(meta);
        }
    }
}
