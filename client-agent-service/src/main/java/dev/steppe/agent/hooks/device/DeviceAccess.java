package dev.steppe.agent.hooks.device;

import dev.steppe.driver.TaskLaunchRequest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What a task needs in order to use a device.
 *
 * @param skipped the parts of a CDI file that the agent does not apply
 */
record DeviceAccess(
        List<TaskLaunchRequest.Device> nodes,
        List<TaskLaunchRequest.Mount> mounts,
        Map<String, String> variables,
        List<String> skipped) {
    static final DeviceAccess NONE = ofNodes(List.of());

    static DeviceAccess ofNodes(List<TaskLaunchRequest.Device> nodes) {
        return new DeviceAccess(nodes, List.of(), Map.of(), List.of());
    }

    /** Where both have a path or a variable, the other's wins. */
    DeviceAccess plus(DeviceAccess other) {
        Map<String, String> all = new TreeMap<>(variables);
        all.putAll(other.variables);
        return new DeviceAccess(
                union(nodes, other.nodes, TaskLaunchRequest.Device::destination),
                union(mounts, other.mounts, TaskLaunchRequest.Mount::destination),
                all,
                union(skipped, other.skipped, part -> part));
    }

    private static <T> List<T> union(List<T> first, List<T> second, Function<T, String> key) {
        Map<String, T> byKey = new LinkedHashMap<>();
        Stream.concat(first.stream(), second.stream()).forEach(item -> byKey.put(key.apply(item), item));
        return List.copyOf(byKey.values());
    }
}
