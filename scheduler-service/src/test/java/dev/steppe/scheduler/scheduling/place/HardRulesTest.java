package dev.steppe.scheduler.scheduling.place;

import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.job;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.node;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.rule;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.scheduling.place.feasibility.AllocationResourceRequest;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFeasibilityFilters;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeRejectionReason;
import dev.steppe.scheduler.scheduling.place.feasibility.VolumeChecker;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.SampleData;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HardRulesTest {
    private static final String CONSTRAINTS = "Constraints";

    private final PlacementTestCluster site =
            new PlacementTestCluster().with(node("a", "rack", "r1"), node("b", "rack", "r1"), node("c", "rack", "r2"));

    @Test
    void aFailureSaysWhatFilteredOrRanOutOnHowManyNodes() {
        site.with(
                node("d").withDrivers(Map.of()).withNodeClass("bare"), node("e").withStatus(NodeStatus.DOWN));
        Job job = PlacementTestCluster.sized(job(1, rule(CONSTRAINTS, "${meta.rack}", "=", "r1")), 100, 9_000);

        PlacementMetrics metrics = site.tryOne(job).metrics();

        assertThat(metrics.nodesAvailable()).isEqualTo(Map.of("dc1", 4));
        assertThat(metrics.constraintFiltered()).isEqualTo(Map.of("${meta.rack} = r1", 1, "missing drivers", 1));
        assertThat(metrics.classFiltered()).isEqualTo(Map.of("bare", 1));
        assertThat(metrics.dimensionExhausted()).isEqualTo(Map.of("memory", 2));
    }

    @Test
    void aRuleOnSomethingUniqueTellsNodesOfOneKindApart() {
        site.with(node("d", "rack", "r1", "unique.slot", "7"));

        assertThat(site.countsByNode(job(2, rule(CONSTRAINTS, "${meta.unique.slot}", "=", "7"))))
                .isEqualTo(Map.of("d", 2));
        assertThat(site.countsByNode(job(2, rule(CONSTRAINTS, "b", "=", "${node.unique.name}"))))
                .isEqualTo(Map.of("b", 2));
    }

    @Test
    void onlyNotEqualAndIsNotSetAdmitANodeThatLacksTheAttribute() {
        assertThat(site.run(job(1, rule(CONSTRAINTS, "${meta.gpu}", "!=", "x"))))
                .hasSize(1);
        assertThat(site.run(job(1, rule(CONSTRAINTS, "${meta.gpu}", "is_not_set", ""))))
                .hasSize(1);
        assertThat(site.run(job(1, rule(CONSTRAINTS, "${meta.gpu}", "<", "x")))).isEmpty();
        assertThat(site.run(job(1, rule(CONSTRAINTS, "${meta.gpu}", "regexp", ".*"))))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"*, 3", "dc*, 3", "*1, 3", "d*c*1, 3", "dc, 0", "dc1*1, 0", "eu*, 0"})
    void datacentersMayBeWildcards(String pattern, int nodes) {
        assertThat(site.placer(job(1, "").withDatacenters(List.of(pattern))).nodes())
                .hasSize(nodes);
    }

    @Test
    void aJobStaysInItsPoolUnlessThatIsAll() {
        site.with(node("d").withNodePool("gpu"));

        assertThat(site.countsByNode(job(2, "").withNodePool("gpu"))).isEqualTo(Map.of("d", 2));
        assertThat(site.placer(job(1, "")).nodes()).hasSize(3);
        assertThat(site.placer(job(1, "").withNodePool("all")).nodes()).hasSize(4);
    }

    @Test
    void distinctHostsOnTheJobKeepsAllItsGroupsApart() {
        Job job = SampleData.job("shop", 2, rule(CONSTRAINTS, "", "distinct_hosts", "true"), "");
        TaskGroup web = job.taskGroups().getFirst();

        assertThat(site.countsByNode(job.withTaskGroups(List.of(web, web.withName("api")))))
                .isEqualTo(Map.of("a", 1, "b", 1, "c", 1));
    }

    @Test
    void aReleasedAllocationFreesItsDistinctValueUntilItIsKept() {
        Job job = job(3, rule(CONSTRAINTS, "${meta.rack}", "distinct_property", ""));
        List<Allocation> placed = site.run(job);
        TaskGroup group = job.taskGroups().getFirst();
        Allocation onC = placed.stream()
                .filter(it -> it.nodeId().equals("c"))
                .findFirst()
                .orElseThrow();
        JobPlacer placer = site.placer(job);

        assertThat(placed).hasSize(2);
        placer.release(onC);
        placer.keep(onC);
        assertThat(placer.place(group, AllocationPlacementHints.of(2)).metrics().constraintFiltered())
                .containsEntry("distinct_property: ${meta.rack}=r1 used by 1 allocs", 2);
        placer.release(onC);
        assertThat(((PlacementResult.NodeFound) placer.place(group, AllocationPlacementHints.of(2))).nodeId())
                .isEqualTo("c");
    }

    @Test
    void aVolumeMustExistAndBeWritableIfItIsWritten() {
        site.with(withVolume("a", "data", true), withVolume("b", "data", false), withVolume("c", "data[1]", false));
        String volume = "'Volumes': {'v': {'Name': 'v', 'Type': 'host', 'Source': 'data', %s}},";

        assertThat(site.countsByNode(job(2, volume.formatted("'ReadOnly': true"))))
                .containsOnlyKeys("a", "b");
        assertThat(site.countsByNode(job(2, volume.formatted("'ReadOnly': false"))))
                .containsOnlyKeys("b");
        assertThat(site.run(job(3, volume.formatted("'PerAlloc': true"))))
                .extracting(Allocation::index, Allocation::nodeId)
                .containsExactly(tuple(1, "c"));
    }

    @Test
    void aReadOnlyVolumeIsToldFromAMissingOne() {
        Job job = job(1, "'Volumes': {'v': {'Name': 'v', 'Type': 'host', 'Source': 'data'}},");
        NodeFeasibilityFilters filters = new NodeFeasibilityFilters(
                job,
                job.taskGroups().getFirst(),
                new AllocationResourceRequest(job.taskGroups().getFirst(), "global", false),
                new VolumeChecker(ClusterState.NEW, job.key(), _ -> true));

        assertThat(filters.classVeto(withVolume("a", "data", true)).reason())
                .isEqualTo("missing write access to the read-only host volume \"data\"");
        assertThat(filters.classVeto(withVolume("b", "other", true)).reason())
                .isEqualTo("missing compatible host volumes");
    }

    @Test
    void aWorkDirIsNotLeftToAnAgentThatWouldIgnoreIt() {
        Node released = SampleData.node("released").withAttributes(Map.of(Node.SERVICE_DISCOVERY, "true"));
        site.with(released);
        Job job = new TestJobSpec(job(8, ""))
                .task(task -> task.withConfig(Map.of("command", "a", "work_dir", "/")))
                .job();

        assertThat(site.countsByNode(job)).isNotEmpty().doesNotContainKey("released");
        assertThat(site.countsByNode(job(8, ""))).containsKey("released");
    }

    @Test
    void onlyABrokenHardRuleIsAnObjectionToWhereAnAllocationRuns() {
        Job job = job(1, rule(CONSTRAINTS, "${meta.rack}", "=", "r2") + rule("Affinities", "${meta.rack}", "=", "r1"));
        Allocation running = site.run(job).getFirst();
        TaskGroup group = job.taskGroups().getFirst();

        site.with(node("c", "rack", "r2").withDrivers(Map.of()).withSchedulingEligibility(Node.Eligibility.INELIGIBLE));
        assertThat(site.placer(job).vetoOfExisting(group, running)).isEmpty();
        site.with(node("c", "rack", "r3"));
        assertThat(site.placer(job).vetoOfExisting(group, running))
                .contains(new NodeRejectionReason.Unmatched("${meta.rack} = r2"));
        site.with(node("c", "rack", "r2").withNodePool("gpu"));
        assertThat(site.placer(job).vetoOfExisting(group, running))
                .contains(new NodeRejectionReason.Unmatched("node pool default"));
    }

    @Test
    void placingOnOneNodeTellsFilteredFromExhausted() {
        Job job = PlacementTestCluster.sized(job(1, rule(CONSTRAINTS, "${meta.rack}", "=", "r1")), 5_000, 128);
        JobPlacer placer = site.placer(job);

        assertThat(placer.nodes())
                .extracting(node -> ((PlacementResult.NoNodeFound)
                                placer.placeOn(job.taskGroups().getFirst(), node))
                        .exhausted())
                .containsExactly(true, true, false);
    }

    private static Node withVolume(String node, String volume, boolean readOnly) {
        return node(node).withHostVolumes(Map.of(volume, new Node.HostVolume(volume, "/srv", readOnly)));
    }
}
