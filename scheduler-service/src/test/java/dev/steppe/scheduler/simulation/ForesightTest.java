package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.fleet.node.SetNodeEligibilityCommand;
import dev.steppe.scheduler.insight.explain.JobExplainer;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast;
import dev.steppe.scheduler.insight.whatif.WhatIfRequest;
import dev.steppe.scheduler.insight.whatif.WhatIfSimulator;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.scaling.ScaleJobCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the answers of what-if and explain to what the simulated cluster then does. */
class ForesightTest {
    private static final long SEEDS = Long.getLong("foresight.seeds", 100);
    private static final long FIRST = Long.getLong("foresight.first", 1);
    private static final Duration DRAIN_DEADLINE = Duration.ofSeconds(30);
    private static final int MOST_FAILURES_SHOWN = 8;

    private final Map<String, Integer> seen = new TreeMap<>();

    @Test
    void whatIsPredictedToHaveNoRoomIsWhatTheActionLeavesUnplaced() {
        forEachSeed(seed -> {
            OverloadedSimulatedCluster world = new OverloadedSimulatedCluster(seed);
            WhatIfRequest question = question(world);
            ClusterState before = world.state();
            WhatIfForecast forecast;
            try {
                forecast = new WhatIfSimulator(before, world.cluster.now(), "global", CallerPermissions.UNRESTRICTED)
                        .answer(question, new SplittableRandom(seed), SimulationTimeBudget.UNLIMITED);
            } catch (Refusal refusal) {
                assertThatThrownBy(() -> carryOut(question, world)).hasMessage(refusal.getMessage());
                count("refused alike");
                return;
            }

            carryOut(question, world);
            world.comeToRest();

            Map<String, Integer> predicted = new TreeMap<>();
            forecast.noRoom().forEach(it -> predicted.put(it.jobId() + "." + it.group(), it.count()));
            assertThat(predicted).as("%s", question).isEqualTo(world.unplaced());
            count(forecast.totals().newlyNoRoom() > 0 ? "more without room" : "no more without room");
            if (!forecast.preempted().isEmpty()) {
                count("preempted");
            }
        });

        assertThat(seen).containsKeys("more without room", "no more without room", "preempted");
    }

    @Test
    void applyingASuggestionPlacesTheWork() {
        forEachSeed(seed -> {
            OverloadedSimulatedCluster world = new OverloadedSimulatedCluster(seed);
            world.unplaced().forEach((name, missing) -> {
                String[] parts = name.split("\\.", 2);
                JobExplanation.GroupExplanation group = new JobExplainer(
                                world.state(),
                                world.cluster.now(),
                                CallerPermissions.UNRESTRICTED,
                                false,
                                new SplittableRandom(seed),
                                SimulationTimeBudget.UNLIMITED)
                        .explain(SampleData.key(parts[0]), "").groups().stream()
                                .filter(it -> it.name().equals(parts[1]))
                                .findFirst()
                                .orElseThrow();
                assertThat(group.waiting()).as(name).isEqualTo(missing);
                count(group.suggestions().isEmpty() ? "groups without a suggestion" : "groups with a suggestion");
                for (PlacementSuggestion suggestion : group.suggestions()) {
                    OverloadedSimulatedCluster twin = new OverloadedSimulatedCluster(seed);
                    apply(suggestion, twin.state().jobs().require(SampleData.key(parts[0])), parts[1], twin);
                    twin.comeToRest();

                    assertThat(twin.unplaced())
                            .as("%s: %s", name, suggestion.text())
                            .doesNotContainKey(name);
                    count(suggestion.kind().name());
                }
            });
        });

        assertThat(seen)
                .containsKeys(Stream.of(PlacementSuggestion.SuggestionKind.values())
                        .map(Enum::name)
                        .toArray(String[]::new));
    }

    private static WhatIfRequest question(OverloadedSimulatedCluster world) {
        SeededRandom dice = world.dice;
        Node node = world.anyNode();
        List<WhatIfRequest.Add> add =
                List.of(new WhatIfRequest.Add(world.anyNode().id(), dice.between(1, 3)));
        Job shop = world.state().jobs().require(SampleData.key("shop"));
        List<WhatIfRequest.Scale> scale = List.of(new WhatIfRequest.Scale(
                "default", "shop", dice.of(shop.taskGroups()).name(), dice.between(0, 12)));
        WhatIfRequest.Drain drain = new WhatIfRequest.Drain(
                Stream.of(node, world.anyNode())
                        .map(Node::id)
                        .limit(dice.between(1, 2))
                        .distinct()
                        .sorted()
                        .toList(),
                List.of(),
                dice.oneIn(4) ? Duration.ofSeconds(-1) : DRAIN_DEADLINE,
                dice.oneIn(3));
        Constraint rack = new Constraint("${meta.rack}", "=", node.meta().getOrDefault("rack", ""));
        return switch (dice.between(0, 6)) {
            case 0 -> new WhatIfRequest(add, List.of(), null, null);
            case 1 -> new WhatIfRequest(List.of(), scale, null, null);
            case 2 -> new WhatIfRequest(add, scale, drain, null);
            case 3, 4 -> new WhatIfRequest(List.of(), List.of(), drain, null);
            default -> new WhatIfRequest(List.of(), List.of(), null, new WhatIfRequest.Lose(List.of(), List.of(rack)));
        };
    }

