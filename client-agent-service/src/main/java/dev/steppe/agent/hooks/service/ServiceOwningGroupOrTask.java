package dev.steppe.agent.hooks.service;

import dev.steppe.agent.discovery.check.ServiceAddress;
import dev.steppe.agent.spi.hook.ContainerAddressLookup;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Service;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The owner of a set of services: a group or, if {@code task} is set, one of the group's tasks. */
record ServiceOwningGroupOrTask(
        GroupHookContext group, @Nullable TaskHookContext task, ContainerAddressLookup networks) {
    String taskName() {
        return task == null ? "" : task.task().name();
    }

    List<Service> services() {
        return task == null
                ? group.assignment().group().services()
                : task.task().services();
    }

    TaskEnvironment environment() {
        return task == null ? group.environment() : task.environment();
    }

    /** The task of this name or, with no name, all of the group's. */
    List<TaskHookContext> tasks(String name) {
        return group.tasks().stream()
                .filter(member -> name.isEmpty() || member.task().name().equals(name))
                .toList();
    }

    /** The node's address cannot stand in for an IPv6 one. The driver fails the group's tasks, and says why. */
    boolean lacksAddressFor(Service service) {
        return service.addressMode().equals(Service.ALLOC_IPV6)
                && ownAddress(Service.ALLOC_IPV6).isEmpty();
    }

    /** A task or group with no address of its own is found at the node's. */
    ServiceAddress resolveAddress(String addressMode, String label) {
        Optional<Grant.Port> port = group.assignment().grant().ports().stream()
                .filter(granted -> granted.label().equals(label)
                        && (task == null
                                || granted.task().isEmpty()
                                || granted.task().equals(taskName())))
                .max(Comparator.comparing(Grant.Port::task));
        int number = port.map(Grant.Port::value).orElse(label.matches("\\d{1,5}") ? Integer.parseInt(label) : 0);
        String nodeAddress = group.node().attributes().getOrDefault("unique.network.ip-address", "");
        return ownAddress(addressMode)
                .map(address -> new ServiceAddress(
                        address, port.map(this::containerPort).orElse(number)))
                .orElseGet(() -> new ServiceAddress(port.map(Grant.Port::hostIp).orElse(nodeAddress), number));
    }

    private Optional<String> ownAddress(String addressMode) {
        if (addressMode.equals("driver") && task != null) {
            return task.running().flatMap(RunningTask::address).or(() -> ownAddress("alloc"));
        }
        return switch (addressMode) {
            case "alloc" -> groupAddress(GroupNetwork::address).or(() -> networks.addressOf(group));
            case Service.ALLOC_IPV6 -> groupAddress(GroupNetwork::ipv6Address).or(() -> networks.ipv6AddressOf(group));
            default -> Optional.empty();
        };
    }

    private Optional<String> groupAddress(Function<GroupNetwork, String> kind) {
        return group.network().map(kind).filter(address -> !address.isEmpty());
    }

    private int containerPort(Grant.Port port) {
        return task == null
                ? networks.containerPort(port, Map.of())
                : networks.containerPort(port, task.task().config());
    }
}
