package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Lifecycle;
import dev.steppe.model.job.Network;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.insight.explain.JobExplainer;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.explain.report.JobProblem;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast;
import dev.steppe.scheduler.insight.whatif.WhatIfRequest;
import dev.steppe.scheduler.insight.whatif.WhatIfSimulator;
import dev.steppe.scheduler.scheduling.Plan;
import dev.steppe.scheduler.scheduling.PlanApplier;
import dev.steppe.scheduler.scheduling.PlanResult;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.quota.QuotaLimit;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Quotas where they meet other features. Each allocation of "shop" has 100 MHz and 1,000 MB unless a test says otherwise. */
class QuotaScenariosTest extends SimulatedScenario {
    private static final Duration SOON = Duration.ofSeconds(2);

    @Test
    void workBeyondAQuotaWaitsSaysWhyAndWakesWhenAnotherNamespaceFreesRoom() {
        limitMemory(3_000);
        establish(TestJobSpec.service("first", 2).memory(1_000).job(it -> it.withNamespace("team")));
        establish(shop(3));

        assertThat(live()).hasSize(1);
        assertThat(reasons()).containsExactly("memory exhausted (4000 needed > 3000 limit)");

        cluster.run(new StopJobCommand(new JobKey("team", "first"), false, false, 0));
        cluster.pass(SOON);
        assertThat(live()).hasSize(3);
    }

    @Test
    void roomGoesToTheWaitingJobOfTheHighestPriorityAndNothingIsPreemptedForIt() {
        cluster.submit(tx -> tx.put(tx.schedulerConfig()
                .current()
                .withPreemptionConfig(new SchedulerConfig.Preemption(true, true, true, true))));
        limitMemory(1_000);
        establish(TestJobSpec.service("first", 1).memory(1_000));
        establish(TestJobSpec.service("second", 1).memory(1_000));
        establish(shop(1).job(it -> it.withPriority(90)));
        assertThat(live()).isEmpty();

        cluster.run(new StopJobCommand(SampleData.key("first"), false, false, 0));
        cluster.pass(SOON);
        assertThat(live()).hasSize(1);
        assertThat(all(SampleData.key("second"))).isEmpty();
    }

    @Test
    void ofTwoPlansThatRaceForTheLastRoomOneIsRejectedAndNoNodeIsBlamed() {
        limitMemory(1_000);
        List<Job> jobs = List.of(shop(1).job(), shop(1).job().withId("rival"));
        jobs.forEach(job -> cluster.submit(RegisterJobCommand.of(job)));
        List<Plan> plans = List.copyOf(cluster.state().evaluations().pending()).stream()
                .map(it -> Scheduler.schedule(
                                cluster.state(), it, cluster.now(), it.jobId().hashCode())
                        .plan())
                .toList();

        List<PlanResult> results = plans.stream()
                .map(plan -> cluster.submit(tx -> PlanApplier.apply(tx, plan)))
                .toList();

        assertThat(results).extracting(PlanResult::complete).containsExactly(true, false);
        assertThat(results.getLast().rejectedNodes()).isEmpty();
    }

    @Test
    void aLoweredQuotaStopsNothingAndLetsRolloutsDrainsAndLostWorkGoOnButNoGrowth() {
        limitMemory(3_000);
        establish(shop(3).rolling(1).labelled("old"));
        limitMemory(1_000);

        establish(shop(3).rolling(1).labelled("new"));
        assertThat(running()).containsExactly("0:new", "1:new", "2:new");

        String drained = live().getFirst().nodeId();
        cluster.run(
                new DrainNodeCommand(drained, new DrainNodeCommand.Spec(Duration.ofHours(1), false), false, Map.of()));
        cluster.pass(A_WHILE);
        String lost = live().getFirst().nodeId();
        cutOff(lost);
        cluster.pass(A_WHILE);
        assertThat(live()).hasSize(3).extracting(Allocation::nodeId).doesNotContain(drained, lost);

        cluster.run(scaleTo(4));
        assertThat(live()).hasSize(3);
        assertThat(reasons()).containsExactly("memory exhausted (4000 needed > 1000 limit)");
    }

