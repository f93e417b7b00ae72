package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.scheduler.scheduling.Plan;
import dev.steppe.scheduler.state.State;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimulationTest {
    private static final long SEEDS = Long.getLong("simulation.seeds", 300);
    private static final long FIRST = Long.getLong("simulation.first", 1);
    private static final int MOST_FAILURES_SHOWN = 8;

    @Test
    void everySeedKeepsTheRulesAndSettles() {
        List<String> failures = LongStream.range(FIRST, FIRST + SEEDS)
                .mapToObj(seed -> failureOf(seed, plan -> plan))
                .flatMap(Optional::stream)
                .limit(MOST_FAILURES_SHOWN)
                .toList();

        if (!failures.isEmpty()) {
            throw new AssertionError(String.join("\n\n", failures));
        }
    }

    /** Each meets a case too rare for the short run. A change to the simulation gives them other stories. */
    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', textBlock = """
        610  | a rollout goes on once a silent allocation is replaced
        2606 | a rollout goes on once a failed allocation is replaced
        4339 | a rollout goes on once an unproven allocation has moved
        1190 | one that was carried over as healthy, and no longer is, joins the deployment
        1843 | an old allocation stays when a canary without distinct_hosts joins it
        3078 | an outdated system allocation leaves an ineligible node that no longer suits it
        3885 | a plan does not put an allocation beside one that has just come back
        5707 | a lost allocation does not hold up the next wave
        7213 | one that came back and was then lost is replaced while canaries wait
        """)
    void aRareStoryEndsWell(long seed, String story) {
        assertThat(failureOf(seed, plan -> plan)).as(story).isEmpty();
    }

    @Test
    void aSeedTellsTheSameStoryEveryTime() {
        State first = new Simulation(7, plan -> plan).run();
        State second = new Simulation(7, plan -> plan).run();

        assertThat(second.index()).isEqualTo(first.index());
        assertThat(second.allocations().all())
                .isNotEmpty()
                .containsExactlyElementsOf(first.allocations().all());
    }

    @Test
    void aPlanThatForgetsToStopWhatItReplacesIsCaughtWithItsSeed() {
        UnaryOperator<Plan> forgetful = plan -> new Plan(
                plan.evalId(),
                plan.priority(),
                plan.basis(),
                plan.amendments(),
                plan.placements().stream()
                        .map(step -> new Plan.Step(step.allocation(), null))
                        .toList(),
                plan.deployment(),
                plan.followUps(),
                plan.needlessFollowUps());

        Stream<String> failures = LongStream.range(1, 50)
                .mapToObj(seed -> failureOf(seed, forgetful))
                .flatMap(Optional::stream);

        assertThat(failures.filter(failure -> failure.contains("a name is live twice"))
                        .findFirst())
                .hasValueSatisfying(failure -> assertThat(failure).containsPattern("-Dsimulation.first=\\d+"));
    }

    @ParameterizedTest(name = "{0}.{1} always {2}")
    @CsvSource(delimiter = '|', textBlock = """
        scheduling.Vetting            | fits      | true  | placed on a node that may not take it
        scheduling.reconcile.Outcomes | succeeded | false | finished batch work runs again
        """)
    void aFaultPlantedInTheApplierOrTheReconcilerIsCaught(
            String victim, String method, boolean answer, String brokenRule) throws ReflectiveOperationException {
        Stream<String> failures = LongStream.rangeClosed(1, 300)
                .mapToObj(new PlantedFault(victim, method, answer).failures())
                .flatMap(Optional::stream);

        assertThat(failures.filter(failure -> failure.contains(brokenRule)).findFirst())
                .hasValueSatisfying(failure -> assertThat(failure).containsPattern("-Dsimulation.first=\\d+"));
    }

    private static Optional<String> failureOf(long seed, UnaryOperator<Plan> tampering) {
        Simulation simulation = new Simulation(seed, tampering);
        if (SEEDS == 1) {
            simulation.cluster().narrate(new Story());
        }
        return simulation.failure();
    }
}
