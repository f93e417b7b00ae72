package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.scheduler.scheduling.Plan;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SimulationTest {
    private static final long SEEDS = Long.getLong("simulation.seeds", 300);
    private static final long FIRST = Long.getLong("simulation.first", 1);

    @Test
    void everySeedKeepsTheRulesAndSettles() {
        List<String> failures = new ArrayList<>();
        for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
            failureOf(seed, plan -> plan).ifPresent(failure -> {
                failures.add(failure);
                System.out.printf("%.200s%n", failure.lines().findFirst().orElseThrow());
            });
            if (seed % 5_000 == 0) {
                System.out.printf("up to seed %d, %d have failed%n", seed, failures.size());
            }
        }
        if (!failures.isEmpty()) {
            throw new AssertionError(
                    "%d of %d seeds failed; the first:%n%s".formatted(failures.size(), SEEDS, failures.getFirst()));
        }
    }

    /** Each of these once failed, as one seed in thousands does. A change to the simulation or to placement may retell them. */
    @ParameterizedTest
    @ValueSource(
            longs = {
                3820, 5377, 19029, 20157, 20191, 33862, 34947, 41930, 52568, 56231, 56300, 60739, 61623, 66861, 75023,
                98692
            })
    void aRareStoryEndsWell(long seed) {
        assertThat(new Simulation(seed, plan -> plan).failure()).isEmpty();
    }

    @Test
    void nothingThatTheSchedulerWritesUnaskedNeedsARaisedFeatureVersion() {
        for (long seed = 1; seed <= 40; seed++) {
            assertThat(new Simulation(seed, plan -> plan).runAtFirstVersion())
                    .as("seed " + seed)
                    .isEmpty();
        }
    }

    @Test
    void aSeedTellsTheSameStoryEveryTime() {
        for (long seed = 1; seed <= 12; seed++) {
            assertThat(storyOf(seed)).isNotEmpty().isEqualTo(storyOf(seed));
        }
    }

    @Test
    void aPlanThatForgetsToStopWhatItReplacesIsCaughtWithItsSeed() {
        UnaryOperator<Plan> forgetful = plan -> new Plan(
                plan.evalId(),
                plan.priority(),
                plan.basis(),
                plan.amendments(),
                plan.placements().stream()
                        .map(step -> new Plan.PlannedPlacement(step.allocation(), null))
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
        scheduling.PlanValidator                              | fits      | true  | placed on a node that may not take it
        scheduling.reconcile.rules.AllocationStatusPredicates | succeeded | false | finished batch work runs again
        scheduling.place.feasibility.NodeFitChecker           | isEnough  | true  | a device is given out beyond its shares
            fleet.drain.SurgeTracker                              | isHealthy | true  | an original stops before its replacement is healthy
            scheduling.PlanValidator                              | isWithinQuota | true | a plan passed a quota
            store.state.QuotaUsageUpdater                         | mayChangeCharge | false | usage differs from its recount
            store.schema.quota.QuotaLedger                        | isTooMuch | true  | work waits for a quota that has room
            evaluation.blocked.NodeCapacityGainTracker            | quotaGainedSince | false | blocked work has room
            scheduling.reconcile.rules.BatchProgress              | isOrdered | false | a group starts before one that it is after
            workload.waiting.DependencyCheck                      | isComplete | true | a release starts before its dependencies are met
            store.state.JobStatusUpdater                          | mustQueueAgain | false | more dispatches run than the cap allows
        """)
    void aFaultPlantedInTheApplierOrTheReconcilerIsCaught(
            String victim, String method, boolean answer, String brokenRule) throws ReflectiveOperationException {
        Stream<String> failures = LongStream.rangeClosed(1, 300)
                .mapToObj(new FaultPlantingClassLoader(victim, method, answer).failures())
                .flatMap(Optional::stream);

        assertThat(failures.filter(failure -> failure.contains(brokenRule)).findFirst())
                .hasValueSatisfying(failure -> assertThat(failure).containsPattern("-Dsimulation.first=\\d+"));
    }

    private static List<Evaluation> storyOf(long seed) {
        return new Simulation(seed, plan -> plan)
                .run().stream()
                        .flatMap(state -> state.evaluations().rows().all().stream())
                        .toList();
    }

    private static Optional<String> failureOf(long seed, UnaryOperator<Plan> tampering) {
        Simulation simulation = new Simulation(seed, tampering);
        if (SEEDS == 1) {
            simulation.narrate(System.out);
        }
        return simulation.failure();
    }
}
