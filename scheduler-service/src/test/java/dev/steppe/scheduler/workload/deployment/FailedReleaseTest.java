package dev.steppe.scheduler.workload.deployment;

import static dev.steppe.model.deployment.Deployment.Status.FAILED;
import static dev.steppe.model.deployment.Deployment.Status.RUNNING;
import static dev.steppe.model.deployment.Deployment.Status.SUCCESSFUL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.Disconnect;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.RevertJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A failed deployment holds its release back through every scale, until the job is submitted again. */
class FailedReleaseTest extends SimulatedScenario {
    private final TestJobSpec old =
            TestJobSpec.service("shop", 3).labelled("old").rolling(1).rescheduling(0);
    private final TestJobSpec next = old.labelled("new");

    @Test
    void aScaleAddsTheServingReleaseAndReplacesNothing() {
        failRelease(next);
        List<String> before = liveIds();
        String failed = deployment().id();

        JobWriteResponse written = cluster.run(scaleTo(4));
        scale(5);

        assertThat(running()).containsExactly("0:new", "1:old", "2:old", "3:old", "4:old");
        assertThat(liveIds()).containsAll(before);
        assertThat(deployment().id()).isEqualTo(failed);
        assertThat(job().stable()).isFalse();
        assertThat(written.warnings()).contains("version 1 failed, so new allocations run version 0");
        assertThat(cluster.state().evaluations().require(written.evalId()).deploymentId())
                .isEmpty();
    }

    @Test
    void aReleaseServesWhileItsLastAllocationWaitsToBeRescheduled() {
        establish(old.rolling(0).count(1));
        submit(next.canaries(1).count(1));
        failDeployment();
        crash(onlyLive());

        scale(2);

        assertThat(running()).containsExactly("0:old", "1:old");
    }

    @Test
    void ofTwoOlderReleasesThatWereNeverStableOneThatHasNotFailedServes() {
        submit(old);
        failDeployment();
        submit(old.labelled("between"));
        submit(next.canaries(1));
        failDeployment();

        scale(4);

        assertThat(running()).contains("1:old", "3:between");
    }

    @Test
    void aScaleBringsBackNoCanary() {
        failRelease(next.canaries(1));

        scale(4);

        assertThat(running()).containsExactly("0:old", "1:old", "2:old", "3:old");
    }

