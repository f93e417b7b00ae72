package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.node.NodeValue;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.schema.allocation.TaskPhase;
import dev.steppe.scheduler.store.schema.quota.QuotaCharge;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What one allocation of a group needs. Without ports, cores or devices, all its siblings share one grant. */
public final class AllocationResourceRequest {
    private static final int SAME_AS_HOST_PORT = -1;

    private final TaskGroup group;
    private final String region;
    private final boolean oversubscribes;
    private final int cores;
    private final List<PortRequest> ports = new ArrayList<>();
    private final Grant withoutCoresOrPorts;
    private final @Nullable DeviceAllocator devices;

    private record PortRequest(Network.Port port, int number, String task) {}

    public AllocationResourceRequest(TaskGroup group, String region, boolean oversubscribes) {
        this.group = group;
        this.region = region;
        this.oversubscribes = oversubscribes;
        this.cores = group.tasks().stream()
                .mapToInt(task -> task.resources().cores())
                .sum();
        this.withoutCoresOrPorts = grant(Collections.emptyIterator(), 0);
        this.devices = DeviceAllocator.of(group);
        request(group.networks(), "");
        group.tasks().forEach(task -> request(task.resources().networks(), task.name()));
        // Static ports go first, so that no dynamic one takes their number.
        ports.sort(Comparator.comparing(request -> request.number() == 0));
    }

    public List<Network.Port> ports() {
        return ports.stream().map(PortRequest::port).toList();
    }

    /** Null if the group asks for no device. */
    public @Nullable DeviceAllocator devices() {
        return devices;
    }

    /** The CPU, memory and disk that the allocation would use on a node. It varies only with the speed of the node's cores. */
    public Amount totalOn(Node node) {
        return (cores == 0 ? withoutCoresOrPorts : grant(Collections.emptyIterator(), coreSpeed(node))).total();
    }

    /** The amount that the allocation uses on any node, not counting reserved cores. */
    public Amount least() {
        return withoutCoresOrPorts.total();
    }

    /** The least that the allocation would charge its quota on any node. */
    public QuotaCharge leastCharge() {
        return QuotaCharge.of(group, withoutCoresOrPorts);
    }

    public NodeResourceOffer offer(Node node, NodeResourceUsage usage, RandomGenerator random) {
        Grant grant = withoutCoresOrPorts;
        if (cores > 0) {
            List<Integer> free = node.nodeResources().cpu().reservableCores().stream()
                    .filter(core -> NodeFitChecker.coreIsFree(node, usage, core))
                    .toList();
            if (free.size() < cores) {
                return new NodeRejectionReason.Exhausted(
                        NodeRejectionReason.Resource.CORES, cores - (long) free.size());
            }
            grant = grant(free.iterator(), coreSpeed(node));
        }
        NodeRejectionReason shortfall = NodeFitChecker.shortfall(node, usage, grant.total());
        if (shortfall != null) {
            return shortfall;
        }
        NodeResourceOffer offer =
                ports.isEmpty() ? new NodeResourceOffer.Granted(grant) : withPorts(grant, node, usage, random);
        return devices != null && offer instanceof NodeResourceOffer.Granted(Grant rest)
                ? withDevices(rest, devices.select(node, usage.used()))
                : offer;
    }

    private static NodeResourceOffer withDevices(Grant grant, DeviceAllocator.DeviceSelection selection) {
        if (!selection.shortages().isEmpty()) {
            DeviceAllocator.DeviceShortage first = selection.shortages().getFirst();
            return NodeRejectionReason.Exhausted.ofDevices(first.request().name(), first.lacking());
        }
        Map<String, Grant.TaskShare> shares = new LinkedHashMap<>(grant.tasks());
        shares.replaceAll((task, share) -> new Grant.TaskShare(
                share.cpu(),
                share.memoryMb(),
                share.memoryMaxMb(),
                share.cores(),
                List.copyOf(selection.byTask().getOrDefault(task, List.of()))));
        return new NodeResourceOffer.Granted(
                new Grant(grant.total().plus(selection.peak()), Collections.unmodifiableMap(shares), grant.ports()));
    }

    private void request(List<Network> networks, String task) {
        for (Network network : networks) {
            network.reservedPorts().forEach(port -> ports.add(new PortRequest(port, port.value(), task)));
            network.dynamicPorts().forEach(port -> ports.add(new PortRequest(port, 0, task)));
        }
    }

    private NodeResourceOffer withPorts(Grant grant, Node node, NodeResourceUsage usage, RandomGenerator random) {
        PortAllocator free = new PortAllocator(node, usage);
        List<Grant.Port> assigned = new ArrayList<>(ports.size());
        for (PortRequest request : ports) {
            Network.Port port = request.port();
            NodeResourceUsage.HostPort taken =
                    free.take(new NodeValue(port.hostNetwork()).on(node, region), request.number(), random);
            if (taken == null) {
                return request.number() == 0
                        ? new NodeRejectionReason.Exhausted(
                                NodeRejectionReason.Resource.PORTS, "network: dynamic port selection failed", 1)
                        : PortAllocator.collision(port.label(), request.number());
            }
            int to = port.to() == SAME_AS_HOST_PORT ? taken.port() : port.to();
            assigned.add(new Grant.Port(port.label(), taken.port(), to, taken.ip(), request.task()));
        }
        return new NodeResourceOffer.Granted(new Grant(grant.total(), grant.tasks(), List.copyOf(assigned)));
    }

    private Grant grant(Iterator<Integer> freeCores, int coreSpeed) {
        Map<String, Grant.TaskShare> shares = new LinkedHashMap<>();
        Map<TaskPhase, Amount> phases = new EnumMap<>(TaskPhase.class);
        for (Task task : group.tasks()) {
            Resources requested = task.resources();
            List<Integer> taskCores = new ArrayList<>();
            while (taskCores.size() < requested.cores() && freeCores.hasNext()) {
                taskCores.add(freeCores.next());
            }
            int cpu = requested.cores() > 0
                    ? Math.clamp((long) requested.cores() * coreSpeed, 0, Integer.MAX_VALUE)
                    : requested.cpu();
            int memoryMaxMb = oversubscribes ? requested.memoryMaxMb() : 0;
            shares.put(
                    task.name(), new Grant.TaskShare(cpu, requested.memoryMb(), memoryMaxMb, List.copyOf(taskCores)));
            TaskPhase.of(task)
                    .forEach(phase -> phases.merge(phase, new Amount(cpu, requested.memoryMb(), 0), Amount::plus));
        }
        Amount peak = new Amount(
                phases.values().stream().mapToLong(Amount::cpu).max().orElse(0),
                phases.values().stream().mapToLong(Amount::memoryMb).max().orElse(0),
                group.ephemeralDisk().sizeMb());
        return new Grant(peak, Collections.unmodifiableMap(shares), List.of());
    }

    private static int coreSpeed(Node node) {
        NodeResources.Cpu cpu = node.nodeResources().cpu();
        return (int) (cpu.shares() / Math.max(1, cpu.cores()));
    }
}
