package dev.steppe.scheduler.workload.allocation;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.device.DeviceGrant;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Amount;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An allocation's resources in the two shapes that clients expect: the current one, and the legacy one that the CLI
 * still reads.
 */
public final class AllocatedResourceViews {
    private AllocatedResourceViews() {}

    @JsonTypeName("ResourceViewsAllocated")
    public record Allocated(Map<String, OfTask> tasks, SharedResources shared) {}

    @JsonTypeName("ResourceViewsOfTask")
    public record OfTask(
            @JsonProperty("Cpu") Cpu cpu,
            Memory memory,
            List<Network> networks,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<DeviceGrant> devices) {}

    @JsonTypeName("ResourceViewsCpu")
    public record Cpu(@JsonProperty("CpuShares") int shares, List<Integer> reservedCores) {}

    @JsonTypeName("ResourceViewsMemory")
    public record Memory(int memoryMb, int memoryMaxMb) {}

    @JsonTypeName("ResourceViewsShared")
    public record SharedResources(
            long diskMb,
            List<Network> networks,
            List<Port> ports,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, Long> deviceShares) {}

    @JsonTypeName("ResourceViewsPort")
    public record Port(String label, int value, int to, String hostIp) {}

    /** The legacy shape. */
    @JsonTypeName("ResourceViewsFlat")
    public record Flat(long cpu, int cores, long memoryMb, long memoryMaxMb, long diskMb, List<Network> networks) {
        public static Flat of(Amount amount) {
            return new Flat(amount.cpu(), 0, amount.memoryMb(), 0, amount.diskMb(), List.of());
        }
    }

    static Allocated allocated(Grant grant, TaskGroup group) {
        Map<String, OfTask> tasks = new TreeMap<>();
        grant.tasks()
                .forEach((name, share) -> tasks.put(
                        name,
                        new OfTask(
                                new Cpu(share.cpu(), share.cores()),
                                new Memory(share.memoryMb(), share.memoryMaxMb()),
                                networks(
                                        group.task(name)
                                                .map(task -> task.resources().networks())
                                                .orElse(List.of()),
                                        grant,
                                        name),
                                share.devices())));
        List<Port> ports = grant.ports().stream()
                .filter(port -> port.task().isEmpty())
                .map(port -> new Port(port.label(), port.value(), port.to(), port.hostIp()))
                .toList();
        return new Allocated(
                tasks,
                new SharedResources(
                        grant.total().diskMb(),
                        networks(group.networks(), grant, ""),
                        ports,
                        grant.total().named()));
    }

    static Flat total(Grant grant, Allocated allocated) {
        long memoryMax = grant.tasks().values().stream()
                .mapToLong(it -> Math.max(it.memoryMb(), it.memoryMaxMb()))
                .sum();
        Amount total = grant.total();
        return new Flat(
                total.cpu(),
                0,
                total.memoryMb(),
                memoryMax,
                total.diskMb(),
                allocated.shared().networks());
    }

    static Map<String, Flat> byTask(Allocated allocated) {
        Map<String, Flat> tasks = new TreeMap<>();
        allocated
                .tasks()
                .forEach((name, task) -> tasks.put(
                        name,
                        new Flat(
                                task.cpu().shares(),
                                task.cpu().reservedCores().size(),
                                task.memory().memoryMb(),
                                task.memory().memoryMaxMb(),
                                0,
                                task.networks())));
        return tasks;
    }

    /** The requested networks, with the address and ports that the allocation was granted. */
    private static List<Network> networks(List<Network> requested, Grant grant, String task) {
        Map<String, Grant.Port> granted = new LinkedHashMap<>();
        grant.ports().stream()
                .filter(port -> port.task().equals(task))
                .forEach(port -> granted.put(port.label(), port));
        String ip =
                granted.values().stream().map(Grant.Port::hostIp).findFirst().orElse("");
        return requested.stream()
                .map(network -> network.withIp(ip)
                        .withDynamicPorts(network.dynamicPorts().stream()
                                .map(port -> assigned(port, granted.get(port.label())))
                                .toList()))
                .toList();
    }

    private static Network.Port assigned(Network.Port requested, Grant.@Nullable Port granted) {
        return granted == null
                ? requested
                : new Network.Port(requested.label(), granted.value(), granted.to(), requested.hostNetwork());
    }
}