    @Test
    void atTheLimitAnUpdateInPlaceGoesOnButALargerTaskWaitsAndTheOldOneServes() {
        limitMemory(2_000);
        establish(shop(2).rolling(1));
        List<String> ids = live().stream().map(Allocation::id).toList();

        establish(shop(2).rolling(1).task(it -> it.withKillTimeout(Duration.ofSeconds(9))));
        assertThat(deployment().status()).isEqualTo(Deployment.Status.SUCCESSFUL);
        submit(shop(2).rolling(1).memory(1_001));

        assertThat(live()).extracting(Allocation::id).isEqualTo(ids);
        assertThat(reasons()).containsExactly("memory exhausted (2001 needed > 2000 limit)");
    }

    @Test
    void aCanaryNeedsRoomOfItsOwnAndExplainSaysHowMuch() {
        limitMemory(2_000);
        establish(shop(2).canaries(1).labelled("old"));
        submit(shop(2).canaries(1).labelled("new"));
        assertThat(running()).containsExactly("0:old", "1:old");

        JobExplanation explanation = new JobExplainer(
                        cluster.state(),
                        cluster.now(),
                        CallerPermissions.UNRESTRICTED,
                        false,
                        new SplittableRandom(1),
                        SimulationTimeBudget.UNLIMITED)
                .explain(SHOP, "");
        assertThat(explanation.problems())
                .extracting(JobProblem::kind)
                .containsExactly(JobProblem.ProblemKind.OVER_QUOTA);
        assertThat(explanation.groups().getFirst().suggestions())
                .extracting(PlacementSuggestion::text)
                .containsExactly("In quota \"q\", raise memory from 2000 to 3000");

        limitMemory(3_000);
        assertThat(running()).containsExactly("0:old", "0:new", "1:old");
    }

    @Test
    void aDrainThatSurgesKeepsTheOriginalUntilTheQuotaHasRoom() {
        limitMemory(1_000);
        establish(shop(1).migrating(1, true));
        Allocation original = onlyLive();

        cluster.run(new DrainNodeCommand(
                original.nodeId(), new DrainNodeCommand.Spec(Duration.ofHours(1), false), false, Map.of()));
        cluster.pass(A_WHILE);
        assertThat(onlyLive().id()).isEqualTo(original.id());
        assertThat(reasons()).containsExactly("memory exhausted (2000 needed > 1000 limit)");

        limitMemory(2_000);
        cluster.pass(A_WHILE);
        assertThat(onlyLive().nodeId()).isNotEqualTo(original.nodeId());
    }

    @Test
    void aSystemJobWaitsOnlyForTheNodesThatSuitIt() {
        limitMemory(1_000);
        establish(TestJobSpec.system("shop").memory(1_000).avoidingRack("r2"));
        assertThat(live()).hasSize(1);
        assertThat(queued()).isEqualTo(1);

        limitMemory(5_000);
        assertThat(live()).extracting(Allocation::nodeId).containsExactlyInAnyOrder("n1", "n3");
    }

    @Test
    void aLimitOnOneModelSendsWorkToTheNodesOtherCards() {
        Node node = cluster.state().nodes().require("n1");
        cluster.join(node.withNodeResources(node.nodeResources()
                .withDevices(Stream.of("large", "small")
                        .map(model -> SimulatedDevices.cards(node, model, 3, 1, () -> true))
                        .toList())));
        limit(SimulatedQuotas.quota(
                "q",
                0,
                0,
                0,
                List.of(
                        new QuotaLimit.DeviceLimit("nvidia/gpu/large", 1),
                        new QuotaLimit.DeviceLimit("nvidia/gpu/small", 2))));

        establish(shop(4).gpus(1));

        assertThat(live())
                .extracting(it ->
                        it.grant().tasks().get("main").devices().getFirst().name())
                .containsExactlyInAnyOrder("large", "small", "small");
        assertThat(reasons()).singleElement().asString().startsWith("device nvidia/gpu/");
    }

