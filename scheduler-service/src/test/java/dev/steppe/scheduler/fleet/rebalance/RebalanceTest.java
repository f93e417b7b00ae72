package dev.steppe.scheduler.fleet.rebalance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.job.Affinity;
import dev.steppe.model.job.EphemeralDisk;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.fleet.node.SetNodeEligibilityCommand;
import dev.steppe.scheduler.simulation.SimulatedQuotas;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove.MoveStatus;
import dev.steppe.scheduler.testing.SampleData;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each of the three nodes has 8,192 MB. */
class RebalanceTest extends SimulatedScenario {
    @Test
    void aBunchedGroupIsSeparatedByTheFewestMovesAtItsOwnPace() {
        onFirstNode(TestJobSpec.service("shop", 7).migrating(2, false));

        assertThat(start(false).moves()).hasSize(4);
        assertThat(statuses()).filteredOn(MoveStatus.MOVING::equals).hasSize(2);
        cluster.changeLeader();
        cluster.pass(A_WHILE);

        assertThat(countsByNode()).isEqualTo(Map.of("n1", 3L, "n2", 2L, "n3", 2L));
        assertThat(statuses()).containsOnly(MoveStatus.DONE);
        assertThat(Rebalance.running(cluster.state())).isEmpty();
        assertThat(plan(false).moves()).isEmpty();
    }

    @Test
    void anAffinityIsRestoredAndBatchWorkAndStickyDisksStay() {
        UnaryOperator<TaskGroup> wantsR3 =
                group -> group.withAffinities(List.of(new Affinity("${meta.rack}", "=", "r3", 50)));
        onFirstNode(
                TestJobSpec.service("shop", 1).group(wantsR3),
                TestJobSpec.batch("etl", 2)
                        .behaving(TestJobSpec.Behaviour.ENDLESS)
                        .group(wantsR3),
                TestJobSpec.service("db", 1)
                        .group(wantsR3)
                        .group(group -> group.withEphemeralDisk(new EphemeralDisk(300, true, false))));

        RebalancePlan plan = plan(false);

        assertThat(plan.moves())
                .extracting(it -> it.job().id() + " " + it.toNodeId())
                .containsExactly("shop n3");
        assertThat(plan.leftAlone())
                .extracting(MovableGroup::obstacle)
                .containsExactly("its sticky disk would stay behind");
    }

    @Test
    void aMoveWaitsForTheRoomThatAnEarlierOneFrees() {
        cluster.run(new SetNodeEligibilityCommand("n3", Node.Eligibility.INELIGIBLE));
        establish(preferring("shop", "r3").constrained("${meta.rack}", "!=", "r1"));
        establish(preferring("api", "r2"));
        cluster.run(new SetNodeEligibilityCommand("n3", Node.Eligibility.ELIGIBLE));

        assertThat(start(false).moves())
                .extracting(it -> it.job().id() + " " + it.toNodeId())
                .containsExactly("shop n3", "api n2");
        cluster.pass(A_WHILE);

        assertThat(statuses()).containsOnly(MoveStatus.DONE);
    }

    @Test
    void atAQuotasLimitOnlyAMoveThatStopsFirstIsMade() {
        onFirstNode(
                TestJobSpec.service("shop", 2).migrating(1, true),
                TestJobSpec.service("api", 2).migrating(1, false));
        cluster.run(tx -> {
            tx.put(SimulatedQuotas.namespace("default", "full"));
            return tx.put(SimulatedQuotas.quota("full", 400, 0, 0, List.of()));
        });

        start(false);
        cluster.pass(A_WHILE);

        assertThat(statuses()).containsExactlyInAnyOrder(MoveStatus.DONE, MoveStatus.SKIPPED);
        assertThat(countsByNode()).isEqualTo(Map.of("n1", 2L));
    }

