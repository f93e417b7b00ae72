package dev.steppe.scheduler.insight.whatif;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.Affinity;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.fleet.agent.AdoptAllocationsCommand;
import dev.steppe.scheduler.fleet.agent.AgentAllocationAssignmentViews;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.fleet.node.SetNodeEligibilityCommand;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast.Move;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast.Shortage;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast.Totals;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each of the three nodes has 8,192 MB. */
class WhatIfSimulatorTest extends SimulatedScenario {
    private static final String DRAIN_N1 = "{'Drain': {'NodeIDs': ['n1']}}";

    @Test
    void aDrainMovesServicesAndBatchWorkAndStopsSystemJobs() {
        establish(TestJobSpec.service("shop", 3));
        establish(TestJobSpec.system("logs"));
        cluster.run(new SetNodeEligibilityCommand("n2", Node.Eligibility.INELIGIBLE));
        cluster.run(new SetNodeEligibilityCommand("n3", Node.Eligibility.INELIGIBLE));
        submit(TestJobSpec.batch("etl", 1));
        cluster.run(new SetNodeEligibilityCommand("n2", Node.Eligibility.ELIGIBLE));

        WhatIfForecast forecast = ask(DRAIN_N1);

        assertThat(forecast.moved())
                .extracting(it -> it.jobId() + " " + it.fromNodeName() + " " + it.toNodeName())
                .containsExactly("etl n1 n2", "shop n1 n2");
        assertThat(forecast.stopped()).extracting(Move::jobId).containsExactly("logs");
        assertThat(ask("{'Drain': {'NodeIDs': ['n1'], 'IgnoreSystemJobs': true}}")
                        .stopped())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7})
    void amongEqualNodesADrainTakesThoseThatWereForetold(int jobs) {
        cluster.run(new SetNodeEligibilityCommand("n2", Node.Eligibility.INELIGIBLE));
        cluster.run(new SetNodeEligibilityCommand("n3", Node.Eligibility.INELIGIBLE));
        IntStream.range(0, jobs)
                .forEach(number ->
                        establish(TestJobSpec.service("job-" + number, 2).memory(500)));
        IntStream.range(4, 20).forEach(number -> cluster.join("n" + number, "r1"));
        cluster.settle();

        WhatIfForecast forecast = ask(DRAIN_N1);
        cluster.run(new DrainNodeCommand("n1", new DrainNodeCommand.Spec(Duration.ofHours(1), false), false, Map.of()));
        cluster.pass(A_WHILE);

        assertThat(forecast.moved())
                .hasSize(2 * jobs)
                .extracting(it -> it.jobId() + " " + it.toNodeName())
                .containsExactlyInAnyOrderElementsOf(cluster.state().allocations().all().stream()
                        .filter(Allocation::live)
                        .map(it -> it.job().id() + " " + it.nodeId())
                        .toList());
    }

    @Test
    void whatWasFoundAfterARestoreMovesLikeAnyOtherAllocation() {
        establish(TestJobSpec.service("shop", 1));
        Allocation placed = onlyLive();
        Assignment found =
                AgentAllocationAssignmentViews.of(cluster.state(), placed).withId("found");
        cluster.submit(tx -> {
            tx.delete(placed);
            return new AdoptAllocationsCommand(
                            "n1", List.of(found), Map.of(), AdoptAllocationsCommand.MissingReportMeaning.INCONCLUSIVE)
                    .decide(tx);
        });

        WhatIfForecast forecast = ask(DRAIN_N1);

        assertThat(forecast.moved()).extracting(Move::fromNodeName).containsExactly("n1");
        assertThat(forecast.stopped()).isEmpty();
    }

    @Test
    void batchWorkWithATimeLimitIsNotMovedByADrain() {
        submit(TestJobSpec.batch("shop", 1).group(group -> group.withMaxRunDuration(Duration.ofMinutes(5))));

        WhatIfForecast forecast = ask("{'Drain': {'NodeIDs': ['" + onlyLive().nodeId() + "']}}");

        assertThat(forecast.moved()).isEmpty();
        assertThat(forecast.stopped())
                .singleElement()
                .extracting(Move::reason)
                .asString()
                .contains("max_run_duration");
    }

    @Test
    void aSystemJobStopsWaitingForANodeThatIsDrained() {
        establish(TestJobSpec.system("shop").memory(9_000));

        assertThat(ask(DRAIN_N1).totals().noRoom()).isEqualTo(2);
    }

    @Test
    void jobsThatEachWouldFitCompeteForTheSameRoom() {
        establish(TestJobSpec.service("filler", 1).memory(8_000).constrained("${meta.rack}", "=", "r3"));
        establish(TestJobSpec.service("shop", 1).memory(4_000));
        String crowded = onlyLive().nodeId();
        establish(TestJobSpec.service("vip", 1).memory(4_000).job(it -> it.withPriority(90)));
        establish(TestJobSpec.service("other", 1).memory(4_000));

        WhatIfForecast forecast =
                ask("{'Lose': {'Constraints': [{'LTarget': '${node.unique.name}', 'RTarget': '" + crowded + "'}]}}");

        assertThat(forecast.moved()).extracting(Move::jobId).containsExactly("vip");
        assertThat(forecast.noRoom())
                .containsExactly(new Shortage("default", "shop", "web", 1, 0, List.of("memory exhausted on 2 nodes")));
    }

    @Test
    void aScaleTellsWhatItWouldPreempt() {
        cluster.run(tx -> tx.put(tx.schedulerConfig()
                .current()
                .withPreemptionConfig(new SchedulerConfig.Preemption(true, true, true, true))));
        establish(TestJobSpec.service("shop", 2).memory(5_000).job(it -> it.withPriority(90)));
        establish(TestJobSpec.service("humble", 1).memory(5_000));

        WhatIfForecast forecast = ask("{'Scale': [{'JobID': 'shop', 'Count': 3}]}");

        assertThat(forecast.totals()).isEqualTo(new Totals(0, 1, 0, 1, 1, 1));
        assertThat(forecast.preempted()).extracting(Move::reason).containsExactly("preempted by shop.web[2]");
    }

    @Test
    void newNodesTakeWhatWaitsEvenWhileTheBrokerIsPaused() {
        establish(TestJobSpec.service("shop", 6).constrained("${node.unique.name}", "distinct_property", ""));
        cluster.run(tx -> tx.put(tx.schedulerConfig().current().withPauseEvalBroker(true)));

        WhatIfForecast forecast = ask("{'Add': [{'LikeNodeID': 'n1', 'Count': 2}]}");

        assertThat(forecast.placed()).extracting(Move::toNodeName).containsExactlyInAnyOrder("n1-new-1", "n1-new-2");
        assertThat(forecast.totals()).isEqualTo(new Totals(0, 2, 0, 0, 1, 0));
    }

    @Test
    void whatIsAboutToBePlacedAnywayIsNoPartOfTheAnswer() {
        cluster.submit(RegisterJobCommand.of(TestJobSpec.service("shop", 3).job()));

        assertThat(ask(DRAIN_N1).totals()).isEqualTo(new Totals(1, 0, 0, 0, 0, 0));
    }

    @Test
    void aDrainTooLongToFollowIsLeftToItsDeadline() {
        establish(TestJobSpec.service("shop", 75).memory(10));
        AtomicLong looks = new AtomicLong();
        WhatIfForecast followed = ask(DRAIN_N1, SimulationTimeBudget.of(Duration.ofDays(1), looks::incrementAndGet));

        WhatIfForecast hurried = ask(
                DRAIN_N1,
                SimulationTimeBudget.of(Duration.ofNanos(looks.get() / 2), new AtomicLong()::incrementAndGet));

        assertThat(hurried.totals()).isEqualTo(followed.totals()).isEqualTo(new Totals(25, 0, 0, 0, 0, 0));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {}                                                                                    | it asks nothing
            {'Drain': {}}                                                                         | Drain: names no node
            {'Drain': {'NodeIDs': ['n1'], 'Ignore': true}}                                        | Ignore
            {'Drain': {'NodeIDs': ['n9']}}                                                        | node not found
            {'Drain': {'NodeIDs': ['n1'], 'Deadline': 9000000000000000000}}                       | at most a year
            {'Lose': {'Constraints': [{'LTarget': '${meta.rack}', 'RTarget': 'r9'}]}}             | no node meets
            {'Lose': {'Constraints': [{'LTarget': 'rack', 'RTarget': 'r1'}]}}                     | such as ${meta.rack}
            {'Lose': {'Constraints': [{'LTarget': '${meta.rack}', 'Operand': 'distinct_hosts'}]}} | not an operator that selects
            {'Lose': {'Constraints': [{'LTarget': '${meta.a}', 'Operand': 'regexp', 'RTarget': '('}]}} | RTarget
            {'Add': [{'LikeNodeID': 'n1', 'Count': 600}, {'LikeNodeID': 'n2', 'Count': 600}]}     | at most 1000 nodes
            {'Scale': [{'JobID': 'shop'}]}                                                        | Count: is missing
            {'Scale': [{'JobID': 'shop', 'Count': 1}]}                                            | job not found
            """)
    void aMistakeIsRefusedByName(String question, String message) {
        assertThatThrownBy(() -> ask(question)).isInstanceOf(Refusal.class).hasMessageContaining(message);
    }

    @Test
    void aDrainMovesWorkOnlyToTheDevicesThatASystemJobLeaves() {
        installGpus("n1", 3);
        establish(TestJobSpec.service("shop", 2).gpus(1));
        installGpus("n2", 2);
        establish(TestJobSpec.system("logs").gpus(1));

        WhatIfForecast forecast = ask(DRAIN_N1);

        assertThat(all(SampleData.key("logs"))).extracting(Allocation::nodeId).containsExactlyInAnyOrder("n1", "n2");
        assertThat(forecast.moved()).extracting(Move::toNodeName).containsExactly("n2");
        assertThat(forecast.noRoom().getFirst().reasons())
                .containsExactly(
                        "missing devices: 1 of nvidia/gpu rules out 1 node", "devices: nvidia/gpu exhausted on 1 node");
    }

    @Test
    void aServiceThatWouldBeDownOrHoldTheDrainUpIsWarnedOf() {
        establish(TestJobSpec.service("shop", 1)
                .group(group -> group.withAffinities(List.of(new Affinity("${meta.rack}", "=", "r1", 50)))));
        establish(TestJobSpec.service("api", 3));
        String surging = "{'Drain': {'NodeIDs': ['n1'], 'Surge': true}}";

        assertThat(ask(DRAIN_N1).warnings())
                .singleElement()
                .matches(it -> it.jobId().equals("shop") && it.text().matches("would be down .*-surge.*"));
        assertThat(ask(surging).warnings()).isEmpty();
        assertThat(ask(surging).moved()).hasSize(2);
        establish(TestJobSpec.service("db", 1).constrained("${meta.rack}", "=", "r1"));
        assertThat(ask(surging).warnings())
                .extracting(it -> it.jobId() + " " + it.kind())
                .containsExactly("db WAITS", "db DOWN");
    }

    @Test
    void aRebalanceFollowsTheOtherChanges() {
        establish(TestJobSpec.service("shop", 5));

        assertThat(ask("{'Rebalance': {}}").moved()).isEmpty();
        assertThat(ask("{'Add': [{'LikeNodeID': 'n1', 'Count': 2}], 'Rebalance': {}}")
                        .moved())
                .hasSize(2);
        assertThat(ask("{'Rebalance': {'Pack': true}}").nodes())
                .extracting(WhatIfForecast.ChangedNode::change)
                .containsExactly(WhatIfForecast.NodeFate.EMPTIED, WhatIfForecast.NodeFate.EMPTIED);
    }

    private WhatIfForecast ask(String question) {
        return ask(question, SimulationTimeBudget.UNLIMITED);
    }

    private WhatIfForecast ask(String question, SimulationTimeBudget budget) {
        return new WhatIfSimulator(cluster.state(), cluster.now(), "global", CallerPermissions.UNRESTRICTED)
                .answer(
                        WhatIfRequest.read(Json.MAPPER.readTree(question.replace('\'', '"')), "default"),
                        new SplittableRandom(1),
                        budget);
    }
}
