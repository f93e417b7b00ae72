package dev.steppe.scheduler.store.schema.node;

import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.node.Node;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Computes a node's class: a key made of everything that constraints can read, except the node's ID, name and {@code
 * unique.} values. Nodes of one class pass or fail such constraints together, so each is checked once for the class.
 * They also have the same CPU and memory, so that what they use decides how well an allocation fits.
 */
final class ComputedNodeClass {
    private final StringBuilder name = new StringBuilder();

    private ComputedNodeClass() {}

    static String of(Node node) {
        ComputedNodeClass nodeClass = new ComputedNodeClass();
        nodeClass.add(node.datacenter()).add(node.nodePool()).add(node.nodeClass());
        nodeClass.add(node.baseCapacity().cpu()).add(node.baseCapacity().memoryMb());
        nodeClass
                .add(node.nodeResources().cpu().shares())
                .add(node.nodeResources().cpu().cores());
        nodeClass.addAll(shared(node.meta()), value -> value);
        nodeClass.addAll(node.drivers(), ComputedNodeClass::offer);
        nodeClass.addAll(node.hostVolumes(), Node.HostVolume::readOnly);
        nodeClass.addAll(shared(node.attributes()), value -> value);
        node.nodeResources().nodeNetworks().stream()
                .flatMap(network -> network.addresses().stream())
                .forEach(address -> nodeClass.add(address.alias()));
        node.nodeResources().nodeNetworks().forEach(network -> nodeClass.add(network.mode()));
        for (DeviceGroup devices : node.nodeResources().devices()) {
            nodeClass.add(devices.vendor()).add(devices.type()).add(devices.name());
            nodeClass.add(devices.instances().size()).addAll(devices.attributes(), DeviceAttribute::text);
        }
        return nodeClass.name.toString();
    }

    private static Object offer(Node.Driver driver) {
        boolean usable = driver.detected() && driver.healthy();
        return driver.schema() == null ? usable : List.of(usable, driver.schema());
    }

    private static Map<String, String> shared(Map<String, String> values) {
        Map<String, String> shared = new HashMap<>(values);
        shared.keySet().removeIf(key -> key.startsWith("unique."));
        return shared;
    }

    private <V> void addAll(Map<String, V> values, Function<V, Object> visible) {
        add(values.size());
        new TreeMap<>(values).forEach((key, value) -> add(key).add(visible.apply(value)));
    }

    /** Each part is prefixed with its length, so that two different classes never get the same key. */
    private ComputedNodeClass add(Object part) {
        String text = String.valueOf(part);
        name.append(text.length()).append(':').append(text);
        return this;
    }
}