    @Test
    void packingEmptiesWhatItCanAndSparesANodeWithBatchWork() {
        establish(TestJobSpec.system("logs"));
        establish(TestJobSpec.service("shop", 3).migrating(1, true));
        submit(TestJobSpec.batch("etl", 1)
                .behaving(TestJobSpec.Behaviour.ENDLESS)
                .constrained("${meta.rack}", "=", "r2"));

        RebalancePlan plan = start(true);
        cluster.pass(A_WHILE);

        assertThat(plan.emptiedNodeIds()).containsExactlyInAnyOrder("n1", "n3");
        assertThat(plan.moves()).hasSize(2);
        assertThat(countsByNode()).isEqualTo(Map.of("n2", 3L));
        assertThat(plan(true).moves()).isEmpty();
    }

    @Test
    void aMoveThatOnlyADetourWouldAllowIsLeftOut() {
        cluster.run(new SetNodeEligibilityCommand("n2", Node.Eligibility.INELIGIBLE));
        cluster.run(new SetNodeEligibilityCommand("n3", Node.Eligibility.INELIGIBLE));
        establish(preferring("shop", "r2"));
        cluster.run(new SetNodeEligibilityCommand("n2", Node.Eligibility.ELIGIBLE));
        establish(preferring("api", "r1"));
        List<RebalanceMove> swap = Stream.of("shop", "api")
                .map(id -> all(SampleData.key(id)).getFirst())
                .map(it -> RebalanceMove.of(
                        it, it.nodeId().equals("n1") ? "n2" : "n1", RebalanceMove.MoveReason.PREFERENCE, 0))
                .toList();

        assertThat(MoveSequencer.order(cluster.state(), MovableGroup.allOf(cluster.state()), swap))
                .isEmpty();
    }

    @Test
    void aCancelKeepsTheOriginalsAndLetsAnotherStart() {
        onFirstNode(TestJobSpec.service("shop", 3).migrating(1, true));
        start(false);
        assertThatThrownBy(() -> start(false)).hasMessageContaining("a rebalance is running");

        cluster.run(new CancelRebalanceCommand());
        cluster.pass(A_WHILE);

        assertThat(countsByNode()).isEqualTo(Map.of("n1", 3L));
        assertThat(start(false).moves()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReplacementThatFailsEndsItsGroupsMoves(boolean surge) {
        onFirstNode(TestJobSpec.service("shop", 3).migrating(1, surge));
        start(false);

        crash(live().stream()
                .filter(it -> !it.nodeId().equals("n1"))
                .findFirst()
                .orElseThrow());
        cluster.pass(A_WHILE);

        assertThat(statuses()).containsExactlyInAnyOrder(MoveStatus.FAILED, MoveStatus.SKIPPED);
        assertThat(countsByNode()).isEqualTo(Map.of("n1", surge ? 3L : 2L));
    }

    @Test
    void planningThatRunsOutOfTimeSaysSo() {
        onFirstNode(TestJobSpec.service("shop", 3));

        assertThat(RebalancePlan.of(cluster.state(), false, () -> true).truncated())
                .isTrue();
    }

    private static TestJobSpec preferring(String id, String rack) {
        return TestJobSpec.service(id, 1)
                .memory(5_000)
                .migrating(1, true)
                .group(group -> group.withAffinities(List.of(new Affinity("${meta.rack}", "=", rack, 50))));
    }

    private void onFirstNode(TestJobSpec... specs) {
        Stream.of("n2", "n3")
                .forEach(id -> cluster.run(new SetNodeEligibilityCommand(id, Node.Eligibility.INELIGIBLE)));
        Stream.of(specs).forEach(this::establish);
        Stream.of("n2", "n3").forEach(id -> cluster.run(new SetNodeEligibilityCommand(id, Node.Eligibility.ELIGIBLE)));
    }

    private RebalancePlan plan(boolean pack) {
        return RebalancePlan.of(cluster.state(), pack, () -> false);
    }

    private RebalancePlan start(boolean pack) {
        RebalancePlan plan = plan(pack);
        cluster.run(new StartRebalanceCommand(plan));
        return plan;
    }

    private List<MoveStatus> statuses() {
        return cluster.state().rows(RebalanceMove.TABLE).all().stream()
                .map(RebalanceMove::status)
                .toList();
    }

    private Map<String, Long> countsByNode() {
        return live().stream().collect(Collectors.groupingBy(Allocation::nodeId, Collectors.counting()));
    }
}
