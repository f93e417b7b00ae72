package dev.steppe.scheduler.fleet.drain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.job.EphemeralDisk;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Volume;
import dev.steppe.model.node.DrainStrategy;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.SurgeRules;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.DesiredTransition.SurgeStage;
import dev.steppe.scheduler.testing.SampleData;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class SurgeTest extends SimulatedScenario {
    private static final TestJobSpec ONE = TestJobSpec.service("shop", 1).migrating(1, true);
    private static final Duration TICK = Duration.ofSeconds(2);

    @Test
    void theOriginalStopsOnlyOnceItsReplacementIsHealthy() {
        Allocation original = drained(ONE, false);
        cluster.changeLeader();
        cluster.pass(TICK);
        assertThat(live()).hasSize(2);

        cluster.pass(TICK);

        assertThat(current(original).lineage().nextId()).isEqualTo(onlyLive().id());
        assertThat(node(original).drainStrategy()).isNull();
    }

    @Test
    void aDrainThatSurgesLeavesOutWritableVolumesAndWhatMustBeAlone() {
        TaskGroup plain = TestJobSpec.service("shop", 1).job().taskGroups().getFirst();
        DrainStrategy drain = new DrainStrategy(A_WHILE, false, null, Instant.EPOCH, true);
        Function<Boolean, TaskGroup> mounting = readOnly ->
                plain.withVolumes(Map.of("v", new Volume("v", "host", "v", readOnly, false, "", "", Map.of())));

        assertThat(SurgeRules.applies(mounting.apply(true), drain)).isTrue();
        assertThat(SurgeRules.applies(mounting.apply(false), drain)).isFalse();
        assertThat(SurgeRules.applies(plain.withEphemeralDisk(new EphemeralDisk(300, true, true)), drain))
                .isFalse();
        drained(TestJobSpec.service("shop", 1), true);
        assertThat(live()).hasSize(2);
    }

    @Test
    void aGroupThatCannotSurgeIsRefusedWithTheCause() {
        assertThatThrownBy(() -> SampleData.job(
                        "shop", 1, "", "'Migrate': {'Surge': true}, 'EphemeralDisk': {'Migrate': true},"))
                .hasMessageContaining("cannot surge, since its ephemeral_disk");
    }

    @Test
    void withoutRoomTheOriginalStaysUntilTheDeadline() {
        Allocation original = drained(ONE.constrained("${meta.rack}", "=", "r1"), false);
        cluster.pass(A_WHILE.minus(TICK));

        assertThat(onlyLive().transition().surge()).isEqualTo(SurgeStage.NO_ROOM);
        assertThat(node(original).events())
                .filteredOn(it -> it.message().contains("no room"))
                .hasSize(1);
        cluster.pass(TICK);
        assertThat(live()).isEmpty();
    }

    @Test
    void roomThatComesLaterIsUsed() {
        drained(ONE.constrained("${meta.rack}", "=", "r1"), false);
        cluster.join("n4", "r1");
        cluster.pass(Duration.ofSeconds(10));

        assertThat(onlyLive().nodeId()).isEqualTo("n4");
    }

    @Test
    void aReplacementThatFailsIsTriedAgainOnAnotherNodeAfterAPause() {
        Allocation original = drained(ONE, false);
        Allocation first = live().getLast();
        crash(first);
        cluster.pass(Duration.ofSeconds(28));
        assertThat(onlyLive().transition().surge()).isEqualTo(SurgeStage.FAILING);

        cluster.pass(Duration.ofSeconds(10));

        assertThat(onlyLive().nodeId()).isNotIn(original.nodeId(), first.nodeId());
    }

    @Test
    void aCancelledDrainKeepsTheOriginal() {
        Allocation original = drained(ONE, false);
        cluster.run(new DrainNodeCommand(original.nodeId(), null, true, Map.of()));

        assertThat(onlyLive().id()).isEqualTo(original.id());
        assertThat(onlyLive().desiredDescription()).isEmpty();
    }

    @Test
    void theReplacementTakesOverFromAnOriginalThatFails() {
        crash(drained(ONE.rescheduling(0), false));
        cluster.pass(A_WHILE);

        assertThat(all()).hasSize(2);
        assertThat(onlyLive()).isEqualTo(all().getLast());
    }

    @Test
    void aSpreadCountsTheOriginalAsGone() {
        establish(ONE.count(3).spreadOverRacks());
        cluster.join("n4", "r1");
        // Were the racks level, packing would pick this one.
        cluster.join("n5", "r2");
        submit(TestJobSpec.service("other", 1).constrained("${node.unique.id}", "=", "n5"));
        cluster.run(new DrainNodeCommand("n1", new DrainNodeCommand.Spec(A_WHILE, false), false, Map.of()));
        cluster.pass(Duration.ofSeconds(10));

        assertThat(live()).extracting(Allocation::nodeId).containsExactlyInAnyOrder("n2", "n3", "n4");
    }

    private Allocation drained(TestJobSpec spec, boolean surge) {
        establish(spec);
        Allocation original = onlyLive();
        cluster.run(new DrainNodeCommand(
                original.nodeId(), new DrainNodeCommand.Spec(A_WHILE, false, surge), false, Map.of()));
        return original;
    }

    private Node node(Allocation allocation) {
        return cluster.state().nodes().require(allocation.nodeId());
    }
}
