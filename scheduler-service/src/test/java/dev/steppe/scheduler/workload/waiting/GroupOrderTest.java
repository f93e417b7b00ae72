package dev.steppe.scheduler.workload.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.fleet.agent.ApplyAllocationReportsCommand;
import dev.steppe.scheduler.scheduling.reconcile.rules.BatchProgress;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.workload.job.EvaluateJobCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GroupOrderTest extends SimulatedScenario {
    private static final TestJobSpec PIPELINE = TestJobSpec.batch("shop", 1).job(job -> {
        TaskGroup first = job.taskGroups().getFirst();
        return job.withTaskGroups(List.of(
                first.withName("load").withAfter(List.of("left", "right")),
                first.withName("left").withCount(2).withAfter(List.of("web")),
                first.withName("right").withAfter(List.of("web")),
                first));
    });

    @Test
    void groupsFanOutAndInAgain() {
        submit(PIPELINE);
        assertThat(groups()).containsExactly("web");
        cluster.changeLeader();
        assertThat(nextStage()).containsExactlyInAnyOrder("left", "left", "right");
        assertThat(nextStage()).containsExactly("load");
        assertThat(nextStage()).isEmpty();
        assertThat(progress().isComplete()).isTrue();
    }

    @Test
    void aFanOutIsEvaluatedOnceAndNotForEachOfItsParts() {
        submit(PIPELINE.group(group -> group.name().equals("web") ? group.withCount(5) : group));
        cluster.pass(Duration.ofSeconds(2));
        for (Allocation part : live()) {
            cluster.run(new ApplyAllocationReportsCommand(
                    Map.of(part.id(), part.report().withStatus(ClientStatus.COMPLETE))));
        }
        assertThat(groups()).containsExactlyInAnyOrder("left", "left", "right");
        assertThat(cluster.state().evaluations().ofJob(SHOP))
                .filteredOn(it -> it.triggeredBy() == Trigger.DEPENDENCY_MET)
                .hasSize(1);
    }

    @Test
    void aFailedGroupIsNamedAndHoldsThoseAfterItUntilItIsTriedAgain() {
        submit(PIPELINE);
        nextStage();
        crash(live().stream()
                .filter(it -> it.group().equals("right"))
                .findFirst()
                .orElseThrow());
        assertThat(nextStage()).isEmpty();
        assertThat(cluster.state().jobs().requireStored(SHOP).status()).isEqualTo(JobStatus.DEAD);
        assertThat(progress().describeWaits().get("load")).endsWith(": \"right\" (which has failed)");

        cluster.run(new EvaluateJobCommand(SHOP, true));
        assertThat(nextStage()).containsExactly("load");
    }

    @Test
    void aNewReleaseStartsFromTheTopEvenIfItCouldUpdateInPlace() {
        submit(PIPELINE);
        nextStage();
        submit(PIPELINE.task(task -> task.withKillTimeout(Duration.ofSeconds(9))));
        assertThat(groups()).containsExactly("web");
    }

    @Test
    void anEmptyGroupPassesTheWaitOn() {
        submit(PIPELINE.group(group -> group.after().contains("web") ? group.withCount(0) : group));
        assertThat(groups()).containsExactly("web");
        assertThat(nextStage()).containsExactly("load");
    }

    @Test
    void anUnknownGroupACycleOrAServiceIsRefused() {
        assertThatThrownBy(() -> read(PIPELINE.group(group -> group.withAfter(List.of("lod")))))
                .hasMessageContainingAll("no group \"lod\"", "load");
        assertThatThrownBy(() -> read(
                        PIPELINE.group(group -> group.name().equals("web") ? group.withAfter(List.of("load")) : group)))
                .hasMessageContaining("\"load\" -> \"left\" -> \"web\" -> \"load\"");
        assertThatThrownBy(() -> read(PIPELINE.job(job -> job.withType(JobType.SERVICE))))
                .hasMessageContaining("only the groups of a batch job");
    }

    private static void read(TestJobSpec spec) {
        JobReader.read(Json.MAPPER.writeValueAsString(spec.job()));
    }

    private List<String> nextStage() {
        cluster.pass(TestJobSpec.BATCH_RUN_TIME.plusSeconds(2));
        return groups();
    }

    private List<String> groups() {
        return live().stream().map(Allocation::group).toList();
    }

    private BatchProgress progress() {
        return new BatchProgress(cluster.state(), cluster.state().jobs().requireStored(SHOP));
    }
}
