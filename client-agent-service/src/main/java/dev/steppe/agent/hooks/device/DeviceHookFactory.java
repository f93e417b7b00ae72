package dev.steppe.agent.hooks.device;

import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.device.DeviceGrant;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Gives a task its devices' nodes, files and variables. */
@Component
final class DeviceHookFactory implements TaskHookFactory {
    private static final String NVIDIA_VISIBLE = "NVIDIA_VISIBLE_DEVICES";

    private final DeviceInventory inventory;

    DeviceHookFactory(DeviceInventory inventory) {
        this.inventory = inventory;
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        Grant.TaskShare share =
                task.group().assignment().grant().tasks().get(task.task().name());
        List<DeviceGrant> granted = share == null ? List.of() : share.devices();
        boolean nodeHasCards = task.group().node().nodeResources().devices().stream()
                .anyMatch(it -> it.vendor().equals(NvidiaSmi.VENDOR));
        return granted.isEmpty() && !nodeHasCards
                ? Optional.empty()
                : Optional.of(new DeviceHook(task, granted, nodeHasCards));
    }

    private final class DeviceHook implements TaskHook {
        private final TaskHookContext task;
        private final List<DeviceGrant> granted;
        private final boolean nodeHasCards;
        private boolean toldOfSkipped;

        DeviceHook(TaskHookContext task, List<DeviceGrant> granted, boolean nodeHasCards) {
            this.task = task;
            this.granted = granted;
            this.nodeHasCards = nodeHasCards;
        }

        @Override
        public Map<String, String> environment() {
            Map<String, String> variables = new TreeMap<>();
            String cards = granted.stream()
                    .filter(it -> it.vendor().equals(NvidiaSmi.VENDOR))
                    .flatMap(it -> it.deviceIds().stream())
                    .filter(id -> id.startsWith("GPU-") || id.startsWith("MIG-"))
                    .collect(Collectors.joining(","));
            if (!cards.isEmpty()) {
                variables.put(NVIDIA_VISIBLE, cards);
                variables.put("CUDA_VISIBLE_DEVICES", cards);
            }
            if (!granted.isEmpty()) {
                variables.put(
                        "STEPPE_DEVICE_IDS",
                        granted.stream().flatMap(it -> it.deviceIds().stream()).collect(Collectors.joining(",")));
            }
            variables.putAll(access().variables());
            return variables;
        }

        @Override
        public TaskLaunchRequest amendLaunch(TaskLaunchRequest launch) throws TaskStartException {
            for (String name : names().toList()) {
                String problem =
                        inventory.find(name).map(it -> it.checked().problem()).orElse("this node no longer has it");
                if (!problem.isEmpty()) {
                    throw TaskStartException.recoverable(
                            TaskStartException.SETUP, "cannot use the device " + name + ": " + problem);
                }
            }
            DeviceAccess access = access();
            if (!access.skipped().isEmpty() && !toldOfSkipped) {
                toldOfSkipped = true;
                task.emitEvent("Devices", "Not applied from the CDI file: " + String.join(", ", access.skipped()));
            }
            try {
                List<TaskLaunchRequest.Device> nodes = new ArrayList<>(launch.devices());
                for (TaskLaunchRequest.Device node : access.nodes()) {
                    nodes.add(new TaskLaunchRequest.Device(
                            node.source().toRealPath(), node.destination(), node.permissions()));
                }
                Map<String, TaskLaunchRequest.Mount> mounts = new LinkedHashMap<>();
                for (TaskLaunchRequest.Mount mount : access.mounts()) {
                    mounts.put(mount.destination(), mount);
                    linksTo(mount).forEach(link -> mounts.putIfAbsent(link.destination(), link));
                }
                return hideOthersCards(launch)
                        .withDevices(nodes)
                        .withMounts(Stream.concat(launch.mounts().stream(), mounts.values().stream())
                                .toList());
            } catch (IOException e) {
                throw TaskStartException.recoverable(TaskStartException.SETUP, "cannot read a device's files: " + e);
            }
        }

        /** CUDA's images ask NVIDIA's runtime for every card. A job that names a runtime has its operator's leave for that. */
        private TaskLaunchRequest hideOthersCards(TaskLaunchRequest launch) {
            boolean namesRuntime =
                    !Objects.toString(launch.config().get("runtime"), "").isEmpty();
            return !nodeHasCards || namesRuntime || environment().containsKey(NVIDIA_VISIBLE)
                    ? launch
                    : launch.withEnvironment(launch.environment().with(Map.of(NVIDIA_VISIBLE, "void")));
        }

        private Stream<String> names() {
            return granted.stream().flatMap(DeviceGrant::resourceNames);
        }

        private DeviceAccess access() {
            return names().flatMap(name -> inventory.find(name).stream())
                    .map(HostDevice::access)
                    .reduce(DeviceAccess.NONE, DeviceAccess::plus);
        }
    }

    /**
     * Programs load {@code libcuda.so.1}, and a CDI file mounts {@code libcuda.so.535.54} and leaves the link to a hook.
     * So a library is also mounted under the names that link to it on the host.
     */
    private static List<TaskLaunchRequest.Mount> linksTo(TaskLaunchRequest.Mount library) throws IOException {
        String name = String.valueOf(library.source().getFileName());
        if (!name.contains(".so.")) {
            return List.of();
        }
        String stem = name.substring(0, name.indexOf(".so.") + ".so".length());
        List<TaskLaunchRequest.Mount> links = new ArrayList<>();
        try (DirectoryStream<Path> siblings = Files.newDirectoryStream(
                library.source().resolveSibling("."),
                it -> String.valueOf(it.getFileName()).startsWith(stem))) {
            for (Path link : siblings) {
                if (Files.isSymbolicLink(link) && Files.exists(link) && Files.isSameFile(link, library.source())) {
                    Path inside = Path.of(library.destination()).resolveSibling(String.valueOf(link.getFileName()));
                    links.add(new TaskLaunchRequest.Mount(
                            link.normalize(), inside.toString(), library.readOnly(), "", ""));
                }
            }
        }
        return links;
    }
}
