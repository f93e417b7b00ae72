package dev.steppe.scheduler.insight.sandbox;

import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.scheduler.fleet.agent.RegisterNodeCommand;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** Makes hypothetical nodes by copying a real one. */
public final class HypotheticalNodeFactory {
    /** The most nodes that one question may add. */
    public static final int MAX_NODES = 1_000;

    private HypotheticalNodeFactory() {}

    /** Registers empty nodes that differ from {@code model} only in what is unique, and returns them. */
    public static List<Node> add(InMemoryClusterSimulation sandbox, Node model, int count) {
        return sandbox.run(tx -> {
            List<Node> added = new ArrayList<>();
            for (int number = 1; number <= count; number++) {
                // IDs are deterministic because they break ties between nodes, and the same question should get the
                // same answer.
                String id = UUID.nameUUIDFromBytes(
                                (model.id() + "/" + tx.nodes().all().size()).getBytes(StandardCharsets.UTF_8))
                        .toString();
                Node copy = of(model, id, number);
                added.add(new RegisterNodeCommand(new NodeRegistration(copy, copy.id(), List.of())).decide(tx));
            }
            return added;
        });
    }

    public static Node of(Node model, String id, int number) {
        String suffix = "-new-" + number;
        return model.with()
                .id(id)
                .name(model.name() + suffix)
                .attributes(withOwnUniques(model.attributes(), suffix))
                .meta(withOwnUniques(model.meta(), suffix))
                .nodeResources(withOwnDevices(model.nodeResources(), suffix))
                .status(NodeStatus.READY)
                .schedulingEligibility(Node.Eligibility.ELIGIBLE)
                .drainStrategy(null)
                .build();
    }

    /** A new node's devices are healthy. An ID that is a UUID names one piece of hardware; a path or a number recurs. */
    private static NodeResources withOwnDevices(NodeResources model, String suffix) {
        return model.withDevices(model.devices().stream()
                .map(group -> new DeviceGroup(
                        group.vendor(),
                        group.type(),
                        group.name(),
                        group.instances().stream()
                                .map(it -> new DeviceGroup.DeviceInstance(
                                        it.id().matches(".*-\\p{XDigit}{12}") ? it.id() + suffix : it.id(),
                                        true,
                                        "",
                                        it.shares()))
                                .toList(),
                        group.attributes()))
                .toList());
    }

    /** A number, such as the size of a disk, is a measure and not a name, so it stays. */
    private static Map<String, String> withOwnUniques(Map<String, String> values, String suffix) {
        Map<String, String> own = new TreeMap<>(values);
        own.remove(Node.UNAVAILABLE);
        own.replaceAll((key, value) -> key.startsWith("unique.") && !value.matches("\\d+") ? value + suffix : value);
        return own;
    }
}
