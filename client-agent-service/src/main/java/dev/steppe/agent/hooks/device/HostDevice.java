package dev.steppe.agent.hooks.device;

import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.job.DeviceRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One device of this machine.
 *
 * @param problem why it is unhealthy; empty if it is not
 */
record HostDevice(
        String vendor,
        String type,
        String model,
        String id,
        Map<String, DeviceAttribute> attributes,
        String problem,
        DeviceAccess access) {
    private static final int FILE_TYPE = 0170000;
    private static final Set<Integer> CHARACTER_OR_BLOCK = Set.of(0020000, 0060000);

    String resourceName() {
        return DeviceGroup.resourceName(vendor, type, id);
    }

    boolean isNamed(String name) {
        return name.equals(id) || DeviceRequest.names(name, vendor, type, model);
    }

    HostDevice withProblem(String found) {
        return new HostDevice(vendor, type, model, id, attributes, found, access);
    }

    HostDevice withAccess(DeviceAccess changed) {
        return new HostDevice(vendor, type, model, id, attributes, problem, changed);
    }

    /** Unhealthy if a file that a task would need is missing. */
    HostDevice checked() {
        Stream<String> missing = Stream.concat(
                access.nodes().stream()
                        .filter(node -> !isDeviceNode(node.source()))
                        .map(node -> "there is no device node at " + node.source()),
                access.mounts().stream()
                        .filter(mount -> !Files.exists(mount.source()))
                        .map(mount -> mount.source() + " is missing; write the device's CDI file again"));
        return problem.isEmpty() ? withProblem(missing.findFirst().orElse("")) : this;
    }

    private static boolean isDeviceNode(Path path) {
        try {
            return CHARACTER_OR_BLOCK.contains((int) Files.getAttribute(path, "unix:mode") & FILE_TYPE);
        } catch (IOException _) {
            return false;
        }
    }
}
