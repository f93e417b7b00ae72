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

    /** Each of these once showed a fault that one seed in thousands finds. A change to the simulation may retell them. */
    @ParameterizedTest
    @ValueSource(
            longs = {
                2247, 6208, 8116, 10781, 12061, 12759, 12763, 13130, 13470, 23058, 25389, 33612, 53776, 58617, 59147,
                60768, 66074, 70778, 99860, 3670, 6882, 64599
            })
    void aRareStoryEndsWell(long seed) {
        assertThat(new Simulation(seed, plan -> plan)
                        .withoutDevices()
                        .withoutQuotas()
                        .withoutMoves()
                        .withoutPipelines()
                        .failure())
                .isEmpty();
    }

    /** The same, for stories that were found with devices, quotas, moves and pipelines. */
    @ParameterizedTest
    @ValueSource(
            longs = {
                1907, 1920, 2387, 3103, 3383, 3839, 5637, 5945, 7125, 7308, 10969, 11131, 17328, 25794, 28928, 30631
            })
    void aRareStoryOfEveryFeatureEndsWell(long seed) {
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
