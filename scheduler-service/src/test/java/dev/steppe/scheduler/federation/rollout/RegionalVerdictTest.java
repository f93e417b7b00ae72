package dev.steppe.scheduler.federation.rollout;

import static dev.steppe.model.deployment.Deployment.Status.BLOCKED;
import static dev.steppe.model.deployment.Deployment.Status.PENDING;
import static dev.steppe.model.deployment.Deployment.Status.SUCCESSFUL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Multiregion;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.simulation.SimulatedCluster;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.region.RegionJobChange;
import dev.steppe.scheduler.workload.allocation.StopAllocationCommand;
import dev.steppe.scheduler.workload.deployment.DeploymentCommand;
import dev.steppe.scheduler.workload.deployment.MultiregionDeploymentStep;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.RevertJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How one region's part in a rollout meets what is done in that region alone: scales, reverts and stops. */
class RegionalVerdictTest extends SimulatedScenario {
    private static final JobAdmissionCheck ANY = (_, _, _) -> {};
    private static final MultiregionDeploymentStep FAIL = new MultiregionDeploymentStep.Fail("another region failed");

    private final TestJobSpec old = TestJobSpec.service("shop", 2)
            .labelled("old")
            .rolling(1)
            .job(job -> job.withMultiregion(new Multiregion(
                    new Multiregion.Strategy(1, Multiregion.FAIL_ALL),
                    List.of(new Multiregion.Region("here", 1, List.of(), "", Map.of())))));
    private final TestJobSpec next = old.labelled("new");

    @Test
    void aRegionThatFailedBeforeItsTurnScalesTheOldRelease() {
        establish(old);
        accept(next.count(1));
        take(FAIL);
        assertThat(running()).containsExactly("0:old", "1:old");

        scale(3);
        assertThat(running()).containsExactly("0:old", "1:old", "2:old");
        scale(0);
        assertThat(running()).isEmpty();
        cluster.collectGarbage();
        scale(1);

        assertThat(running()).containsExactly("0:old");
        assertThat(stage()).isEqualTo(RegionRolloutProgress.RolloutStage.FAILED);
    }

    @Test
    void whatWasScaledAwayDoesNotComeBackBecauseItsNodeIsLostBeforeTheNextVersionsTurn() {
        establish(old);
        live().forEach(it -> cluster.agent(it.nodeId()).connected(false));
        scale(0);
        accept(next);

        cluster.pass(SimulatedCluster.SILENCE);
        cluster.join("spare", "r9");
        cluster.pass(A_WHILE);

        assertThat(all()).hasSize(2).allMatch(it -> it.status() == ClientStatus.LOST);
    }

