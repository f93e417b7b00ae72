package dev.steppe.scheduler.replication.doctor;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.doctor.Finding;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges the nodes by what their agents have reported. */
final class NodeChecks {
    private static final String NODES = "nodes";
    private static final String DRIVERS = "drivers";

    private NodeChecks() {}

    static Stream<Finding> of(Collection<Node> nodes) {
        return nodes.isEmpty()
                ? Stream.of(Finding.warning(
                        NODES,
                        "no agent has joined, so nothing can run",
                        "Start an agent. If one runs, its log says why it cannot register."))
                : nodes.stream().flatMap(NodeChecks::of);
    }

    static String name(Node node) {
        return "node " + Problems.quote(node.name());
    }

    private static Stream<Finding> of(Node node) {
        if (node.status() != NodeStatus.READY) {
            return Stream.of(
                    Finding.warning(
                            NODES,
                            name(node) + " is " + Json.name(node.status()),
                            "Start its agent, or read its log. A node that is gone for good is forgotten after --gc-nodes, or at `steppe system gc`."));
        }
        Finding status = node.unavailableReason().isEmpty()
                ? Finding.ok(NODES, name(node) + " is ready")
                : Finding.problem(
                        NODES,
                        name(node) + " takes no work: " + node.unavailableReason(),
                        "Remove that cause on the machine. The node then takes work again by itself.");
        return Stream.of(status, drivers(node));
    }

    /** A driver that is not detected is a fault only if the node has no other. */
    private static Finding drivers(Node node) {
        Map<String, Node.Driver> drivers = new TreeMap<>(node.drivers());
        List<String> healthy = drivers.keySet().stream()
                .filter(name -> requireNonNull(drivers.get(name)).healthy())
                .toList();
        String faults = drivers.entrySet().stream()
                .filter(it -> !it.getValue().healthy() && (it.getValue().detected() || healthy.isEmpty()))
                .map(it -> it.getKey() + ": " + it.getValue().healthDescription())
                .collect(Collectors.joining("; "));
        return faults.isEmpty() && !healthy.isEmpty()
                ? Finding.ok(DRIVERS, name(node) + " offers " + String.join(", ", healthy))
                : Finding.problem(
                        DRIVERS,
                        "%s has %s driver (%s)"
                                .formatted(name(node), healthy.isEmpty() ? "no working" : "a broken", faults),
                        "Install or start what the driver lacks; `steppe doctor -machine` on that machine lists it.");
    }
}
