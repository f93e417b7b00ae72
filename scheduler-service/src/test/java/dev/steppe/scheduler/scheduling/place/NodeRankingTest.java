package dev.steppe.scheduler.scheduling.place;

import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.job;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.node;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.rule;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.sized;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.testing.SampleData;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class NodeRankingTest {
    private final PlacementTestCluster site =
            new PlacementTestCluster().with(node("a", "rack", "r1"), node("b", "rack", "r1"), node("c", "rack", "r2"));

    @Test
    void binPackingPrefersTheBusyNodeAndSpreadingAvoidsIt() {
        String busy = site.run(sized(SampleData.job("ballast", 1), 100, 4_000))
                .getFirst()
                .nodeId();

        assertThat(site.countsByNode(SampleData.job("packed", 1))).containsOnlyKeys(busy);
        site.configured(config -> config.withSchedulerAlgorithm(SchedulerConfig.Algorithm.SPREAD));
        assertThat(site.countsByNode(SampleData.job("spread", 2))).hasSize(2).doesNotContainKey(busy);
    }

    @Test
    void aGroupsAllocationsAreKeptApartEvenFromABusyNode() {
        site.run(sized(SampleData.job("ballast", 1), 2_000, 4_000));

        assertThat(site.countsByNode(job(30, ""))).isEqualTo(Map.of("a", 10, "b", 10, "c", 10));
    }

    @Test
    void anAffinityDrawsWorkUntilItsNodesAreFull() {
        Job job = sized(job(5, rule("Affinities", "${meta.rack}", "=", "r2")), 1_300, 128);

        assertThat(site.countsByNode(job)).isEqualTo(Map.of("a", 1, "b", 1, "c", 3));
    }

    @Test
    void anEvenSpreadCountsValuesRatherThanNodesAndShunsNodesWithoutOne() {
        site.with(node("d"));

        assertThat(site.countsByNode(job(8, "'Spreads': [{'Attribute': '${meta.rack}'}],")))
                .isEqualTo(Map.of("a", 2, "b", 2, "c", 4));
    }

    @ParameterizedTest
    @CsvSource({"4, 75, 3", "10, 30, 3", "2, 10, 0", "3, 60, 2", "5, 100, 5", "5, 0, 0"})
    void aTargetGetsItsShareAndOtherValuesTheRest(int count, int percent, int expected) {
        String spread = "'Spreads': [{'Attribute': '${meta.rack}', 'SpreadTarget': [{'Value': 'r2', 'Percent': %d}]}],"
                .formatted(percent);

        assertThat(site.countsByNode(job(count, spread)).getOrDefault("c", 0)).isEqualTo(expected);
    }

    @Test
    void aPenalisedNodeIsTheLastResortAndAPreferredOneTheFirst() {
        Job job = sized(job(3, rule("Affinities", "${meta.rack}", "=", "r2")), 4_000, 128);
        JobPlacer placer = site.placer(job);
        AllocationPlacementHints hints = new AllocationPlacementHints(0, "b", Set.of("c"));

        assertThat(Stream.generate(() -> placer.place(job.taskGroups().getFirst(), hints))
                        .limit(3))
                .extracting(placement -> ((PlacementResult.NodeFound) placement).nodeId())
                .containsExactly("b", "a", "c");
    }

    @Test
    void siblingsShareTheirGrantAndMostOfThemTheirMetrics() {
        List<Allocation> placed = site.run(job(60, ""));

        assertThat(placed.getFirst().metrics().scoreMetaData().getFirst().scores())
                .containsKey("binpack");
        assertThat(placed.getLast().grant()).isSameAs(placed.getFirst().grant());
        assertThat(placed.getLast().metrics()).isSameAs(placed.get(20).metrics());
    }

    @Test
    void aJobAlwaysTakesTheSameOfEqualNodesAndJobsSeldomTakeTheSame() {
        PlacementTestCluster equal = racks(1_000, 1_000);
        Job job = job(1, "");
        assertThat(Stream.generate(() -> nodeOf(equal.tryOne(job))).limit(10).distinct())
                .hasSize(1);

        // The nodes' hashes lie at random on a ring, so 200 jobs would pick about 167 different ones.
        assertThat(IntStream.range(0, 200)
                        .mapToObj(number -> nodeOf(equal.tryOne(SampleData.job("job-" + number, 1))))
                        .distinct())
                .hasSizeGreaterThan(150);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'Spreads': [{'Attribute': '${node.unique.name}'}],",
                "'Spreads': [{'Attribute': '${meta.rack}'}],",
                "'Spreads': [{'Attribute': '${node.unique.name}', 'SpreadTarget': [{'Value': 'n7', 'Percent': 1}]}],",
                "'Constraints': [{'Operand': 'distinct_property', 'LTarget': '${node.unique.name}'}],"
            })
    void aValueOfEachNodesOwnDoesNotMakeAHeapForEachNode(String rule) {
        Job job = job(200, rule);
        PlacementContext pass = PlacementContext.over(racks(1_000, 1).writer.state(), job, new Random(1));
        GroupRequirements requirements =
                GroupRequirements.of(pass, job.taskGroups().getFirst());
        FeasibleNodes feasible = FeasibleNodes.of(requirements);
        NodeRankingHeapKeys keys = new NodeRankingHeapKeys(requirements, feasible.nodesByClass());
        Grant nothing = new Grant(Amount.ZERO, Map.of(), List.of());

        IntStream.range(0, 200).forEach(number -> pass.proposedUsage().add("web", "n" + number, nothing));

        assertThat(feasible.nodes().map(keys::of).distinct()).hasSizeBetween(2, 3);
    }

    /** {@link NodeRejectionReasonLister} scores every node afresh, with no heaps. Racks of 3 are rare values here, and one of 40 is not. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "'Spreads': [{'Attribute': '${meta.rack}'}],",
                "'Spreads': [{'Attribute': '${meta.rack}', 'Weight': 20}, {'Attribute': '${node.unique.name}'}],",
                "'Spreads': [{'Attribute': '${meta.rack}', 'SpreadTarget': [{'Value': 'r3', 'Percent': 10}]}],",
                "'Constraints': [{'Operand': 'distinct_property', 'LTarget': '${meta.rack}', 'RTarget': '2'}],"
            })
    void eachPlacementIsAsGoodAsAnyThatAFreshLookAtEveryNodeFinds(String rule) {
        PlacementTestCluster large = racks(150, 3);
        IntStream.range(0, 40).forEach(number -> large.with(node("big" + number, "rack", "big")));
        Job job = job(100, rule);
        TaskGroup group = job.taskGroups().getFirst();
        List<Allocation> placed = large.run(job);
        assertThat(placed).hasSize(100);

        for (Allocation last : placed.reversed()) {
            large.writer.change(tx -> tx.delete(last));
            NodeRejectionReasonLister survey =
                    new NodeRejectionReasonLister(large.writer.state(), job, group, last.index(), null);
            Node taken = large.writer.state().nodes().require(last.nodeId());
            assertThat(survey.obstaclesOn(taken)).isEmpty();
            assertThat(survey.rankedScores(taken).getFirst().node()).isEqualTo(taken);
        }
    }

    @Test
    void anAllocationThatLeavesAClosedNodeOpensItsRareValueOnTheOthers() {
        PlacementTestCluster pairs = racks(100, 2);
        Job job = job(50, rule("Constraints", "${meta.rack}", "distinct_property", "1"));
        Allocation leaving = pairs.run(job).getFirst();
        Node closed = pairs.writer.state().nodes().require(leaving.nodeId());
        pairs.with(closed.withSchedulingEligibility(Node.Eligibility.INELIGIBLE));
        JobPlacer placer = pairs.placer(job);
        TaskGroup group = job.taskGroups().getFirst();
        assertThat(placer.place(group, AllocationPlacementHints.of(0))).isInstanceOf(PlacementResult.NoNodeFound.class);

        placer.release(leaving);

        String taken = nodeOf(placer.place(group, AllocationPlacementHints.of(0)));
        assertThat(pairs.writer.state().nodes().require(taken).meta()).isEqualTo(closed.meta());
    }

    @Test
    void anAllocationGoesWhereWhatItNeedsMostWouldBeStranded() {
        String muchCpuLeft = site.run(sized(SampleData.job("cache", 1), 100, 5_000))
                .getFirst()
                .nodeId();
        String fuller = site.run(sized(SampleData.job("even", 1), 2_000, 4_000))
                .getFirst()
                .nodeId();

        assertThat(site.countsByNode(sized(job(1, ""), 1_000, 64))).containsOnlyKeys(muchCpuLeft);
        assertThat(site.countsByNode(sized(SampleData.job("balanced", 1), 1_500, 3_072)))
                .containsOnlyKeys(fuller);
    }

    @ParameterizedTest
    @EnumSource(SchedulerConfig.Algorithm.class)
    void theIndexFindsTheBestOfThousandsOfNodesAfterLookingAtFew(SchedulerConfig.Algorithm algorithm) {
        PlacementTestCluster large = racks(4_000, 1_000);
        large.configured(config -> config.withSchedulerAlgorithm(algorithm));
        Random random = new Random(1);
        Allocation sample = large.run(SampleData.job("ballast", 1)).getFirst();
        for (int round = 0; round < 3; round++) {
            large.writer.change(tx -> IntStream.range(0, 4_000).forEach(number -> {
                Amount used = new Amount(random.nextInt(4_000), random.nextInt(8_192), 0);
                Allocation ballast = sample.with()
                        .id("ballast-" + number)
                        .nodeId("n" + number)
                        .grant(new Grant(used, Map.of(), List.of()))
                        .build();
                if (random.nextInt(5) == 0) {
                    tx.delete(ballast);
                } else {
                    tx.put(ballast);
                }
            }));
        }

        for (int trial = 0; trial < 30; trial++) {
            Job job = sized(SampleData.job("job-" + trial, 1), 1 + random.nextInt(2_000), 10 + random.nextInt(4_000));
            TaskGroup group = job.taskGroups().getFirst();
            GroupRequirements requirements =
                    GroupRequirements.of(PlacementContext.over(large.writer.state(), job, random), group);
            NodeRanking ranking =
                    new NodeRanking(requirements, FeasibleNodes.of(requirements).nodesByClass(), false);
            Node taken = ranking.best(0, Set.of()).node();

            NodeRejectionReasonLister survey = new NodeRejectionReasonLister(large.writer.state(), job, group, 0, null);
            assertThat(survey.rankedScores(taken).getFirst().node()).isEqualTo(taken);
            assertThat(ranking.nodesScored()).isLessThan(200);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"r0", "r1", "r2", "r3", "nowhere"})
    void aScatteredRankingVariesItsChoiceWithoutLookingAtTheWholeFleet(String preferredRack) {
        PlacementTestCluster large = racks(4_000, 1_000);
        Job job = job(1, rule("Affinities", "${meta.rack}", "=", preferredRack));
        Random random = new Random(1);
        List<String> chosen = new ArrayList<>();
        for (int trial = 0; trial < 30; trial++) {
            GroupRequirements requirements = GroupRequirements.of(
                    PlacementContext.over(large.writer.state(), job, random),
                    job.taskGroups().getFirst());
            NodeRanking ranking =
                    new NodeRanking(requirements, FeasibleNodes.of(requirements).nodesByClass(), true);
            chosen.add(ranking.best(0, Set.of()).node().id());
            assertThat(ranking.nodesScored()).isLessThan(600);
        }

        assertThat(Set.copyOf(chosen)).hasSizeGreaterThan(15);
    }

    @Test
    void mixedShapesOccupyLittleMoreThanTheFewestNodesPossible() {
        PlacementTestCluster large = new PlacementTestCluster()
                .with(IntStream.range(0, 200)
                        .mapToObj(number -> node("n" + number))
                        .toArray(Node[]::new));
        Random random = new Random(1);
        List<Allocation> placed = new ArrayList<>();
        for (int number = 0; number < 300; number++) {
            int cpu = List.of(62, 125, 500, 1_000).get(random.nextInt(4));
            int memoryMb = List.of(64, 256, 2_048).get(random.nextInt(3));
            placed.addAll(large.run(sized(SampleData.job("job-" + number, 1 + random.nextInt(3)), cpu, memoryMb)));
        }
        Amount total = placed.stream().map(it -> it.grant().total()).reduce(Amount.ZERO, Amount::plus);
        double fewest = Math.ceil(Math.max(total.cpu() / 4_000.0, total.memoryMb() / 8_192.0));

        assertThat(placed.stream().map(Allocation::nodeId).distinct().count() / fewest)
                .isBetween(1.0, 1.2);
    }

    private static PlacementTestCluster racks(int nodes, int perRack) {
        return new PlacementTestCluster()
                .with(IntStream.range(0, nodes)
                        .mapToObj(number -> node("n" + number, "rack", "r" + number / perRack))
                        .toArray(Node[]::new));
    }

    private static String nodeOf(PlacementResult placement) {
        return ((PlacementResult.NodeFound) placement).nodeId();
    }
}