    @Test
    void aScaleThereAppliesNothingElseOfTheFailedVersion() {
        TestJobSpec db = old.group(group -> group.withName("db"));
        TestJobSpec cache = old.group(group -> group.withName("cache"));
        establish(together(old, db, cache));
        accept(together(next, db.count(1)));
        take(FAIL);

        scale(3);

        assertThat(live())
                .extracting(it -> it.group())
                .containsExactlyInAnyOrder("web", "web", "web", "db", "db", "cache", "cache");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 5})
    void aDrainAndTheNextScaleGoByTheCountThatRunsThere(int failedCount) {
        establish(old);
        accept(next.count(failedCount));
        take(FAIL);

        List<String> nodes = live().stream().map(it -> it.nodeId()).distinct().toList();
        nodes.forEach(node -> cluster.submit(
                new DrainNodeCommand(node, new DrainNodeCommand.Spec(Duration.ZERO, false), false, Map.of())));
        cluster.settle();
        assertThat(all()).as("one leaves at a time").hasSize(3);
        cluster.pass(A_WHILE);
        assertThat(live()).hasSize(2).noneMatch(it -> nodes.contains(it.nodeId()));

        scale(3);
        assertThat(cluster.state()
                        .scalingEvents()
                        .ofGroup(SHOP, "web")
                        .getFirst()
                        .event()
                        .previousCount())
                .isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGroupThatTheVersionDropsIsLookedAfterUntilItsTurn(boolean failed) {
        establish(
                together(old.count(0), old.group(group -> group.withName("db")).rescheduling(0)));
        accept(next);
        if (failed) {
            take(FAIL);
        }

        crash(live().getFirst());
        cluster.pass(A_WHILE);
        String drained = live().getFirst().nodeId();
        cluster.run(new DrainNodeCommand(drained, new DrainNodeCommand.Spec(Duration.ZERO, false), false, Map.of()));
        cluster.pass(A_WHILE);
        String lost = live().getFirst().nodeId();
        cutOff(lost);

        assertThat(running()).containsExactly("0:old", "1:old");
        assertThat(live()).noneMatch(it -> List.of(drained, lost).contains(it.nodeId()));
    }

    @Test
    void aDroppedGroupWaitsForRoomAndStopsWhenItsTurnComes() {
        establish(together(
                old.count(0), old.group(group -> group.withName("db")).count(3).distinctHosts()));
        accept(next);

        cutOff("n1");
        assertThat(live()).hasSize(2);
        cluster.join("n4", "r1");
        cluster.pass(A_WHILE);
        assertThat(live()).extracting(Allocation::nodeId).containsExactlyInAnyOrder("n2", "n3", "n4");

        take(new MultiregionDeploymentStep.Start());
        cluster.pass(A_WHILE);
        assertThat(live()).extracting(Allocation::group).containsOnly("web");
    }

    @Test
    void aGroupThatWasDroppedEarlierDoesNotComeBackWhileALaterVersionWaits() {
        establish(together(
                old.count(0), old.group(group -> group.withName("db")).count(3).distinctHosts()));
        cutOff("n1");
        establish(old);

        accept(next);
        cluster.pass(A_WHILE);

        assertThat(live()).extracting(Allocation::group).containsOnly("web");
    }

    @Test
    void aRegionThatNeverRanTheJobHasNothingToScale() {
        accept(next);
        take(FAIL);

        assertThatThrownBy(() -> scale(3)).hasMessageContaining("run the job again");
        assertThat(all()).isEmpty();
    }

    @Test
    void aRegionThatHasFinishedScalesAndGoesOnWaitingForTheOthers() {
        finishHere(old, next);

        scale(3);
        scale(4);
        assertThat(running()).containsExactly("0:new", "1:new", "2:new", "3:new");
        assertThat(deployment())
                .extracting(Deployment::jobVersion, Deployment::status)
                .containsExactly(1L, BLOCKED);
        assertThat(stage()).isEqualTo(RegionRolloutProgress.RolloutStage.DONE);
        assertThat(cluster.state().jobs().require(SHOP).stable()).isFalse();

        cluster.run(new DeploymentCommand.UnblockCommand(deployment().id()));
        assertThat(deployment().status()).isEqualTo(SUCCESSFUL);
        assertThat(cluster.state().jobs().require(SHOP).stable()).isTrue();
        scale(5);
        assertThat(stage()).isEqualTo(RegionRolloutProgress.RolloutStage.DONE);
    }

    @Test
    void aRollbackOfAFinishedRegionKeepsItsScale() {
        finishHere(old, next.updating(1, 0, false, true, HealthCheck.TASK_STATES));
        scale(3);

        take(FAIL);

        assertThat(running()).containsExactly("0:old", "1:old", "2:old");
    }

    @ParameterizedTest
    @ValueSource(strings = {"running", "blocked", "successful"})
    void aRevertCountsAsCancelledFromItsOwnCommitOn(String status) {
        establish(old);
        accept(next);
        cluster.run(new MultiregionDeploymentStep.Start().commandFor(deployment()));
        if (!status.equals("running")) {
            cluster.pass(A_WHILE);
        }
        if (status.equals("successful")) {
            take(new MultiregionDeploymentStep.Unblock());
        }

        cluster.submit(new RevertJobCommand(SHOP, 0, null, ANY));
        assertThat(stage()).isEqualTo(RegionRolloutProgress.RolloutStage.CANCELLED);
        cluster.pass(A_WHILE);
        cluster.collectGarbage();
        assertThat(stage()).isEqualTo(RegionRolloutProgress.RolloutStage.CANCELLED);
    }

    @Test
    void aStopCountsAsCancelledAndStopsWhatAFailureHeld() {
        establish(old);
        accept(next);
        take(FAIL);
        scale(3);
        accept(next);

        cluster.run(new StopJobCommand(SHOP, false, false, 0));

        assertThat(stage()).isEqualTo(RegionRolloutProgress.RolloutStage.CANCELLED);
        assertThat(live()).isEmpty();
    }

    @Test
    void theSameFileIsAChangeOnlyWhereItsDeploymentFailed() {
        establish(old);
        accept(next);
        assertThat(offer(next, false).changes()).isFalse();
        take(FAIL);
        assertThat(offer(next, false).changes()).isTrue();

        accept(next);
        assertThat(deployment().status()).isEqualTo(PENDING);
        take(new MultiregionDeploymentStep.Start());

        assertThat(running()).containsExactly("0:new", "1:new");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anOrderKeepsAScaleThatCameAfterItsOffer(boolean preserveCounts) {
        establish(old);
        RegionJobChange order = order(next, preserveCounts);
        scale(4);

        cluster.run(new AcceptRegionChangeCommand(order));
        take(new MultiregionDeploymentStep.Start());

        assertThat(running()).containsExactly("0:new", "1:new", "2:new", "3:new");
    }

    @Test
    void aScaleBeforeTheOfferGivesWayToTheFile() {
        establish(old);
        scale(4);

        accept(next);
        take(new MultiregionDeploymentStep.Start());

        assertThat(running()).containsExactly("0:new", "1:new");
    }

    @Test
    void theRegionThatTookTheRequestAdmitsTheJobAgainAsItWillBeStored() {
        establish(old);
        RegionJobChange order = order(next, true);
        scale(4);
        JobAdmissionCheck atMostThree = (_, job, problems) ->
                problems.require(job.taskGroups().getFirst().count() <= 3, "Count", "is too high");

        assertThatThrownBy(() -> cluster.run(new StartMultiregionChangeCommand(
                        "here", SHOP, List.of(order.withRegion("there"), order), IndexCheck.NONE, atMostThree)))
                .hasMessageContaining("is too high");
        assertThat(cluster.state().rows(RegionJobChange.TABLE).all()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"web", "dropped"})
    void whatOnlyANodeKnowsIsNotReplacedByAReleaseThatAwaitsItsTurn(String name) {
        establish(old.rescheduling(0).group(group -> group.withName(name)));
        cluster.loseJournal();
        cluster.pass(A_WHILE);
        accept(next);

        crash(live().getFirst());
        cluster.run(new StopAllocationCommand(onlyLive().id(), false));
        cluster.pass(A_WHILE);
        assertThat(running()).isEmpty();

        take(new MultiregionDeploymentStep.Start());
        assertThat(running()).containsExactly("0:new", "1:new");
    }

    @Test
    void whatWasReplacedBeforeAStopDoesNotComeBackOnceItsSuccessorIsCollected() {
        establish(old.count(1));
        cutOff(onlyLive().nodeId());
        String successor = onlyLive().id();
        cluster.run(new StopJobCommand(SHOP, false, false, 0));
        cluster.run(tx -> {
            tx.delete(tx.allocations().require(successor));
            return true;
        });

        accept(next);

        assertThat(running()).isEmpty();
    }

    private void finishHere(TestJobSpec first, TestJobSpec second) {
        establish(first);
        accept(second);
        take(new MultiregionDeploymentStep.Start());
    }

    private RegionPreflightRequest.PreflightResponse offer(TestJobSpec spec, boolean preserveCounts) {
        return new RegionPreflightRequest(spec.job(), preserveCounts, false).check(cluster.state(), SHOP, ANY);
    }

    private RegionJobChange order(TestJobSpec spec, boolean preserveCounts) {
        RegionPreflightRequest.PreflightResponse reply = offer(spec, preserveCounts);
        return RegionJobChange.of(SHOP, reply.version() + 1, "rollout")
                .withRegion("here")
                .withSpec(reply.accepted())
                .withPreserveCounts(preserveCounts)
                .withOfferedAt(reply.index());
    }

    private void accept(TestJobSpec spec) {
        cluster.run(new AcceptRegionChangeCommand(order(spec, false)));
    }

    private void take(MultiregionDeploymentStep step) {
        cluster.run(step.commandFor(deployment()));
        cluster.pass(A_WHILE);
    }

    private void scale(int count) {
        cluster.run(scaleTo(count));
        cluster.pass(A_WHILE);
    }

    private RegionRolloutProgress.RolloutStage stage() {
        return RegionRolloutProgress.of(cluster.state(), SHOP).stage();
    }

    private static TestJobSpec together(TestJobSpec... specs) {
        return specs[0].job(job -> job.withTaskGroups(
                Stream.of(specs).map(it -> it.job().taskGroups().getFirst()).toList()));
    }
}
