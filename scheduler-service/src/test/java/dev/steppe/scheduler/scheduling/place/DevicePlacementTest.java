package dev.steppe.scheduler.scheduling.place;

import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.claiming;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.job;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.node;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.rule;
import static dev.steppe.scheduler.scheduling.place.PlacementTestCluster.sized;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.device.DeviceGroup.DeviceInstance;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Lifecycle;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFitChecker;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DevicePlacementTest {
    private final PlacementTestCluster site = new PlacementTestCluster();

    @Test
    void eachDeviceGoesToAsManyTasksAsItHasShares() {
        site.with(
                node("plain"),
                having("a", cards("T4", "16 GiB", 1, "a0", "a1")),
                having("b", cards("T4", "16 GiB", 3, "b0")));

        assertThat(ids(site.run(asking("shop", 9, "{'Name': 'nvidia/gpu'}"))))
                .containsExactlyInAnyOrder("a0", "a1", "b0", "b0", "b0");

        PlacementMetrics full =
                site.tryOne(asking("late", 1, "{'Name': 'gpu'}")).metrics();
        assertThat(full.constraintFiltered()).isEqualTo(Map.of("missing devices: 1 of gpu", 1));
        assertThat(full.dimensionExhausted()).isEqualTo(Map.of("devices: gpu", 2));
        assertThat(site.run(job(3, "").withId("other")))
                .hasSize(3)
                .allMatch(it -> it.grant().total().named().isEmpty());
    }

    @Test
    void aCountTakesDistinctDevicesOfOneModelAndTheLeastSharedFirst() {
        site.with(having("a", cards("T4", "16 GiB", 4, "t0"), cards("A100", "80 GiB", 4, "a0", "a1", "a2")));

        assertThat(ids(site.run(asking("shop", 2, "{'Name': 'gpu', 'Count': 2}"))))
                .containsExactly("a0", "a1", "a2", "a0");
        assertThat(site.run(asking("big", 1, "{'Name': 'gpu', 'Count': 4}"))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        ${device.attr.memory} | >=           | 20 GiB    | a0 a1
        ${device.attr.memory} | <            | 0.02 TB   | t0
        ${device.attr.memory} | =            | 16384MiB  | t0
        ${device.attr.memory} | >            | 1 MHz     | ''
        ${device.attr.memory} | >            | 1         | ''
        ${device.attr.power}  | is_not_set   | ''        | a0 a1 t0
        ${device.model}       | regexp       | ^A        | a0 a1
        ${device.vendor}      | !=           | nvidia    | ''
        ${device.ids}         | set_contains | a1,t0,zzz | a1 t0
        """)
    void aConstraintChoosesAmongDevices(String left, String operator, String right, String expected) {
        site.with(having("a", cards("T4", "16 GiB", 1, "t0"), cards("A100", "81920 MiB", 1, "a0", "a1")));

        Job job = asking("shop", 3, "{%s 'Name': 'gpu'}".formatted(rule("Constraints", left, operator, right)));

        assertThat(String.join(" ", new TreeSet<>(ids(site.run(job))))).isEqualTo(expected);
    }

    @Test
    void nodesThatDifferOnlyInTheirDevicesIdsAreToldApart() {
        site.with(having("a", cards("T4", "16 GiB", 1, "x")), having("b", cards("T4", "16 GiB", 1, "y")));

        for (String id : List.of("x", "y")) {
            assertThat(ids(site.run(asking(
                            id, 2, "{%s 'Name': 'gpu'}".formatted(rule("Constraints", "${device.ids}", "=", id))))))
                    .containsExactly(id);
        }
    }

    @Test
    void anAffinityGoesByTheDevicesThatAreStillFree() {
        site.with(
                having("a", cards("T4", "16 GiB", 1, "t0", "t1"), cards("A100", "80 GiB", 1, "a0")),
                having("b", cards("T4", "16 GiB", 1, "t2"), cards("A100", "80 GiB", 1, "a1", "a2", "a3")));

        List<String> given = ids(site.run(
                asking("shop", 5, "{%s 'Name': 'gpu'}".formatted(rule("Affinities", "${device.model}", "=", "A100")))));

        assertThat(given).hasSize(5);
        assertThat(given.subList(0, 4)).containsExactlyInAnyOrder("a0", "a1", "a2", "a3");
    }

    @Test
    void aLooseBlockLeavesAStrictOneItsDevice() {
        site.with(having("a", cards("A100", "80 GiB", 1, "a0"), cards("T4", "16 GiB", 1, "t0")));

        assertThat(ids(site.run(asking("shop", 1, "{'Name': 'gpu'}, {'Name': 'nvidia/gpu/A100'}"))))
                .containsExactlyInAnyOrder("a0", "t0");
    }

    @Test
    void tasksShareADeviceOnlyIfTheyNeverRunTogether() {
        site.with(having("a", cards("T4", "16 GiB", 1, "t0")));
        Job job = asking("shop", 1, "{'Name': 'gpu'}");

        assertThat(site.tryOne(withTwin(job, null))).isInstanceOf(PlacementResult.NoNodeFound.class);
        assertThat(site.run(withTwin(job, new Lifecycle(Lifecycle.Hook.PRESTART, false))))
                .singleElement()
                .satisfies(it -> assertThat(it.grant().total().named()).isEqualTo(Map.of("nvidia/gpu[t0]", 1L)));
    }

    @Test
    void aDeviceThatFailsIsNotGivenOutAndMovesOrBlocksNothingElse() {
        site.with(having("a", cards("T4", "16 GiB", 2, "t0")));
        Job job = asking("shop", 1, "{'Name': 'gpu'}");
        Allocation holder = site.run(job).getFirst();

        site.with(having(
                "a",
                new DeviceGroup("nvidia", "gpu", "T4", List.of(new DeviceInstance("t0", false, "lost", 2)), Map.of())));
        assertThat(site.run(asking("late", 1, "{'Name': 'gpu'}"))).isEmpty();
        site.with(node("a"));
        assertThat(site.placer(job).vetoOfExisting(job.taskGroups().getFirst(), holder))
                .isEmpty();
        Allocation plain = site.run(job(1, "").withId("plain")).getFirst();
        assertThat(NodeFitChecker.check(
                        node("a"), site.writer.state().allocations().usageOf("a"), plain.grant()))
                .isEmpty();
    }

    @Test
    void preemptionEvictsOnlyTheHolderOfTheDevice() {
        site.with(having("a", cards("T4", "16 GiB", 1, "t0")))
                .configured(it -> it.withPreemptionConfig(new SchedulerConfig.Preemption(true, true, true, true)));
        site.run(job(2, "").withId("bystander").withPriority(10));
        Allocation holder =
                site.run(asking("low", 1, "{'Name': 'gpu'}").withPriority(20)).getFirst();

        assertThat(site.tryOne(asking("peer", 1, "{'Name': 'gpu'}").withPriority(25)))
                .isInstanceOf(PlacementResult.NoNodeFound.class);
        assertThat(site.tryOne(asking("high", 1, "{'Name': 'gpu'}").withPriority(80)))
                .isInstanceOfSatisfying(
                        PlacementResult.NodeFound.class,
                        it -> assertThat(it.preempted())
                                .extracting(Allocation::id)
                                .containsExactly(holder.id()));
    }

    private static Job withTwin(Job job, Lifecycle lifecycle) {
        return job.mapGroups(group -> group.withTasks(List.of(
                group.tasks().getFirst(),
                group.tasks().getFirst().withName("twin").withLifecycle(lifecycle))));
    }

    private static Job asking(String id, int count, String blocks) {
        List<DeviceRequest> requests = Json.MAPPER
                .readTree("[" + blocks.replace('\'', '"') + "]")
                .valueStream()
                .map(it -> JsonInput.read(Json.bytes(it), DeviceRequest.class))
                .toList();
        return claiming(sized(job(count, ""), 10, 10), it -> it.withDeviceRequests(requests))
                .withId(id);
    }

    private static Node having(String name, DeviceGroup... devices) {
        return node(name).withNodeResources(node(name).nodeResources().withDevices(List.of(devices)));
    }

    private static DeviceGroup cards(String model, String memory, int shares, String... ids) {
        return new DeviceGroup(
                "nvidia",
                "gpu",
                model,
                Stream.of(ids)
                        .map(id -> new DeviceInstance(id, true, "", shares))
                        .toList(),
                Map.of("memory", DeviceAttribute.parse(memory)));
    }

    private static List<String> ids(List<Allocation> allocations) {
        return allocations.stream()
                .flatMap(it -> it.grant().tasks().values().stream())
                .flatMap(it -> it.devices().stream())
                .flatMap(it -> it.deviceIds().stream())
                .toList();
    }
}
