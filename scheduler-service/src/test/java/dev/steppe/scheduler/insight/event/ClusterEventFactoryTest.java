package dev.steppe.scheduler.insight.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.DrainStrategy;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ClusterEventFactoryTest {
    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private final List<StateCommit> commits = new ArrayList<>();
    private final EventStreamCommitBuffer backlog = new EventStreamCommitBuffer();

    ClusterEventFactoryTest() {
        writer.listen(commits::add);
        writer.listen(backlog);
    }

    @Test
    void aJobsLifeIsToldUnderItsIdInEveryTopic() {
        writer.run(RegisterJobCommand.of(SampleData.job("noise", 0)));
        writer.run(RegisterJobCommand.of(SampleData.job("shop", 1)));
        Allocation placed = writer.run(tx -> tx.put(SampleData.allocation(tx, "shop", 0, "a")));
        writer.change(tx -> tx.put(placed.withReport(placed.report().withStatus(ClientStatus.RUNNING))));
        writer.change(tx -> JobVersionWriter.purge(tx, SampleData.key("shop")));

        assertThat(told("Job:shop", "Allocation:shop"))
                .containsExactly(
                        "Job JobRegistered",
                        "Job PlanResult",
                        "Allocation PlanResult",
                        "Allocation AllocationUpdated",
                        "Job JobDeregistered");
        assertThat(told("*:shop")).contains("Evaluation EvaluationUpdated");
    }

    @Test
    void nodesBelongToEveryNamespaceAndJobsToTheirOwn() {
        writer.run(RegisterJobCommand.of(SampleData.job("shop", 1).withNamespace("team")));
        Node node = writer.run(tx -> tx.put(SampleData.node("a")));
        writer.change(tx -> tx.put(node.withSchedulingEligibility(Node.Eligibility.INELIGIBLE)));
        writer.change(tx -> tx.put(node.withDrainStrategy(new DrainStrategy(Duration.ZERO, false, null, tx.now()))));
        writer.change(tx -> tx.delete(node));

        assertThat(told())
                .containsExactly(
                        "Node NodeRegistration", "Node NodeEligibility", "Node NodeDrain", "Node NodeDeregistration");
        assertThat(told("NodeDrain")).containsExactly("Node NodeDrain");
    }

    @Test
    void aServiceIsToldUnderItsNameAsItComesAndGoes() {
        ServiceInstance instance = Json.MAPPER.readValue(
                "{\"ID\": \"one\", \"ServiceName\": \"db\", \"Namespace\": \"default\"}", ServiceInstance.class);
        writer.change(tx -> tx.put(instance));
        writer.change(tx -> tx.delete(instance));

        assertThat(told("Service:db")).containsExactly("Service ServiceRegistration", "Service ServiceDeregistration");
        assertThat(told("Service:web")).isEmpty();
    }

    @Test
    void anUnknownTopicIsRefused() {
        assertThatThrownBy(() -> told("Jobs")).hasMessageContaining("did you mean \"Job\"");
    }

    @Test
    void aSubscriberStartsAtWhatIsKeptAndIsToldWhenItFallsBehind() throws Exception {
        outrunTheBacklog();
        ByteArrayOutputStream slow = new ByteArrayOutputStream() {
            @Override
            public void flush() {
                if (toString(StandardCharsets.UTF_8).lines().count() > 1) {
                    outrunTheBacklog();
                }
            }
        };

        new EventStreamWriter(
                        backlog,
                        new EventSubscriberLimits(),
                        new EventTopicFilter(List.of(), _ -> true),
                        () -> {},
                        slow)
                .follow(1);

        List<JsonNode> lines = slow.toString(StandardCharsets.UTF_8)
                .lines()
                .map(Json.MAPPER::readTree)
                .toList();
        List<Long> indexes = lines.subList(1, lines.size() - 1).stream()
                .map(line -> line.path("Index").asLong())
                .toList();
        assertThat(lines.getFirst()).isEmpty();
        assertThat(lines.get(1).at("/Events/0/Payload/Node/ModifyIndex").asLong())
                .isEqualTo(2);
        assertThat(indexes)
                .isEqualTo(LongStream.range(2, 2 + indexes.size()).boxed().toList());
        assertThat(lines.getLast().path("Error").asString())
                .contains("too far behind", "from index " + (indexes.getLast() + 1) + " on");
    }

    @Test
    void aStateThatWasReplacedLeavesAGapButOneThatWasOnlyReloadedDoesNot() throws Exception {
        writer.change(tx -> tx.put(SampleData.node("a")));

        backlog.replaced(writer.state());
        assertThat(backlog.window().commits()).containsOnlyKeys(1L);
        backlog.replaced(writer.state().at(9));
        assertThat(backlog.window().commits()).isEmpty();
        assertThat(backlog.window().droppedThrough()).isEqualTo(9);
    }

    @Test
    void aLargeCommitIsFinishedThoughItIsForgottenMeanwhile() throws Exception {
        writer.change(tx -> IntStream.range(0, 500).forEach(number -> tx.put(SampleData.node("node-" + number))));
        ByteArrayOutputStream slow = new ByteArrayOutputStream() {
            @Override
            public void flush() {
                if (size() > 10) {
                    backlog.replaced(writer.state().at(9));
                }
            }
        };

        new EventStreamWriter(
                        backlog,
                        new EventSubscriberLimits(),
                        new EventTopicFilter(List.of(), _ -> true),
                        () -> {},
                        slow)
                .follow(0);

        List<JsonNode> lines = slow.toString(StandardCharsets.UTF_8)
                .lines()
                .map(Json.MAPPER::readTree)
                .toList();
        assertThat(lines).hasSize(3);
        assertThat(lines.get(1)
                        .path("Events")
                        .valueStream()
                        .map(it -> it.path("Key").asString())
                        .distinct())
                .hasSize(500);
        assertThat(lines.getLast().path("Error").asString()).contains("from index 2 on");
    }

    @Test
    void subscribersAreSentTheVerySameBytes() throws Exception {
        writer.change(tx -> tx.put(SampleData.node("a")));
        EventSubscriberLimits subscribers = new EventSubscriberLimits();
        List<byte[]> events = new ArrayList<>();
        OutputStream once = new ByteArrayOutputStream() {
            @Override
            public void write(byte[] bytes) throws IOException {
                if (new String(bytes, StandardCharsets.UTF_8).contains("Payload")) {
                    events.add(bytes);
                    throw new IOException("enough");
                }
            }
        };

        for (String topic : List.of("*", "Node:a")) {
            EventStreamWriter stream = new EventStreamWriter(
                    backlog, subscribers, new EventTopicFilter(List.of(topic), _ -> true), () -> {}, once);
            assertThatThrownBy(() -> stream.follow(0)).hasMessage("enough");
        }

        assertThat(events.get(1)).isSameAs(events.get(0));
    }

    @Test
    void onlyTheNewestEncodingsAreKept() {
        EventJsonCache encodings = new EventJsonCache(25);
        List<EventJsonCache.CacheSlot> slots =
                Stream.generate(EventJsonCache.CacheSlot::new).limit(3).toList();
        slots.forEach(slot -> encodings.of(slot, () -> new byte[10]));

        assertThat(slots.reversed().stream().map(slot -> encodings.of(slot, () -> new byte[1]).length))
                .containsExactly(10, 10, 1);
    }

    private void outrunTheBacklog() {
        IntStream.rangeClosed(0, EventStreamCommitBuffer.MAX_COMMITS)
                .forEach(_ -> writer.change(tx -> tx.put(SampleData.node("a"))));
    }

    private List<String> told(String... topics) {
        EventTopicFilter interests = new EventTopicFilter(List.of(topics), JobKey.DEFAULT_NAMESPACE::equals);
        return commits.stream()
                .flatMap(commit -> Stream.of(EventTopic.values())
                        .filter(interests::mayWant)
                        .flatMap(topic -> topic.eventsIn(commit))
                        .filter(interests::wants)
                        .map(event -> event.at(commit.index())))
                .map(event -> event.topic() + " " + event.type())
                .toList();
    }
}
