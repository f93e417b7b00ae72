package dev.steppe.scheduler.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.fleet.node.SetNodeEligibilityCommand;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.workload.deployment.DeploymentCommand;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SystemRolloutTest extends SimulatedScenario {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final TestJobSpec old = TestJobSpec.system("shop").labelled("old").rolling(1);
    private final TestJobSpec good = old.labelled("new");
    private final TestJobSpec bad = old.labelled("bad").behaving(TestJobSpec.Behaviour.SICK);

    @Test
    void aJobWithoutAnUpdateBlockGetsNoDeployment() {
        establish(TestJobSpec.system("shop"));

        assertThat(cluster.state().deployments().ofJob(SHOP)).isEmpty();
    }

    @Test
    void eachNodeWaitsUntilTheLastOneIsHealthyAcrossAChangeOfLeader() {
        establish(old);

        submit(good.staggered(Duration.ofSeconds(30)));
        cluster.pass(TestJobSpec.MIN_HEALTHY_TIME.minus(SECOND));
        assertThat(running()).containsExactlyInAnyOrder("0:old", "0:old", "0:new");
        cluster.changeLeader();
        cluster.pass(Duration.ofSeconds(20));

        assertThat(running()).containsExactly("0:new", "0:new", "0:new");
        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
        assertThat(rollout().desiredTotal()).isEqualTo(3);
    }

    @Test
    void aBadReleaseStopsAtOneNodeAndANewNodeGetsTheGoodOne() {
        establish(old);

        establish(bad);
        cluster.join("n4", "r1");
        cluster.pass(A_WHILE);

        assertThat(deployment().status()).isEqualTo(Deployment.Status.FAILED);
        assertThat(running()).containsExactlyInAnyOrder("0:bad", "0:old", "0:old", "0:old");
    }

    @Test
    void aNodeOnWhichTheReleaseCrashesGetsTheGoodOneBack() {
        establish(old);

        submit(bad.behaving(TestJobSpec.Behaviour.CRASHES));
        cluster.pass(Duration.ofSeconds(10));

        assertThat(deployment().status()).isEqualTo(Deployment.Status.FAILED);
        assertThat(running()).containsExactly("0:old", "0:old", "0:old");
    }

    @Test
    void aNodeThatNoLongerSuitsTheFailedReleaseGetsTheGoodOneBack() {
        establish(old);
        establish(bad.avoidingRack("moved"));

        cluster.join(newest().nodeId(), "moved");
        cluster.pass(A_WHILE);

        assertThat(running()).containsExactly("0:old", "0:old", "0:old");
    }

    @Test
    void theRolloutGoesOnWhenTheNodeThatHeldItUpNoLongerSuits() {
        establish(old);
        submit(good.avoidingRack("moved"));

        cluster.join(newest().nodeId(), "moved");
        cluster.pass(A_WHILE);

        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
        assertThat(running()).containsExactly("0:new", "0:new");
    }

    @Test
    void aNodeThatJoinsDuringAPauseDoesNotGetAnEarlierReleaseThatFailed() {
        establish(bad);
        submit(good);
        cluster.run(new DeploymentCommand.PauseCommand(deployment().id(), true));

        cluster.join("n4", "r1");
        cluster.pass(A_WHILE);
        assertThat(live()).extracting(Allocation::nodeId).doesNotContain("n4");

        cluster.run(new DeploymentCommand.PauseCommand(deployment().id(), false));
        cluster.pass(A_WHILE);
        assertThat(running()).containsExactly("0:new", "0:new", "0:new", "0:new");
    }

    @Test
    void aFailedCanaryIsRevertedWithoutAPromotion() {
        establish(old.updating(1, 1, false, true, HealthCheck.TASK_STATES));

        establish(bad.updating(1, 1, false, true, HealthCheck.TASK_STATES));

        assertThat(cluster.state().jobs().require(SHOP).version()).isEqualTo(2);
        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
        assertThat(running()).containsExactly("0:old", "0:old", "0:old");
    }

    @Test
    void canariesTakeThePlaceOfTheOldReleaseUntilPromotion() {
        establish(old);

        establish(good.canaries(2));
        assertThat(running()).containsExactlyInAnyOrder("0:old", "0:new", "0:new");
        cutOff(live().stream()
                .filter(Allocation::canary)
                .findFirst()
                .orElseThrow()
                .nodeId());
        cluster.pass(Duration.ofSeconds(20));
        cluster.join("n4", "r1");
        cluster.pass(A_WHILE);
        assertThat(running()).containsExactlyInAnyOrder("0:old", "0:new", "0:new");

        cluster.run(new DeploymentCommand.PromoteCommand(deployment().id(), true, List.of()));
        cluster.pass(A_WHILE);
        assertThat(running()).containsExactly("0:new", "0:new", "0:new");
        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
    }

    @Test
    void aConstraintThatNoNodeMeetsEmptiesNoNode() {
        establish(old);

        establish(good.constrained("${meta.rack}", "=", "typo"));

        assertThat(deployment().status()).isEqualTo(Deployment.Status.FAILED);
        assertThat(running()).containsExactly("0:old", "0:old", "0:old");
    }

    @Test
    void nodesThatTheReleaseDoesNotWantAreLeftOnceItHasSucceeded() {
        establish(old);

        submit(good.avoidingRack("r2"));
        cluster.pass(SECOND);
        assertThat(live()).hasSize(3);
        cluster.pass(A_WHILE);

        assertThat(live()).extracting(Allocation::nodeId).containsExactlyInAnyOrder("n1", "n3");
    }

    @Test
    void anIneligibleNodeHoldsNothingUpAndIsUpdatedLater() {
        establish(old);

        submit(good);
        cluster.run(new SetNodeEligibilityCommand("n3", Node.Eligibility.INELIGIBLE));
        cluster.pass(Duration.ofSeconds(20));
        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
        cluster.run(new SetNodeEligibilityCommand("n3", Node.Eligibility.ELIGIBLE));
        cluster.pass(A_WHILE);

        assertThat(running()).containsExactly("0:new", "0:new", "0:new");
        assertThat(cluster.state().deployments().ofJob(SHOP)).hasSize(2);
    }

    @Test
    void aStaggerLongerThanTheProgressDeadlineDoesNotFailIt() {
        establish(old);

        submit(good.staggered(TestJobSpec.PROGRESS_DEADLINE.multipliedBy(2)));
        cluster.pass(Duration.ofMinutes(5));

        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
    }

    @Test
    void aSecondBadReleaseTakesTheNodeThatTheFirstOneBroke() {
        establish(old);
        cluster.run(new SetNodeEligibilityCommand("n1", Node.Eligibility.INELIGIBLE));
        establish(bad);
        cluster.run(new SetNodeEligibilityCommand("n1", Node.Eligibility.ELIGIBLE));

        establish(bad.labelled("worse"));

        assertThat(running()).containsExactlyInAnyOrder("0:worse", "0:old", "0:old");
    }

    @Test
    void aChangeOfConstraintsAloneEmptiesNoNodeAndIsReverted() {
        TestJobSpec reverting = old.updating(1, 0, false, true, HealthCheck.TASK_STATES);
        establish(reverting);
        List<String> before = live().stream().map(Allocation::id).toList();

        establish(reverting.constrained("${meta.rack}", "=", "typo"));

        assertThat(cluster.state().jobs().require(SHOP).version()).isEqualTo(2);
        assertThat(live()).extracting(Allocation::id).isEqualTo(before);
    }

    @Test
    void aReleaseThatFitsNoNodeStopsNothing() {
        establish(old);

        establish(good.memory(1_000_000).canaries(1));
        assertThat(deployment().status()).isEqualTo(Deployment.Status.FAILED);
        establish(good.memory(1_000_000));

        assertThat(deployment().status()).isEqualTo(Deployment.Status.FAILED);
        assertThat(running()).containsExactly("0:old", "0:old", "0:old");
    }

    @Test
    void aReleaseStartsWithCanariesEvenIfEveryNodeRunsOneOfTheLast() {
        establish(old);
        establish(good.canaries(3));

        establish(old.labelled("newer").canaries(1));

        assertThat(running()).containsExactlyInAnyOrder("0:newer", "0:old", "0:old");
        assertThat(deployment().status()).isEqualTo(Deployment.Status.RUNNING);
    }

    private Allocation newest() {
        return live().getLast();
    }

    private GroupRollout rollout() {
        return deployment().taskGroups().get("web");
    }
}