    @Test
    void aReleaseThatFailedWhilePausedStaysStopped() {
        establish(old);
        submit(next);
        cluster.run(new DeploymentCommand.PauseCommand(deployment().id(), true));
        failDeployment();

        scale(4);

        assertThat(running()).containsExactly("0:new", "1:old", "2:old", "3:old");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void theServingReleaseComesBackAfterAScaleStoppedAllOfItAndItWasCollected(int lowest) {
        failRelease(next);

        IntStream.range(0, 10).forEach(_ -> cluster.run(scaleTo(lowest)));
        cluster.pass(A_WHILE);
        cluster.collectGarbage();
        cluster.changeLeader();
        scale(3);

        assertThat(running()).containsExactly(lowest == 0 ? "0:old" : "0:new", "1:old", "2:old");
        assertThat(deployment().status()).isEqualTo(FAILED);
    }

    @Test
    void theServingReleaseNeedNeverHaveBeenStable() {
        establish(old.rolling(0));
        submit(next);
        failDeployment();

        scale(0);
        scale(2);

        assertThat(running()).containsExactly("0:old", "1:old");
    }

    @Test
    void afterTwoFailuresInARowTheStableReleaseStillServes() {
        establish(old);
        submit(next.rolling(2));
        failDeployment();
        submit(old.labelled("newer"));
        failDeployment();

        scale(4);

        assertThat(running()).containsExactly("0:newer", "1:new", "2:old", "3:old");
    }

    @Test
    void theStableReleaseServesOnceAllThatRanItIsBroken() {
        establish(old.count(1));
        establish(next.count(1).behaving(TestJobSpec.Behaviour.SICK));

        scale(2);

        assertThat(running()).containsExactly("0:new", "1:old");
    }

    @Test
    void aReleaseThatServesInFullIsWhatAScaleAddsThoughItsDeploymentFailed() {
        establish(old.count(1));
        submit(next.count(1));
        failDeployment();
        cluster.pass(A_WHILE);

        scale(2);

        assertThat(running()).containsExactly("0:new", "1:new");
    }

    @ParameterizedTest
    @EnumSource(names = {"CRASHES", "SICK"})
    void scalingDownDoesNotLeaveOnlyWhatIsBroken(TestJobSpec.Behaviour behaviour) {
        establish(old);
        establish(next.behaving(behaviour).group(group -> group.withReschedulePolicy(null)));

        scale(1);

        assertThat(running()).containsExactly("0:old");
    }

    @Test
    void oneThatIsFoundUnhealthyOnlyAfterTheScaleGivesWayToo() {
        failRelease(next.behaving(TestJobSpec.Behaviour.SICK));
        cluster.run(scaleTo(1));
        assertThat(running()).containsExactly("0:new");

        cluster.pass(A_WHILE);

        assertThat(running()).containsExactly("0:old");
    }

    @Test
    void aSlotThatWaitsForRoomGetsTheOldReleaseOnceTheNewIsHeldBack() {
        establish(old);
        submit(next.memory(1_000_000));
        cutOff(live().getFirst().nodeId());
        assertThat(live()).hasSize(2);

        cluster.run(new DeploymentCommand.PauseCommand(deployment().id(), true));
        cluster.pass(A_WHILE);

        assertThat(running()).containsExactly("0:old", "1:old", "2:old");
    }

    @Test
    void aGroupThatHadNoPartInTheDeploymentIsHeldBackToo() {
        establish(withSecondGroup(old.count(0), "old"));
        scale(1);
        scale(0);
        submit(withSecondGroup(next.count(0), "new"));
        failDeployment();

        scale(2);

        assertThat(runningIn("web")).containsExactly("old", "old");
        assertThat(runningIn("db")).containsExactly("new", "old");
    }

    @Test
    void scalingAGroupThatDidNotChangeMovesNoOtherGroupOn() {
        establish(withSecondGroup(old, "old"));
        submit(withSecondGroup(old, "new"));
        failDeployment();
        List<String> before = liveIds();

        scale(4);

        assertThat(liveIds()).hasSize(6).containsAll(before);
        assertThat(runningIn("db")).containsExactly("new", "old");
    }

    @Test
    void aJobWhoseFirstDeploymentFailedScalesWithTheOnlyReleaseThatItHas() {
        submit(old);
        failDeployment();

        scale(0);
        scale(2);

        assertThat(running()).containsExactly("0:old", "1:old");
        assertThat(deployment())
                .extracting(Deployment::jobVersion, Deployment::status)
                .containsExactly(0L, FAILED);
    }

    @Test
    void whatRanBeforeTheJobWasStoppedDoesNotComeBack() {
        establish(old);
        cluster.run(new StopJobCommand(SHOP, false, false, 0));
        establish(next.behaving(TestJobSpec.Behaviour.SICK));

        scale(4);

        assertThat(running()).containsExactly("0:new", "1:new", "2:new", "3:new");
    }

    @ParameterizedTest
    @ValueSource(strings = {"crash", "lose", "drain"})
    void replacementsRunTheServingRelease(String mishap) {
        failRelease(next);
        scale(4);

        Allocation first = live().getFirst();
        switch (mishap) {
            case "crash" -> live().forEach(this::crash);
            case "lose" -> cutOff(first.nodeId());
            default ->
                cluster.run(new DrainNodeCommand(
                        first.nodeId(), new DrainNodeCommand.Spec(Duration.ZERO, false), false, Map.of()));
        }
        cluster.pass(A_WHILE);

        assertThat(running()).containsExactly("0:old", "1:old", "2:old", "3:old");
    }

    @Test
    void aFailedScaleOfAStableReleaseIsNoVerdictOnIt() {
        establish(old);
        cluster.run(scaleTo(4));
        failDeployment();

        scale(5);

        assertThat(deployment())
                .extracting(Deployment::jobVersion, Deployment::status)
                .containsExactly(2L, SUCCESSFUL);
    }

    @Test
    void aFailedScaleDoesNotBringBackTheOldReleaseThatASilentNodeStillRuns() {
        Disconnect notReplaced = new Disconnect(Duration.ofDays(1), null, false, Disconnect.Reconcile.BEST_SCORE);
        establish(old.group(group -> group.withDisconnect(notReplaced)));
        cutOff(live().getFirst().nodeId());
        submit(next);
        Deployment rollout = deployment();
        cluster.run(tx -> {
            JobVersionWriter.markStable(tx, SHOP, 1, true);
            return tx.put(rollout.withStatus(Deployment.Status.CANCELLED));
        });
        cluster.run(scaleTo(4));
        failDeployment();
        Allocation leaving =
                live().stream().filter(it -> it.index() == 3).findFirst().orElseThrow();

        crash(leaving);
        cluster.pass(A_WHILE);

        assertThat(running()).contains("3:new");
    }

    @Test
    void aFailedScaleOfOneGroupDoesNotHoldBackAnUpdateOfAnotherThatWaitsForANode() {
        TestJobSpec side = TestJobSpec.service("shop", 1)
                .group(group -> group.withName("side").withUpdate(null));
        establish(old.job(job -> job.withTaskGroups(
                List.of(job.taskGroups().getFirst(), side.job().taskGroups().getFirst()))));
        TaskGroup moved = side.labelled("new")
                .job()
                .taskGroups()
                .getFirst()
                .withConstraints(List.of(new Constraint("${meta.rack}", "=", "r9")));
        establish(next.job(job -> job.withTaskGroups(List.of(job.taskGroups().getFirst(), moved))));
        cluster.run(scaleTo(4));
        failDeployment();

        cluster.join("spare", "r9");
        cluster.pass(A_WHILE);

        assertThat(live())
                .filteredOn(it -> it.group().equals("side"))
                .extracting(Allocation::nodeId)
                .containsExactly("spare");
    }

    @Test
    void aFailedDeploymentIsKeptWhileItsReleaseRuns() {
        cluster.run(RegisterJobCommand.of(old.job()));
        failDeployment();
        String failed = deployment().id();
        // As when each has been rescheduled since.
        live().forEach(it -> cluster.run(tx -> tx.put(it.withDeploymentId(""))));
        cluster.run(RegisterJobCommand.of(next.job()));
        failDeployment();

        cluster.collectGarbage();

        assertThat(cluster.state().deployments().find(failed)).isPresent();
    }

    @Test
    void markingAFailedVersionStableDoesNotLetAScaleResumeIt() {
        failRelease(next);
        cluster.run(tx -> {
            JobVersionWriter.markStable(tx, SHOP, 1, true);
            return true;
        });

        scale(4);

        assertThat(running()).containsExactly("0:new", "1:old", "2:old", "3:old");
    }

    @Test
    void aScaleThatOvertakesAReleaseCarriesItOnAndItsFailureHolds() {
        establish(old);
        cluster.submit(RegisterJobCommand.of(next.job()));
        cluster.run(scaleTo(2));
        assertThatThrownBy(() -> cluster.run(scaleTo(5))).hasMessageContaining("active deployment");
        failDeployment();

        scale(3);

        assertThat(running()).containsExactly("0:new", "1:old", "2:old");
    }

    @Test
    void aRevertAfterAScaleGoesBackAndOnlyWhatSucceededIsStable() {
        failRelease(next);
        scale(4);

        cluster.run(new RevertJobCommand(SHOP, 0, null, (_, _, _) -> {}));
        cluster.pass(A_WHILE);

        assertThat(running()).containsExactly("0:old", "1:old", "2:old");
        assertThat(cluster.state().jobs().requireStored(SHOP).history())
                .filteredOn(JobVersion::stable)
                .extracting(JobVersion::number)
                .containsExactly(3L, 0L);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void theSameFileTriesAgainOnceAndAtItsOwnPace(int canaries) {
        TestJobSpec release = next.updating(1, canaries, true, false, HealthCheck.TASK_STATES);
        failRelease(release);

        submit(release);
        submit(release);
        assertThat(deployment())
                .extracting(Deployment::jobVersion, Deployment::status)
                .containsExactly(2L, RUNNING);
        assertThat(running()).containsOnlyOnce("0:new").contains("1:old", "2:old");
        cluster.pass(A_WHILE);
        submit(release);

        assertThat(running()).containsExactly("0:new", "1:new", "2:new");
        assertThat(job()).extracting(Job::version, Job::stable).containsExactly(2L, true);
    }

    @Test
    void theSameFileReplacesWhatFailedWithNoAttemptLeft() {
        TestJobSpec once = old.group(group -> group.withReschedulePolicy(null));
        submit(once);
        crash(live().getFirst());
        cluster.pass(A_WHILE);
        assertThat(deployment().status()).isEqualTo(FAILED);

        establish(once);

        assertThat(running()).containsExactly("0:old", "1:old", "2:old");
        assertThat(deployment().status()).isEqualTo(SUCCESSFUL);
    }

    @Test
    void tryingABrokenReleaseAgainTakesDownNoMore() {
        establish(old);
        TestJobSpec sick = next.behaving(TestJobSpec.Behaviour.SICK);

        IntStream.range(0, 3).forEach(_ -> establish(sick));

        assertThat(running()).containsExactly("0:new", "1:old", "2:old");
        assertThat(deployment())
                .extracting(Deployment::jobVersion, Deployment::status)
                .containsExactly(3L, FAILED);
    }

    @Test
    void aRuleOnKeepingApartThatBothReleasesShareHoldsMeanwhile() {
        failThenShareARack(onePerRack(old), onePerRack(next).avoidingRack("r9"));

        assertThat(racks()).containsExactlyInAnyOrder("r1", "r2", "r4");
        assertThat(running()).containsExactly("0:old", "1:old", "2:old");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRuleOnKeepingApartThatOnlyOneReleaseHasMovesNothing(boolean inOld) {
        List<String> before =
                failThenShareARack(inOld ? onePerRack(old) : old.distinctHosts(), inOld ? next : onePerRack(next));

        assertThat(liveIds()).isEqualTo(before);
    }

    @Test
    void aCancelledDeploymentSaysWhatCancelledIt() {
        establish(old);
        cluster.run(scaleTo(4));
        cluster.run(scaleTo(5));
        submit(next);
        cluster.run(new StopJobCommand(SHOP, false, false, 0));

        assertThat(cluster.state().deployments().ofJob(SHOP))
                .extracting(Deployment::jobVersion, Deployment::cancelledBy)
                .containsExactlyInAnyOrder(
                        tuple(0L, null),
                        tuple(1L, Deployment.Canceller.SCALE),
                        tuple(2L, Deployment.Canceller.SUBMISSION),
                        tuple(3L, Deployment.Canceller.STOP));
    }

    /** Returns the allocations that ran before two of their nodes came to be in one rack. */
    private List<String> failThenShareARack(TestJobSpec first, TestJobSpec second) {
        establish(first);
        submit(second.canaries(1));
        failDeployment();
        List<String> before = liveIds();
        cluster.join("n4", "r4");
        cluster.join("n3", "r2");
        cluster.pass(A_WHILE);
        return before;
    }

    private void failRelease(TestJobSpec release) {
        establish(old);
        submit(release);
        failDeployment();
    }

    private void failDeployment() {
        cluster.run(new DeploymentCommand.FailCommand(deployment().id()));
    }

    private void scale(int count) {
        cluster.run(scaleTo(count));
        cluster.pass(A_WHILE);
    }

    private static TestJobSpec onePerRack(TestJobSpec spec) {
        return spec.constrained("${meta.rack}", "distinct_property", "");
    }

    private TestJobSpec withSecondGroup(TestJobSpec spec, String label) {
        Job db = old.count(2)
                .labelled(label)
                .group(group -> group.withName("db"))
                .job();
        return spec.job(job -> job.withTaskGroups(
                List.of(job.taskGroups().getFirst(), db.taskGroups().getFirst())));
    }

    private List<String> runningIn(String group) {
        return live().stream()
                .filter(it -> it.group().equals(group))
                .map(it -> TestJobSpec.labelOf(cluster.state().releases().groupOf(it)))
                .toList();
    }

    private List<String> racks() {
        return live().stream()
                .map(it -> cluster.state().nodes().require(it.nodeId()).meta().get("rack"))
                .toList();
    }

    private List<String> liveIds() {
        return live().stream().map(Allocation::id).toList();
    }

    private Job job() {
        return cluster.state().jobs().require(SHOP);
    }
}
