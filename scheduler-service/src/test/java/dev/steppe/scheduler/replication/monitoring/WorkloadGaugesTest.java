package dev.steppe.scheduler.replication.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.workload.deployment.DeploymentCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WorkloadGaugesTest extends SimulatedScenario {
    private final TestJobSpec shop = TestJobSpec.service("shop", 2);

    @Test
    void aHealthyJobHasEveryGaugeAndAStoppedOneReadsZero() {
        establish(shop);
        assertThat(gauges()).hasSize(6);
        assertThat(aboveZero()).isEqualTo(Map.of("allocations.running", 2.0));

        crash(live().getFirst());
        cluster.run(tx -> {
            JobVersionWriter.stop(tx, SHOP);
            return true;
        });

        assertThat(gauges()).hasSize(6);
        assertThat(aboveZero()).isEmpty();
    }

    @Test
    void aFailureShowsForAWhileAndTheGapUntilItIsFilled() {
        establish(shop);

        crash(live().getFirst());

        assertThat(gauges()).containsEntry("allocations.failed", 1.0).containsEntry("allocations.missing", 1.0);
        cluster.pass(Duration.ofMinutes(16));
        assertThat(aboveZero()).isEqualTo(Map.of("allocations.running", 1.0, "allocations.missing", 1.0));
    }

    @Test
    void aSystemJobMissesTheNodeOnWhichItFailed() {
        establish(TestJobSpec.system("shop"));

        crash(live().getFirst());

        assertThat(gauges()).containsEntry("allocations.running", 2.0).containsEntry("allocations.missing", 1.0);
    }

    @Test
    void aRestartShowsForFiveMinutes() {
        establish(shop);
        Allocation allocation = live().getFirst();
        TaskState restarted =
                TaskState.NEW.withState(TaskState.Phase.RUNNING).withRestarts(1).withLastRestart(cluster.now());

        cluster.run(tx -> tx.put(allocation.withReport(allocation.report().withTaskStates(Map.of("main", restarted)))));

        assertThat(gauges()).containsEntry("tasks.restarting", 1.0);
        assertThat(gauges(cluster.now().plusSeconds(301))).containsEntry("tasks.restarting", 0.0);
    }

    @Test
    void aFailedDeploymentShowsThroughItsRevertAndAScaleUntilTheNextSubmission() {
        TestJobSpec reverting = shop.updating(1, 0, false, true, HealthCheck.TASK_STATES);
        establish(reverting.labelled("old"));
        submit(reverting.labelled("new"));

        cluster.run(new DeploymentCommand.FailCommand(deployment().id()));
        cluster.pass(A_WHILE);
        cluster.run(scaleTo(3));
        cluster.pass(A_WHILE);

        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
        assertThat(gauges()).containsEntry("deployment.failed", 1.0);
        submit(reverting.labelled("mended"));
        assertThat(gauges()).containsEntry("deployment.failed", 0.0);
    }

    @Test
    void aFailedDeploymentThatIsNotRevertedShows() {
        establish(shop.rolling(1).labelled("old"));
        submit(shop.rolling(1).labelled("new"));

        cluster.run(new DeploymentCommand.FailCommand(deployment().id()));

        assertThat(gauges()).containsEntry("deployment.failed", 1.0);
    }

    @Test
    void workThatFitsNowhereWaits() {
        submit(TestJobSpec.batch("shop", 1).memory(1_000_000));

        cluster.pass(Duration.ofMinutes(20));

        assertThat(gauges().get("wait.seconds")).isBetween(1_190.0, 1_210.0);
    }

    @Test
    void aJobInTroubleComesBeforeTheHealthyOnes() {
        establish(TestJobSpec.service("a", 1));
        submit(shop.memory(1_000_000));
        List<String> jobs = new ArrayList<>();

        WorkloadGauges.read(cluster.state(), cluster.now(), (name, _, labels) -> {
            if (name.endsWith("missing")) {
                jobs.add(labels[3]);
            }
        });

        assertThat(jobs).containsExactly("shop", "a");
    }

    private Map<String, Double> aboveZero() {
        Map<String, Double> gauges = gauges();
        gauges.values().removeIf(value -> value == 0);
        return gauges;
    }

    private Map<String, Double> gauges() {
        return gauges(cluster.now());
    }

    private Map<String, Double> gauges(Instant now) {
        Map<String, Double> gauges = new HashMap<>();
        WorkloadGauges.read(
                cluster.state(), now, (name, value, _) -> gauges.put(name.substring("steppe.job.".length()), value));
        return gauges;
    }
}