    @Test
    void memoryMaxDiskAndBandwidthAreLimitedAndTasksThatNeverOverlapCountOnce() {
        cluster.submit(tx -> tx.put(tx.schedulerConfig().current().withMemoryOversubscriptionEnabled(true)));
        limit(quotaOf(
                new QuotaLimit.RegionLimit(0, 0, 0, 3_000, 500, List.of(new QuotaLimit.NetworkLimit(50)), List.of())));

        establish(shop(2).task(it -> it.withResources(it.resources().withMemoryMaxMb(2_000)))
                .group(it -> it.withNetworks(List.of(new Network("", "", "", "", "", 30, null, List.of(), List.of())))
                        .withTasks(List.of(
                                it.tasks().getFirst(),
                                it.tasks()
                                        .getFirst()
                                        .withName("init")
                                        .withLifecycle(new Lifecycle(Lifecycle.Hook.PRESTART, false))))));

        assertThat(live()).hasSize(1);
        assertThat(reasons())
                .containsExactly(
                        "disk exhausted (600 needed > 500 limit)",
                        "memory_max exhausted (4000 needed > 3000 limit)",
                        "network exhausted (60 needed > 50 limit)");
    }

    @Test
    void reservedCoresCountAtTheirNodesSpeedSoASlowerNodeIsTaken() {
        Map.of("n1", 4_000L, "n2", 1_000L).forEach((id, speed) -> {
            Node node = cluster.state().nodes().require(id);
            NodeResources plain = node.nodeResources();
            cluster.join(node.withNodeResources(new NodeResources(
                    new NodeResources.Cpu(2 * speed, 2, List.of(0, 1)),
                    plain.memory(),
                    plain.disk(),
                    plain.nodeNetworks(),
                    plain.minDynamicPort(),
                    plain.maxDynamicPort())));
        });
        limit(quotaOf(new QuotaLimit.RegionLimit(2_500, 3, 0, 0, 0, List.of(), List.of())));

        establish(shop(3).task(it -> it.withResources(it.resources().withCpu(0).withCores(1))));

        assertThat(live()).extracting(Allocation::nodeId).containsExactly("n2", "n2");
        assertThat(reasons()).containsExactly("cpu exhausted (6000 needed > 2500 limit)");
    }

    @Test
    void workFoundAfterARestoreKeepsRunningAndCounts() {
        limitMemory(1_000);
        establish(shop(3));
        SimulatedCluster.Backup backup = cluster.backUp();
        limitMemory(3_000);
        cluster.pass(A_WHILE);

        cluster.restore(backup);
        cluster.pass(A_WHILE);

        assertThat(live()).hasSize(3);
        assertThat(cluster.state().quotas().usageOf("q").used().of("memory")).isEqualTo(3_000);
    }

    @Test
    void whatIfNamesTheQuota() {
        limitMemory(2_000);
        establish(shop(2));

        WhatIfForecast forecast = new WhatIfSimulator(
                        cluster.state(), cluster.now(), "global", CallerPermissions.UNRESTRICTED)
                .answer(
                        new WhatIfRequest(
                                List.of(), List.of(new WhatIfRequest.Scale("default", "shop", "web", 3)), null, null),
                        new SplittableRandom(1),
                        SimulationTimeBudget.UNLIMITED);

        assertThat(forecast.noRoom().getFirst().reasons())
                .containsExactly("quota: memory exhausted (3000 needed > 2000 limit)");
    }

    private static TestJobSpec shop(int count) {
        return TestJobSpec.service("shop", count).memory(1_000);
    }

    private static Quota quotaOf(QuotaLimit.RegionLimit limit) {
        return new Quota("q", "", List.of(new QuotaLimit("global", limit, 0, "")), "", 0, 0);
    }

    private void limitMemory(long megabytes) {
        limit(SimulatedQuotas.quota("q", 0, megabytes, 0, List.of()));
    }

    private void limit(Quota quota) {
        cluster.submit(tx -> {
            Stream.of("default", "team").forEach(it -> tx.put(SimulatedQuotas.namespace(it, quota.name())));
            return tx.put(quota);
        });
        cluster.pass(SOON);
    }

    private List<String> reasons() {
        return cluster.state().evaluations().openOf(SHOP).stream()
                .filter(it -> it.status() == Evaluation.Status.BLOCKED)
                .flatMap(it -> it.failedTgAllocs().get("web").quotaExhausted().stream())
                .toList();
    }
}
