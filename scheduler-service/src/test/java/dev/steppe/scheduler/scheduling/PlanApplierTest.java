package dev.steppe.scheduler.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.fleet.agent.ApplyAllocationReportsCommand;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.allocation.StopAllocationCommand;
import dev.steppe.scheduler.workload.deployment.DeploymentCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each test makes a plan, changes the state behind its back, and then applies it. */
class PlanApplierTest {
    private static final JobKey SHOP = SampleData.key("shop");

    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private final TestJobSpec two = TestJobSpec.service("shop", 2).distinctHosts();
    private long seed;

    @BeforeEach
    void addNodes() {
        writer.change(tx -> Stream.of("n1", "n2").map(SampleData::node).forEach(tx::put));
    }

    @Test
    void aPlanSurvivesJsonAndItsReplyCarriesTheAllocationIndex() {
        Plan plan = planFor(two.rolling(1));

        Plan received = Json.MAPPER.readValue(Json.bytes(plan), Plan.class);
        PlanResult result = apply(received);

        assertThat(received).isEqualTo(plan);
        assertThat(result)
                .isEqualTo(new PlanResult(true, List.of(), writer.state().index(), 0));
        assertThat(live()).hasSize(2).allMatch(it -> it.createIndex() == result.allocIndex());
    }

    @Test
    void theNodesThatFitAreCommittedAndTheWorkerIsToldHowFarToCatchUp() {
        Plan plan = planFor(two);
        fill("n1");

        PlanResult result = apply(plan);

        long index = writer.state().index();
        assertThat(result).isEqualTo(new PlanResult(false, List.of("n1"), index, index));
        assertThat(live()).extracting(Allocation::nodeId).containsExactly("n2");
    }

    @Test
    void aPlanIsIncompleteIfWhatItWouldUpdateInPlaceHasEndedAndBeenCollected() {
        apply(planFor(two));
        Plan update = planFor(two.job(job -> job.withPriority(60)));
        assertThat(update.amendments()).hasSize(2);
        Allocation gone = live().getFirst();
        writer.change(tx -> tx.delete(gone));

        assertThat(apply(update).complete()).isFalse();
    }

    @Test
    void aNodeThatHasChangedOrGoneTakesNothing() {
        Plan plan = planFor(two);
        writer.change(tx -> {
            tx.put(tx.nodes().require("n1").withMeta(Map.of("rack", "other")));
            tx.delete(tx.nodes().require("n2"));
        });

        assertThat(apply(plan))
                .isEqualTo(new PlanResult(
                        false, List.of("n1", "n2"), 0, writer.state().index()));
    }

    @Test
    void allAtOnceCommitsNothingIfOneNodeIsRejected() {
        Plan plan = planFor(two.job(job -> job.withAllAtOnce(true)));
        fill("n1");

        assertThat(apply(plan).complete()).isFalse();
        assertThat(live()).isEmpty();
    }

    @Test
    void anAllocationWhoseReplacementIsRejectedIsNotStopped() {
        apply(planFor(two.count(1)));
        Allocation old = live().getFirst();
        Plan plan = planFor(two.count(1).labelled("new").constrained("${node.unique.name}", "!=", old.nodeId()));
        fill(plan.placements().getFirst().allocation().nodeId());

        assertThat(apply(plan).complete()).isFalse();
        assertThat(live()).containsExactly(old);
    }

    @Test
    void aPlanForAnotherReleaseOrForAStoppedJobIsRejected() {
        Plan outdated = planFor(two);
        Plan stopped = planFor(two.labelled("new"));
        assertThat(apply(outdated).complete()).isFalse();

        writer.change(tx -> JobVersionWriter.stop(tx, SHOP));

        assertThat(apply(stopped).complete()).isFalse();
        assertThat(live()).isEmpty();
    }

    @Test
    void aPlanForAnOlderCountIsAppliedAsFarAsItIsStillRight() {
        Plan grow = planFor(TestJobSpec.service("shop", 5));
        scale(3);
        assertThat(apply(grow).complete()).isTrue();
        assertThat(live()).extracting(Allocation::index).containsExactlyInAnyOrder(0, 1, 2);

        scale(1);
        Plan shrink = plan();
        scale(2);

        assertThat(apply(shrink).complete()).isTrue();
        assertThat(live()).extracting(Allocation::index).containsExactlyInAnyOrder(0, 1);
    }

