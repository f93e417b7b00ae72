package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.Limits;
import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.device.DeviceGroup.DeviceInstance;
import dev.steppe.model.job.Affinity;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Gives one simulation's nodes GPUs, and makes its jobs ask for them. It draws from a stream of its own, so a seed
 * without devices tells the story that it would if there were no such thing.
 */
final class SimulatedDevices {
    private static final boolean ALWAYS = Boolean.getBoolean("simulation.devices");

    private final long seed;
    private final SeededRandom dice;
    private boolean enabled;

    SimulatedDevices(long seed) {
        this.seed = seed;
        this.dice = new SeededRandom(new SplittableRandom(~seed));
        this.enabled = dice.oneIn(3) || ALWAYS;
    }

    void enable() {
        enabled = true;
    }

    void disable() {
        enabled = false;
    }

    /** A node has the same cards whenever it registers, but some may have failed. */
    Node fit(Node node) {
        if (!enabled) {
            return node;
        }
        SeededRandom hardware =
                new SeededRandom(new SplittableRandom(seed * 31 + node.id().hashCode()));
        int shares = hardware.between(1, 3);
        List<DeviceGroup> groups = Stream.of("small", "large")
                .map(model -> cards(node, model, hardware.between(0, 2), shares, () -> !dice.oneIn(8)))
                .filter(group -> !group.instances().isEmpty())
                .toList();
        return node.withNodeResources(node.nodeResources().withDevices(groups));
    }

    /** A node with room for every request. */
    Node fitSpare(Node node) {
        List<DeviceGroup> groups = List.of(cards(node, "large", 4, Limits.SHARES_PER_DEVICE, () -> true));
        return enabled ? node.withNodeResources(node.nodeResources().withDevices(groups)) : node;
    }

    /** A job for every node is left alone, since no spare node could make up for one whose cards are taken. */
    Job ask(Job job) {
        return !enabled || job.type().runsOnEveryNode() || dice.oneIn(4)
                ? job
                : job.mapGroups(group -> group.withTasks(group.tasks().stream()
                        .map(task -> task.withResources(task.resources()
                                .withDeviceRequests(Stream.generate(this::request)
                                        .limit(dice.oneIn(5) ? 2 : 1)
                                        .toList())))
                        .toList()));
    }

    /** Counts afresh, from each task's own devices, how often the cards that {@code subject} holds are given out. */
    static void checkShares(ClusterState state, Allocation subject) {
        for (String id : cardsOf(subject).toList()) {
            long holders = state.allocations().onNode(subject.nodeId()).stream()
                    .filter(Allocation::live)
                    .flatMap(SimulatedDevices::cardsOf)
                    .filter(id::equals)
                    .count();
            int shares = find(state, subject, id).map(DeviceInstance::shares).orElse(0);
            require(holders <= shares, "a device is given out beyond its shares", List.of(id, holders, subject));
        }
    }

    static void checkPlacement(ClusterState state, Allocation placed) {
        checkShares(state, placed);
        int asked = state.releases().groupOf(placed).tasks().stream()
                .flatMap(task -> task.resources().deviceRequests().stream())
                .mapToInt(DeviceRequest::count)
                .sum();
        require(cardsOf(placed).distinct().count() == asked, "a task has not the devices that it asked for", placed);
        require(
                cardsOf(placed)
                        .allMatch(id -> find(state, placed, id).orElseThrow().healthy()),
                "an unhealthy device is given out",
                placed);
    }

    private static Stream<String> cardsOf(Allocation allocation) {
        return allocation.grant().tasks().values().stream()
                .flatMap(task -> task.devices().stream())
                .flatMap(devices -> devices.deviceIds().stream());
    }

    private static Optional<DeviceInstance> find(ClusterState state, Allocation holder, String id) {
        return state.nodes().require(holder.nodeId()).nodeResources().devices().stream()
                .flatMap(group -> group.instances().stream())
                .filter(it -> it.id().equals(id))
                .findFirst();
    }

    private DeviceRequest request() {
        return new DeviceRequest(
                dice.of(List.of("gpu", "nvidia/gpu", "nvidia/gpu/large")),
                dice.oneIn(4) ? 2 : 1,
                dice.oneIn(4) ? List.of(new Constraint("${device.attr.memory}", ">", "20 GiB")) : List.of(),
                dice.oneIn(4) ? List.of(new Affinity("${device.model}", "=", "small", 50)) : List.of());
    }

    static DeviceGroup cards(Node node, String model, int count, int shares, BooleanSupplier healthy) {
        return new DeviceGroup(
                "nvidia",
                "gpu",
                model,
                IntStream.range(0, count)
                        .mapToObj(at -> new DeviceInstance(node.id() + model + at, healthy.getAsBoolean(), "", shares))
                        .toList(),
                Map.of("memory", DeviceAttribute.parse(model.equals("large") ? "80 GiB" : "16 GiB")));
    }
}
