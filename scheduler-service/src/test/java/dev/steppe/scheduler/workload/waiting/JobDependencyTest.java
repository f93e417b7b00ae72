package dev.steppe.scheduler.workload.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.JobDependency;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.Periodic;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.MeshNameOwners;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.DependencyAdmissionCheck;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.RevertJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import dev.steppe.scheduler.workload.scaling.ScaleJobCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JobDependencyTest extends SimulatedScenario {
    private static final TestJobSpec OLD =
            TestJobSpec.service("shop", 2).rolling(1).rescheduling(0).labelled("old");
    private static final TestJobSpec NEW = after(OLD.labelled("new"), "migrate", JobDependency.Status.COMPLETE);
    private static final TestJobSpec MIGRATE = TestJobSpec.batch("migrate", 1);
    private static final TestJobSpec ENDLESS = MIGRATE.behaving(TestJobSpec.Behaviour.ENDLESS);

    @Test
    void theOldReleaseServesScalesAndHealsUntilTheDependencyIsComplete() {
        establish(OLD);
        establish(NEW);
        assertThat(waitOfShop().reason()).contains("\"migrate\"", "missing", "version 0 stays");

        cluster.run(scaleTo(3));
        cluster.pass(A_WHILE);
        crash(live().getFirst());
        cutOff("n1");
        cluster.run(new DrainNodeCommand("n2", new DrainNodeCommand.Spec(Duration.ofHours(1), false), false, Map.of()));
        cluster.changeLeader();
        cluster.pass(A_WHILE);
        assertThat(running()).containsExactly("0:old", "1:old", "2:old");
        assertThat(live()).allMatch(it -> it.nodeId().equals("n3"));

        long shown = shop().latest().number();
        establish(MIGRATE);
        assertThat(running()).containsExactly("0:new", "1:new", "2:new");
        assertThat(deployment().jobVersion()).isEqualTo(shown);
        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
    }

    @Test
    void aFirstReleaseRunsNothingUntilItsDependencyIsHealthy() {
        submit(after(OLD, "db", JobDependency.Status.HEALTHY));
        establish(TestJobSpec.service("db", 1).rolling(1).behaving(TestJobSpec.Behaviour.SICK));
        assertThat(all()).isEmpty();
        assertThat(shop().status()).isEqualTo(JobStatus.PENDING);
        assertThat(waitOfShop())
                .isEqualTo(new JobWait("waiting for job \"db\" to be healthy (its deployment has failed)", true));

        establish(TestJobSpec.service("db", 1).rolling(1));
        assertThat(running()).containsExactly("0:old", "1:old");
    }

    @Test
    void aDependencyThatIsMissingFarDownTheChainIsNamed() {
        submit(after(TestJobSpec.service("db", 1), "disk", JobDependency.Status.COMPLETE));
        submit(after(MIGRATE, "db", JobDependency.Status.HEALTHY));
        submit(NEW);
        assertThat(waitOfShop().stuck()).isTrue();
        assertThat(waitOfShop().reason())
                .contains("job \"db\" is waiting for job \"disk\" to be complete (it is missing");

        submit(TestJobSpec.batch("disk", 1));
        assertThat(waitOfShop().stuck()).isFalse();
    }

    @Test
    void aHeldReleaseKeepsItsNodePoolAndItsNameInTheMesh() {
        establish(OLD);
        submit(NEW.job(it -> it.withNodePool("gpu")).task(it -> it.withKind("connect-proxy:shop")));

        assertThat(cluster.state().jobs().inPool("gpu")).containsExactly(shop());
        assertThat(new MeshNameOwners(cluster.state()).holds(SHOP.namespace(), "shop"))
                .isTrue();
    }

    @Test
    void aDependencyThatCompletedAtAnOlderVersionIsNotComplete() {
        establish(OLD);
        establish(MIGRATE);
        submit(ENDLESS);
        establish(NEW);
        assertThat(waitOfShop().stuck()).isFalse();

        crash(all(SampleData.key("migrate")).getLast());
        assertThat(waitOfShop().reason()).contains("it has failed");
        assertThat(running()).containsExactly("0:old", "1:old");
    }

    @Test
    void aFinishedDependencyOutlastsCollectionButNotAPurge() {
        establish(MIGRATE);
        establish(NEW);
        cluster.collectGarbage();
        establish(NEW.labelled("newer"));
        assertThat(running()).containsExactly("0:newer", "1:newer");

        cluster.run(new StopJobCommand(SampleData.key("migrate"), true, false, 0));
        establish(NEW.labelled("newest"));
        assertThat(waitOfShop().reason()).contains("missing");
        assertThat(running()).containsExactly("0:newer", "1:newer");
    }

    @Test
    void aRevertAStopOrTheOldFileDropsTheHeldRelease() {
        establish(OLD);
        List<Runnable> ways = List.of(
                () -> cluster.run(new RevertJobCommand(SHOP, 0, null, (_, _, _) -> {})),
                () -> submit(OLD),
                () -> cluster.run(new StopJobCommand(SHOP, false, false, 0)));
        for (Runnable way : ways) {
            submit(NEW);
            long held = shop().latest().number();
            way.run();
            assertThat(shop().latestWaits()).isFalse();
            assertThat(shop().current().number()).isGreaterThan(held);
            assertThat(cluster.state().releases().ofJob(SHOP)).hasSize(1);
        }
    }

    @Test
    void aRollbackOfTheOldReleaseKeepsTheHeldOne() {
        TestJobSpec reverting = OLD.updating(1, 0, false, true, HealthCheck.TASK_STATES);
        establish(reverting);
        submit(reverting.labelled("bad").behaving(TestJobSpec.Behaviour.SICK));
        establish(NEW);
        cluster.pass(A_WHILE);
        assertThat(running()).containsExactly("0:old", "1:old");

        establish(MIGRATE);
        assertThat(running()).containsExactly("0:new", "1:new");
    }

    @Test
    void aHeldReleaseMovesTheJobsIndexOnceAndGuardedWritesNoticeIt() {
        establish(OLD);
        long before = cluster.state().jobs().modifyIndexOf(SHOP);
        JobWriteResponse reply = cluster.run(RegisterJobCommand.of(NEW.job()));
        submit(NEW);

        assertThat(reply.waiting()).isTrue();
        assertThat(cluster.state().jobs().modifyIndexOf(SHOP)).isEqualTo(reply.jobModifyIndex());
        assertThatThrownBy(() -> cluster.run(new ScaleJobCommand(
                        SHOP, new ScalingRequest(3, Map.of("Group", "web"), "", false, Map.of(), false, before))))
                .isInstanceOf(Refusal.class);
    }

    @Test
    void aReleaseThatRunsAlreadyDoesNotWaitAfterTheJournalIsLost() {
        establish(MIGRATE);
        establish(NEW);
        List<String> before = live().stream().map(Allocation::id).toList();
        cluster.loseJournal();
        cluster.pass(A_WHILE);
        establish(NEW);

        assertThat(shop().latestWaits()).isFalse();
        assertThat(live()).extracting(Allocation::id).isEqualTo(before);
    }

    @Test
    void aCycleOrTheCompletionOfAServiceIsRefused() {
        establish(OLD);
        submit(NEW);
        submit(after(TestJobSpec.service("db", 1), "shop", JobDependency.Status.HEALTHY));

        assertThatThrownBy(() -> admit(after(MIGRATE, "db", JobDependency.Status.HEALTHY)))
                .hasMessageContaining("cycle: \"migrate\" -> \"db\" -> \"shop\" -> \"migrate\"");
        assertThatThrownBy(() -> admit(after(TestJobSpec.batch("report", 1), "db", JobDependency.Status.COMPLETE)))
                .hasMessageContaining("never completes");
    }

    @Test
    void eachPeriodicLaunchWaitsForItsParentsDependency() {
        Periodic everyMinute = new Periodic(true, "* * * * *", List.of(), "cron", true, "UTC");
        TestJobSpec periodic = after(TestJobSpec.batch("shop", 1), "migrate", JobDependency.Status.COMPLETE)
                .job(it -> it.withPeriodic(everyMinute));
        assertThat(cluster.run(RegisterJobCommand.of(periodic.job())).warnings())
                .contains("\"migrate\"", "missing");
        cluster.pass(A_WHILE);
        assertThat(cluster.state().jobs().queueLength(SHOP)).isEqualTo(1);
        assertThat(cluster.state().allocations().all()).isEmpty();

        establish(MIGRATE);
        assertThat(cluster.state().jobs().queueLength(SHOP)).isZero();
        assertThat(cluster.state().summaries().require(SHOP).children().dead()).isPositive();
    }

    private static TestJobSpec after(TestJobSpec spec, String other, JobDependency.Status status) {
        return spec.job(job -> job.withDependsOn(List.of(new JobDependency(other, status))));
    }

    private void admit(TestJobSpec spec) {
        cluster.run(new RegisterJobCommand(
                spec.job(), RegisterJobCommand.Options.NONE, new DependencyAdmissionCheck(), new Problems()));
    }

    private StoredJob shop() {
        return cluster.state().jobs().requireStored(SHOP);
    }

    private JobWait waitOfShop() {
        return JobWait.of(cluster.state(), shop()).orElseThrow();
    }
}
