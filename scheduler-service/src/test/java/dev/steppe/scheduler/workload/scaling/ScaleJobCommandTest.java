package dev.steppe.scheduler.workload.scaling;

import static dev.steppe.scheduler.testing.SampleData.job;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.Template;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.scaling.ScalingEvent;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.testing.TestLeader;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.RevertJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ScaleJobCommandTest {
    private static final JobKey SHOP = SampleData.key("shop");

    private final TestLeader cluster = new TestLeader();

    @BeforeEach
    void runTwo() {
        cluster.join(SampleData.node("node-1"));
        cluster.register(job("shop", 2, "", "'Update': {'MaxParallel': 0}, 'Scaling': {'Min': 1, 'Max': 30},"));
        cluster.work();
    }

    @Test
    void theVersionItsEvaluationAndItsEventShareOneIndex() {
        JobWriteResponse written = scale(3, 0);
        assertThat(List.of(
                        cluster.state().jobs().modifyIndexOf(SHOP),
                        cluster.evaluation(written.evalId()).createIndex(),
                        ScalingStatusViews.of(cluster.state(), SHOP)
                                .taskGroups()
                                .get("web")
                                .events()
                                .getFirst()
                                .createIndex()))
                .containsOnly(written.jobModifyIndex());
    }

    @Test
    void aRefusedRequestChangesNothing() {
        long stale = cluster.state().jobs().modifyIndexOf(SHOP);
        long current = scale(2, stale).jobModifyIndex();
        ClusterState before = cluster.state();
        assertThatThrownBy(() -> scale(5, stale))
                .hasMessage(
                        "Enforcing job modify index %d: job exists with conflicting job modify index: %d",
                        stale, current);
        assertThatThrownBy(() -> scale(0, current)).hasMessageContaining("minimum: 0 < 1");
        assertThatThrownBy(() -> scale(31, current)).hasMessageContaining("maximum: 31 > 30");
        assertThat(cluster.state()).isSameAs(before);
    }

    @Test
    void runningAllocationsAreNotRewrittenButShowTheNewVersion() {
        List<Allocation> running = cluster.live("shop");
        scale(3, 0);
        cluster.work();
        assertThat(cluster.live("shop"))
                .hasSize(3)
                .containsAll(running)
                .extracting(cluster.state().jobs()::versionOf)
                .containsOnly(1L);
        assertThat(cluster.state().releases().rows().all()).hasSize(1);
    }

    @Test
    void scalingNeverPushesAReleaseOutOfTheHistoryThatARevertNeeds() {
        cluster.register(job("shop", 2).withMeta(Map.of("release", "bad")));
        IntStream.rangeClosed(1, 25).forEach(count -> scale(count, 0));
        cluster.writer.run(new RevertJobCommand(SHOP, 0, null, (_, _, _) -> {}));
        assertThat(cluster.state().jobs().require(SHOP))
                .extracting(Job::version, Job::meta)
                .containsExactly(27L, Map.of());
        assertThat(cluster.state().jobs().requireStored(SHOP).history())
                .extracting(JobVersion::number)
                .containsExactly(27L, 26L, 25L, 24L, 23L, 22L, 1L, 0L);
    }

    @Test
    void theNewestTwentyEventsAreKeptAndGoWithAPurge() {
        IntStream.rangeClosed(1, 25).forEach(count -> scale(count, 0));
        assertThat(ScalingStatusViews.of(cluster.state(), SHOP)
                        .taskGroups()
                        .get("web")
                        .events())
                .extracting(ScalingEvent::count)
                .hasSize(20)
                .startsWith(25)
                .endsWith(6);
        cluster.writer.run(new StopJobCommand(SHOP, true, false, 0));
        assertThat(cluster.state().scalingEvents().rows().all()).isEmpty();
        assertThat(cluster.state().scalingPolicies().rows().all()).isEmpty();
    }

    @Test
    void aJobThatWasStoredWithABrokenTemplateCanBeScaledAndStopped() {
        Template broken =
                JsonInput.read(Json.bytes(Map.of("EmbeddedTmpl", "{{ nope", "DestPath", "a")), Template.class);
        cluster.register(job("shop", 2)
                .mapGroups(group ->
                        group.withTasks(List.of(group.tasks().getFirst().withTemplates(List.of(broken))))));
        Problems problems = new Problems();
        JobReader.read(Json.MAPPER.valueToTree(cluster.state().jobs().require(SHOP)), problems);
        assertThat(problems.errorText()).contains("unclosed action");

        scale(3, 0);
        cluster.writer.run(new StopJobCommand(SHOP, false, false, 0));

        Job stored = cluster.state().jobs().require(SHOP);
        assertThat(stored.taskGroups().getFirst().count()).isEqualTo(3);
        assertThat(stored.stop()).isTrue();
    }

    private JobWriteResponse scale(int count, long index) {
        return cluster.writer.run(new ScaleJobCommand(
                SHOP, new ScalingRequest(count, Map.of("Group", "web"), "", false, Map.of(), false, index)));
    }
}
