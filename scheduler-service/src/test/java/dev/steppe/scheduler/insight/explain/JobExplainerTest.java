package dev.steppe.scheduler.insight.explain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.fleet.node.SetNodeEligibilityCommand;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.explain.report.JobExplanation.FilterStage;
import dev.steppe.scheduler.insight.explain.report.JobExplanation.NearMiss;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion.SuggestedSize;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion.SuggestionKind;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Each of the three nodes has 4,000 MHz and 8,192 MB. */
class JobExplainerTest extends SimulatedScenario {
    @Test
    void theFunnelAndTheNearestMissesSayWhatEachNodeLacks() {
        establish(TestJobSpec.service("filler", 1).memory(4_000).constrained("${meta.rack}", "=", "r1"));
        establish(TestJobSpec.service("shop", 1).memory(8_372).avoidingRack("r3"));

        JobExplanation.GroupExplanation group = group();

        assertThat(group.funnel())
                .containsExactly(
                        new FilterStage("all nodes", 0, 3),
                        new FilterStage("${meta.rack} != r3", 1, 2),
                        new FilterStage("memory", 2, 0));
        assertThat(group.nearestMisses())
                .extracting(NearMiss::text)
                .containsExactly(
                        "n2 lacks 180 MB of memory",
                        "n1 lacks 4180 MB of memory",
                        "n3 fails on ${meta.rack} != r3, and lacks 180 MB of memory");
        assertThat(group.suggestions())
                .extracting(PlacementSuggestion::text)
                .containsExactly("Lower the memory of task \"main\" from 8372 to 8192 MB");
    }

    @Test
    void aResizeCountsOnTheRoomThatTheRunningOnesGiveBackInTheirRollout() {
        establish(TestJobSpec.service("shop", 9).memory(3_000).canaries(1));

        assertThat(group().waiting()).isEqualTo(3);
        // The canary has to fit beside two of the old size.
        assertThat(only(SuggestionKind.RESIZE).sizes())
                .containsExactly(new SuggestedSize("main", "memory", 3_000, 2_192));

        submit(TestJobSpec.service("shop", 9).memory(3_000).rolling(1));
        assertThat(only(SuggestionKind.RESIZE).sizes())
                .containsExactly(new SuggestedSize("main", "memory", 3_000, 2_730));
        assertThat(only(SuggestionKind.ADD_NODES).count()).isEqualTo(2);
    }

    @Test
    void severalResourcesAreCutTogether() {
        establish(TestJobSpec.service("shop", 1)
                .memory(9_000)
                .task(it -> it.withResources(it.resources().withCpu(4_500))));

        assertThat(only(SuggestionKind.RESIZE).sizes())
                .containsExactly(
                        new SuggestedSize("main", "cpu", 4_500, 4_000),
                        new SuggestedSize("main", "memory", 9_000, 8_192));
    }

    @Test
    void theSmallestChangeComesFirstAndADeepCutAfterMoreNodes() {
        cluster.run(new SetNodeEligibilityCommand("n3", Node.Eligibility.INELIGIBLE));
        establish(TestJobSpec.service("shop", 3).memory(8_000));

        assertThat(group().suggestions())
                .extracting(PlacementSuggestion::kind)
                .containsExactly(SuggestionKind.MAKE_ELIGIBLE, SuggestionKind.ADD_NODES, SuggestionKind.RESIZE);
        assertThat(only(SuggestionKind.MAKE_ELIGIBLE).nodeIds()).containsExactly("n3");
    }

    @Test
    void nodesAreSuggestedForWhateverWouldTakeThemFirstToo() {
        establish(TestJobSpec.service("vip", 5).memory(8_000).job(it -> it.withPriority(90)));
        establish(TestJobSpec.service("shop", 1).memory(8_000));

        assertThat(only(SuggestionKind.ADD_NODES).count()).isEqualTo(3);
    }

    @Test
    void aGangIsExplainedByTheFirstMemberThatHasNoRoom() {
        establish(TestJobSpec.service("shop", 4).staticPort(80).job(it -> it.withAllAtOnce(true)));

        assertThat(group().waiting()).isEqualTo(4);
        assertThat(group().funnel().getLast()).isEqualTo(new FilterStage("ports", 3, 0));
        assertThat(only(SuggestionKind.ADD_NODES).count()).isEqualTo(1);
    }