    private static void carryOut(WhatIfRequest question, OverloadedSimulatedCluster world) {
        SimulatedCluster cluster = world.cluster;
        question.add().forEach(it -> world.addLike(it.likeNodeId(), it.count()));
        question.scale()
                .forEach(it -> cluster.submit(new ScaleJobCommand(
                        SampleData.key(it.jobId()),
                        new ScalingRequest(it.count(), Map.of("Group", it.group()), "", false, Map.of(), false, 0))));
        WhatIfRequest.Drain drain = question.drain();
        if (drain != null) {
            DrainNodeCommand.Spec spec = new DrainNodeCommand.Spec(drain.deadline(), drain.ignoreSystemJobs());
            drain.nodeIds().forEach(id -> cluster.submit(new DrainNodeCommand(id, spec, false, Map.of())));
        }
        if (question.lose() != null) {
            String rack = question.lose().constraints().getFirst().right();
            List<String> lost = world.state().nodes().all().stream()
                    .filter(node -> rack.equals(node.meta().get("rack")))
                    .map(Node::id)
                    .toList();
            lost.forEach(id -> cluster.agent(id).connected(false));
            while (world.state().nodes().require(lost.getFirst()).status() == NodeStatus.READY) {
                cluster.pass(Duration.ofSeconds(1));
            }
        }
    }

    /** Goes by the suggestion's fields alone, as a client would. */
    private static void apply(PlacementSuggestion suggestion, Job job, String group, OverloadedSimulatedCluster world) {
        Consumer<Job> submit = changed -> world.cluster.submit(RegisterJobCommand.of(changed.spec()));
        Consumer<UnaryOperator<TaskGroup>> change =
                how -> submit.accept(job.mapGroups(it -> it.name().equals(group) ? how.apply(it) : it));
        switch (suggestion.kind()) {
            case MAKE_ELIGIBLE ->
                suggestion
                        .nodeIds()
                        .forEach(id ->
                                world.cluster.submit(new SetNodeEligibilityCommand(id, Node.Eligibility.ELIGIBLE)));
            case RAISE_QUOTA ->
                world.cluster.submit(tx -> tx.put(SimulatedQuotas.quota(
                        "shared", 0, suggestion.sizes().getFirst().to(), 0, List.of())));
            case ADD_NODES -> world.addLike(suggestion.nodeIds().getFirst(), suggestion.count());
            case ADD_DATACENTER -> submit.accept(job.withDatacenters(List.of("dc1", suggestion.datacenter())));
            case REMOVE_CONSTRAINTS ->
                change.accept(it -> it.withConstraints(it.constraints().stream()
                        .filter(rule -> !suggestion.constraints().contains(rule))
                        .toList()));
            case RESIZE -> {
                assertThat(suggestion.sizes())
                        .extracting(PlacementSuggestion.SuggestedSize::resource)
                        .containsExactly("memory");
                int memory = suggestion.sizes().getFirst().to();
                change.accept(it -> it.withTasks(it.tasks().stream()
                        .map(task -> task.withResources(task.resources().withMemoryMb(memory)))
                        .toList()));
            }
            case ENABLE_PREEMPTION ->
                world.configure(new SchedulerConfig.Preemption(
                        true,
                        job.type() == JobType.SYSBATCH,
                        job.type() == JobType.BATCH,
                        job.type() == JobType.SERVICE));
        }
    }

    private void forEachSeed(LongConsumer check) {
        List<String> failures = new ArrayList<>();
        for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
            try {
                check.accept(seed);
            } catch (AssertionError | RuntimeException e) {
                failures.add("-Dforesight.first=%d -Dforesight.seeds=1: %s".formatted(seed, e));
            }
        }
        System.out.printf("%d seeds, %d failed: %s%n", SEEDS, failures.size(), seen);
        assertThat(failures.stream().limit(MOST_FAILURES_SHOWN)).isEmpty();
    }

    private void count(String what) {
        seen.merge(what, 1, Integer::sum);
    }
}
