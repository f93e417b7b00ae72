package dev.steppe.scheduler.workload.restart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.protocol.RestartTurnRequest;
import dev.steppe.model.protocol.RestartTurnRequest.Step;
import dev.steppe.model.protocol.RestartTurnRequest.Verdict;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.insight.explain.JobExplainer;
import dev.steppe.scheduler.insight.explain.report.JobProblem;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.restore.RestoredStateFactory;
import dev.steppe.scheduler.store.schema.allocation.RestartTurn;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RestartTurnCommandTest {
    private final InMemoryStateWriter writer = new InMemoryStateWriter();

    private void start(int count, int maxParallel) {
        writer.change(tx -> tx.put(SampleData.node("a")));
        writer.run(RegisterJobCommand.of(
                SampleData.job("shop", count, "", "'Update': {'MaxParallel': " + maxParallel + "},")));
        IntStream.range(0, count).forEach(this::place);
        writer.advance(Duration.ofSeconds(1));
    }

    private void place(int number) {
        writer.change(tx -> tx.put(SampleData.allocation(tx, "shop", number, "a")
                .withReport(AllocationReport.NONE.withStatus(ClientStatus.RUNNING))));
    }

    private void report(int number, ClientStatus status, Health health) {
        writer.change(tx -> tx.put(tx.allocations()
                .require("shop-" + number)
                .withReport(AllocationReport.NONE.withStatus(status).withHealth(health))));
    }

    private Verdict send(int number, Step step) {
        return writer.run(new RestartTurnCommand("a", new RestartTurnRequest("shop-" + number, step)))
                .verdict();
    }

    private Stream<String> explainedHalts() {
        ClusterState state = writer.state();
        return new JobExplainer(
                        state,
                        writer.instant(),
                        CallerPermissions.UNRESTRICTED,
                        false,
                        new SplittableRandom(1),
                        SimulationTimeBudget.UNLIMITED)
                .explain(state.allocations().require("shop-1").job(), "").problems().stream()
                        .filter(problem -> problem.kind() == JobProblem.ProblemKind.RESTART_HALTED)
                        .map(JobProblem::allocId);
    }

    private Verdict ask(int number) {
        return send(number, Step.ASK);
    }

    @Test
    void maxParallelRestartAtATimeAndTheNextWaitsForHealth() {
        start(4, 2);
        assertThat(IntStream.of(0, 1, 2, 0).mapToObj(this::ask))
                .containsExactly(Verdict.GO, Verdict.GO, Verdict.WAIT, Verdict.GO);
        send(1, Step.HEALTHY);
        assertThat(IntStream.of(2, 3).mapToObj(this::ask)).containsExactly(Verdict.GO, Verdict.WAIT);
        assertThat(send(3, Step.ASK_WHILE_UNHEALTHY)).isEqualTo(Verdict.GO);
    }

    @Test
    void aFailureHaltsAllButTheFailedOneUntilThatIsHealthy() {
        start(3, 2);
        ask(0);
        send(0, Step.FAILED);
        writer.advance(Duration.ofDays(1));
        assertThat(send(1, Step.ASK_WHILE_UNHEALTHY)).isEqualTo(Verdict.HALTED);
        assertThat(ask(0)).isEqualTo(Verdict.GO);
        send(2, Step.HEALTHY);
        assertThat(ask(1)).isEqualTo(Verdict.HALTED);
        send(0, Step.HEALTHY);
        assertThat(ask(1)).isEqualTo(Verdict.GO);
    }

    @Test
    void aHaltOutlivesItsAllocationAndEndsWithAHealthyReplacement() {
        start(3, 1);
        report(2, ClientStatus.RUNNING, new Health(true, "", writer.instant()));
        ask(0);
        report(0, ClientStatus.FAILED, null);
        writer.change(tx -> tx.delete(tx.allocations().require("shop-0")));
        writer.advance(Duration.ofDays(1));
        place(3);
        assertThat(explainedHalts()).containsExactly("shop-0");
        assertThat(ask(1)).isEqualTo(Verdict.HALTED);
        report(3, ClientStatus.RUNNING, new Health(true, "", writer.instant()));
        assertThat(explainedHalts()).isEmpty();
        assertThat(ask(1)).isEqualTo(Verdict.GO);
    }

    @Test
    void aRestartByHandThatEndsHealthyLiftsTheHaltOfAnAllocationThatWasNeverReplaced() {
        start(3, 1);
        ask(0);
        report(0, ClientStatus.FAILED, null);
        assertThat(ask(1)).isEqualTo(Verdict.HALTED);
        send(2, Step.HEALTHY);
        assertThat(ask(1)).isEqualTo(Verdict.GO);
    }

    @Test
    void aTurnEndsWithAScaleDownAndALostNodeKeepsItOnlyForAWhile() {
        start(4, 1);
        ask(3);
        report(3, ClientStatus.COMPLETE, null);
        assertThat(ask(2)).isEqualTo(Verdict.GO);
        report(2, ClientStatus.LOST, null);
        assertThat(ask(1)).isEqualTo(Verdict.WAIT);
        writer.advance(Duration.ofMinutes(7));
        assertThat(ask(1)).isEqualTo(Verdict.GO);
    }

    @Test
    void aLoneAllocationTakesNoTurnAndAnotherNodeCannotAskForIt() {
        start(1, 1);
        assertThat(ask(0)).isEqualTo(Verdict.UNPACED);
        assertThatThrownBy(() -> writer.run(new RestartTurnCommand("b", new RestartTurnRequest("shop-0", Step.FAILED))))
                .isInstanceOf(Refusal.class);
    }

    @Test
    void aClusterAtTheFirstFeatureVersionTakesNoTurns() {
        writer.load(ClusterState.EMPTY);
        start(2, 1);
        assertThat(ask(0)).isEqualTo(Verdict.UNPACED);
    }

    @Test
    void aRestoreKeepsTheTurnsOfThePresentAndAPurgeEndsThem() {
        start(3, 1);
        send(0, Step.FAILED);
        ClusterState backup = writer.state();
        send(0, Step.HEALTHY);
        ask(1);
        writer.load(RestoredStateFactory.of(backup, writer.state(), 1000, writer.instant(), new SplittableRandom(1)));
        assertThat(ask(2)).isEqualTo(Verdict.WAIT);

        writer.run(new StopJobCommand(
                writer.state().allocations().require("shop-0").job(), true, false, 0));
        assertThat(writer.state().rows(RestartTurn.TABLE).all()).isEmpty();
    }
}