    @Test
    void aSystemJobThatSuitsNoNodeIsToldWhichConstraintToDrop() {
        establish(TestJobSpec.system("shop")
                .constrained("${attr.kernel.name}", "=", "linux")
                .constrained("${meta.gpu}", "=", "yes"));

        assertThat(group().suggestions())
                .extracting(PlacementSuggestion::text)
                .containsExactly("Remove the constraint \"${meta.gpu} = yes\"");
    }

    @Test
    void whatWaitsForADelayHasANoteAndNoFunnel() {
        establish(TestJobSpec.service("shop", 1).rescheduling(0));
        crash(onlyLive());

        assertThat(group().notes()).singleElement().asString().startsWith("1 failed, to be replaced from 2030-");
        assertThat(group().funnel()).isEmpty();
    }

    @Test
    void aPlacementIsComparedWithTheOtherNodes() {
        establish(TestJobSpec.service("filler", 1).memory(4_000).constrained("${meta.rack}", "=", "r2"));
        establish(TestJobSpec.service("shop", 1).avoidingRack("r3"));

        JobExplanation.PlacedAllocation placed = explain(
                        onlyLive().id().substring(0, 8), SimulationTimeBudget.UNLIMITED)
                .placements()
                .getFirst();

        assertThat(placed.reasons())
                .containsExactly(
                        "When it was placed, 2 of 3 nodes met its rules",
                        "Now it is the best of 2 nodes, ahead of n1 by how full it would be");
        assertThat(placed.ranking())
                .extracting(JobExplanation.RivalNode::nodeName)
                .containsExactly("n2", "n1");
        assertThat(placed.scores().get("binpack"))
                .isEqualTo(placed.ranking().getFirst().packing());
        assertThatThrownBy(() -> explain("nonesuch", SimulationTimeBudget.UNLIMITED))
                .hasMessageContaining("alloc not found");
    }

    @Test
    void whenTimeRunsOutTheFunnelStillComes() {
        establish(TestJobSpec.service("shop", 9).memory(3_000));

        // Each look at this clock takes a nanosecond.
        JobExplanation hurried =
                explain("", SimulationTimeBudget.of(Duration.ofNanos(20), new AtomicLong()::incrementAndGet));

        assertThat(hurried.complete()).isFalse();
        assertThat(hurried.groups().getFirst().funnel()).isEqualTo(group().funnel());
        assertThat(explain("", SimulationTimeBudget.UNLIMITED).complete()).isTrue();
    }

    @Test
    void aShortageOfDevicesIsCountedAndEndsWhenANodeGainsSome() {
        installGpus("n1", 3);
        establish(TestJobSpec.service("filler", 1).gpus(1));
        submit(TestJobSpec.service("shop", 1).gpus(3));

        assertThat(group().funnel())
                .containsExactly(
                        new FilterStage("all nodes", 0, 3),
                        new FilterStage("devices: 3 of nvidia/gpu", 2, 1),
                        new FilterStage("device nvidia/gpu", 1, 0));
        assertThat(group().nearestMisses().getFirst().text())
                .isEqualTo("n1 lacks 1 free and healthy device nvidia/gpu");
        assertThat(only(SuggestionKind.RESIZE).text())
                .isEqualTo("Lower the device nvidia/gpu of task \"main\" from 3 to 2");

        installGpus("n2", 3);
        assertThat(onlyLive().nodeId()).isEqualTo("n2");
    }

    private PlacementSuggestion only(SuggestionKind kind) {
        return group().suggestions().stream()
                .filter(it -> it.kind() == kind)
                .findFirst()
                .orElseThrow();
    }

    private JobExplanation.GroupExplanation group() {
        return explain("", SimulationTimeBudget.UNLIMITED).groups().getFirst();
    }

    private JobExplanation explain(String allocation, SimulationTimeBudget budget) {
        return new JobExplainer(
                        cluster.state(),
                        cluster.now(),
                        CallerPermissions.UNRESTRICTED,
                        false,
                        new SplittableRandom(1),
                        budget)
                .explain(SHOP, allocation);
    }
}