    @Test
    void twoPlansFromOneStateNeverLeaveANameLiveTwice() {
        Plan first = planFor(TestJobSpec.service("shop", 2));
        Plan second = plan();
        apply(first);

        assertThat(apply(second).complete()).isFalse();
        assertThat(live()).hasSize(2);
    }

    @Test
    void aReportThatArrivedInTheMeantimeIsKept() {
        apply(planFor(two));
        Plan inPlace = planFor(two.task(task -> task.withKillTimeout(Duration.ofSeconds(9))));
        live().forEach(it -> report(it, ClientStatus.RUNNING));

        assertThat(apply(inPlace).complete()).isTrue();
        assertThat(live())
                .extracting(Allocation::jobVersion, Allocation::status)
                .containsOnly(tuple(1L, ClientStatus.RUNNING));
    }

    @Test
    void batchWorkThatFinishedInTheMeantimeIsNotReplaced() {
        apply(planFor(TestJobSpec.batch("shop", 1)));
        Allocation work = live().getFirst();
        setStatus(work.nodeId(), NodeStatus.DOWN);
        Plan plan = plan();
        report(work, ClientStatus.COMPLETE);

        assertThat(apply(plan).complete()).isFalse();
        assertThat(writer.state().allocations().all()).singleElement().matches(AllocationStatusPredicates::succeeded);
    }

    @Test
    void nothingIsLostOnANodeThatHasComeBack() {
        apply(planFor(two.count(1)));
        Allocation survivor = live().getFirst();
        setStatus(survivor.nodeId(), NodeStatus.DOWN);
        Plan plan = plan();
        setStatus(survivor.nodeId(), NodeStatus.READY);

        assertThat(apply(plan).complete()).isFalse();
        assertThat(live()).containsExactly(survivor);
    }

    @Test
    void aPlanIsRejectedIfItsDeploymentWasPausedInTheMeantime() {
        apply(planFor(two.rolling(1)));
        writer.run(new StopAllocationCommand(live().getFirst().id(), false));
        Plan plan = plan();
        String id = writer.state().deployments().latestOf(SHOP).orElseThrow().id();
        writer.run(new DeploymentCommand.PauseCommand(id, true));

        assertThat(apply(plan))
                .isEqualTo(new PlanResult(false, List.of(), 0, writer.state().index()));
    }

    private Plan planFor(TestJobSpec spec) {
        writer.change(tx -> JobVersionWriter.submit(tx, spec.job()));
        return plan();
    }

    private Plan plan() {
        Evaluation evaluation = Evaluation.of("eval", writer.state().jobs().require(SHOP), Trigger.JOB_REGISTER);
        return Scheduler.schedule(writer.state(), evaluation, writer.instant(), ++seed)
                .plan();
    }

    private PlanResult apply(Plan plan) {
        return writer.run(tx -> PlanApplier.apply(tx, plan));
    }

    private void fill(String nodeId) {
        writer.change(tx -> {
            JobVersionWriter.submit(tx, SampleData.job("hog", 1));
            Grant everything = new Grant(
                    tx.nodes()
                            .require(nodeId)
                            .capacity()
                            .minus(tx.allocations().usageOf(nodeId).used()),
                    Map.of(),
                    List.of());
            tx.put(SampleData.allocation(tx, "hog", 0, nodeId).withGrant(everything));
        });
    }

    private void scale(int count) {
        writer.change(tx -> JobVersionWriter.scale(tx, SHOP, "web", count));
    }

    private void setStatus(String nodeId, NodeStatus status) {
        writer.change(tx -> tx.put(tx.nodes().require(nodeId).withStatus(status)));
    }

    private void report(Allocation allocation, ClientStatus status) {
        writer.run(
                new ApplyAllocationReportsCommand(Map.of(allocation.id(), AllocationReport.NONE.withStatus(status))));
    }

    private List<Allocation> live() {
        return writer.state().allocations().ofJob(SHOP).stream()
                .filter(Allocation::live)
                .toList();
    }
}
