package dev.steppe.scheduler.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.Affinity;
import dev.steppe.model.job.Disconnect;
import dev.steppe.model.job.Disconnect.Reconcile;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.workload.allocation.StopAllocationCommand;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A group's {@code disconnect} block. */
class DisconnectTest extends SimulatedScenario {
    private static final Duration GRACE = Duration.ofMinutes(5);

    private static TestJobSpec with(Duration lostAfter, Duration stopAfter, boolean replace, Reconcile reconcile) {
        return TestJobSpec.service("shop", 1)
                .group(group -> group.withDisconnect(new Disconnect(lostAfter, stopAfter, replace, reconcile)));
    }

    private Allocation establishAndCutOff(TestJobSpec spec) {
        establish(spec);
        Allocation original = onlyLive();
        cutOff(original.nodeId());
        return original;
    }

    @Test
    void anAllocationIsUnknownUntilLostAfterHasPassed() {
        Allocation original = establishAndCutOff(with(GRACE, null, true, Reconcile.BEST_SCORE));
        assertThat(live()).extracting(Allocation::status).containsExactly(ClientStatus.UNKNOWN, ClientStatus.RUNNING);

        cluster.pass(GRACE);

        assertThat(current(original).status()).isEqualTo(ClientStatus.LOST);
    }

    @ParameterizedTest
    @CsvSource({"KEEP_ORIGINAL, true", "KEEP_REPLACEMENT, false", "LONGEST_RUNNING, true"})
    void reconcileSaysWhichOneStays(Reconcile reconcile, boolean originalStays) {
        Allocation original = establishAndCutOff(with(GRACE, null, true, reconcile));
        Allocation replacement = live().getLast();

        reconnect(original.nodeId());

        assertThat(onlyLive().id()).isEqualTo((originalStays ? original : replacement).id());
        assertThat(all()).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"BEST_SCORE, false", "KEEP_ORIGINAL, true"})
    void aReplacementOnAPreferredNodeHasTheBestScore(Reconcile reconcile, boolean originalStays) {
        Affinity preferred = new Affinity("${node.unique.name}", "=", "n1", 100);
        cutOff("n1");
        Allocation original = establishAndCutOff(with(GRACE, null, true, reconcile)
                .group(group -> group.withAffinities(List.of(preferred)))
                .constrained("${node.unique.name}", "!=", "n3")
                .constrained("${node.unique.name}", "!=", "n0"));
        reconnect("n1");
        cluster.pass(Duration.ofSeconds(10));
        assertThat(live()).hasSize(2);

        reconnect(original.nodeId());

        assertThat(onlyLive().nodeId()).isEqualTo(originalStays ? original.nodeId() : "n1");
    }

    @Test
    void withoutReplacementAnAllocationKeepsItsSlotThroughAFailoverAScaleAndANewVersion() {
        TestJobSpec spec = with(GRACE, null, false, Reconcile.BEST_SCORE);
        Allocation original = establishAndCutOff(spec.labelled("old"));

        cluster.changeLeader();
        cluster.pass(GRACE.multipliedBy(2));
        cluster.collectGarbage();
        submit(spec.labelled("new"));
        cluster.run(scaleTo(2));
        cluster.settle();
        assertThat(running()).containsExactly("0:old", "1:new");
        assertThat(current(original).status()).isEqualTo(ClientStatus.UNKNOWN);

        reconnect(original.nodeId());
        assertThat(running()).containsExactly("0:new", "1:new");
    }

    @Test
    void anOperatorsStopReplacesWhatWouldNotBeReplacedOnceItMustHaveStopped() {
        Allocation original = establishAndCutOff(with(null, GRACE, false, Reconcile.BEST_SCORE));

        cluster.run(new StopAllocationCommand(original.id(), false));
        cluster.pass(Duration.ofSeconds(10));
        assertThat(live()).isEmpty();

        cluster.pass(GRACE);
        assertThat(onlyLive().lineage().previousId()).isEqualTo(original.id());
    }

    @Test
    void stopOnClientAfterHoldsTheReplacementUntilTheOriginalMustHaveStopped() {
        establishAndCutOff(with(null, GRACE, true, Reconcile.BEST_SCORE));
        cluster.pass(GRACE.minusSeconds(10));
        assertThat(live()).isEmpty();

        cluster.pass(Duration.ofSeconds(12));

        assertThat(live()).hasSize(1);
    }
}
