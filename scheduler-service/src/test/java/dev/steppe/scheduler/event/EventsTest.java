package dev.steppe.scheduler.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.DrainStrategy;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.job.RegisterJob;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.Commit;
import dev.steppe.scheduler.state.JobHistory;
import dev.steppe.scheduler.testing.MemoryWriter;
import dev.steppe.scheduler.testing.Samples;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class EventsTest {
    private final MemoryWriter writer = new MemoryWriter();
    private final List<Commit> commits = new ArrayList<>();
    private final Backlog backlog = new Backlog();

    EventsTest() {
        writer.listen(commits::add);
        writer.listen(backlog);
    }

    @Test
    void aJobsLifeIsToldUnderItsIdInEveryTopic() {
        writer.run(RegisterJob.of(Samples.job("noise", 0)));
        writer.run(RegisterJob.of(Samples.job("shop", 1)));
        Allocation placed = writer.run(tx -> tx.put(Samples.allocation(tx, "shop", 0, "a")));
        writer.change(tx -> tx.put(placed.withReport(placed.report().withStatus(ClientStatus.RUNNING))));
        writer.change(tx -> JobHistory.purge(tx, Samples.key("shop")));

        assertThat(told("Job:shop", "Allocation:shop"))
                .containsExactly(
                        "Job JobRegistered",
                        "Job AllocationUpdated",
                        "Allocation PlanResult",
                        "Allocation AllocationUpdated",
                        "Job JobDeregistered");
        assertThat(told("*:shop")).contains("Evaluation EvaluationUpdated");
    }

    @Test
    void nodesBelongToEveryNamespaceAndJobsToTheirOwn() {
        writer.run(RegisterJob.of(Samples.job("shop", 1).withNamespace("team")));
        Node node = writer.run(tx -> tx.put(Samples.node("a")));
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
                if (toString(StandardCharsets.UTF_8).lines().count() == 2) {
                    outrunTheBacklog();
                }
            }
        };

        new EventStream(backlog, new Interests(List.of(), _ -> true), () -> {}, slow).follow(1);

        List<JsonNode> lines = slow.toString(StandardCharsets.UTF_8)
                .lines()
                .map(Json.MAPPER::readTree)
                .toList();
        assertThat(lines).hasSize(3);
        assertThat(lines.getFirst()).isEmpty();
        assertThat(lines.get(1).at("/Events/0/Payload/Node/ModifyIndex").asLong())
                .isEqualTo(lines.get(1).path("Index").asLong())
                .isEqualTo(2);
        assertThat(lines.getLast().path("Error").asString()).contains("from index 3");
    }

    @Test
    void aStateThatWasReplacedLeavesAGapButOneThatWasOnlyReloadedDoesNot() throws Exception {
        writer.change(tx -> tx.put(Samples.node("a")));

        backlog.replaced(writer.state());
        assertThat(backlog.from(1, true, Duration.ZERO)).isInstanceOf(Backlog.Next.Found.class);
        backlog.replaced(writer.state().at(9));
        assertThat(backlog.from(2, true, Duration.ZERO)).isInstanceOf(Backlog.Next.Forgotten.class);
    }

    private void outrunTheBacklog() {
        IntStream.rangeClosed(0, Backlog.MOST_COMMITS).forEach(_ -> writer.change(tx -> tx.put(Samples.node("a"))));
    }

    private List<String> told(String... topics) {
        Interests interests = new Interests(List.of(topics), JobKey.DEFAULT_NAMESPACE::equals);
        return commits.stream()
                .flatMap(commit -> interests.eventsIn(commit).map(event -> event.at(commit.index())))
                .map(event -> event.topic() + " " + event.type())
                .toList();
    }
}
