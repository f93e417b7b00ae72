package dev.steppe.model.node;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A node's total resources. */
public record NodeResources(
        @JsonProperty("Cpu") Cpu cpu,
        Memory memory,
        Disk disk,
        List<NodeNetwork> nodeNetworks,
        int minDynamicPort,
        int maxDynamicPort,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<DeviceGroup> devices) {

    public static final int MIN_DYNAMIC_PORT = 20_000;
    public static final int MAX_DYNAMIC_PORT = 32_000;

    /** Steppe does not share out bandwidth, so every network has the speed that Nomad assumes for an unknown one. */
    public static final int NOMINAL_MEGABITS = 1000;

    public record Cpu(
            @JsonProperty("CpuShares") long shares,
            @JsonProperty("TotalCpuCores") int cores,
            @JsonProperty("ReservableCpuCores") List<Integer> reservableCores) {}

    public record Memory(long memoryMb) {}

    public record Disk(long diskMb) {}

    public record NodeNetwork(String mode, String device, List<Address> addresses) {}

    /** {@code alias} is the host network's name, and {@code reservedPorts} a list such as {@code 22,8000-8100}. */
    public record Address(String family, String alias, String address, String reservedPorts) {}

    public NodeResources(
            Cpu cpu, Memory memory, Disk disk, List<NodeNetwork> nodeNetworks, int minDynamicPort, int maxDynamicPort) {
        this(cpu, memory, disk, nodeNetworks, minDynamicPort, maxDynamicPort, List.of());
    }

    /** A machine with one IPv4 address, the usual dynamic ports, and no cores to reserve. */
    public static NodeResources of(Amount amount, String device, String address) {
        NodeNetwork network = new NodeNetwork("host", device, List.of(new Address("ipv4", "default", address, "")));
        return new NodeResources(
                new Cpu(amount.cpu(), 0, List.of()),
                new Memory(amount.memoryMb()),
                new Disk(amount.diskMb()),
                List.of(network),
                MIN_DYNAMIC_PORT,
                MAX_DYNAMIC_PORT);
    }

    public NodeResources plusNetworks(List<NodeNetwork> more) {
        List<NodeNetwork> all =
                Stream.concat(nodeNetworks.stream(), more.stream()).toList();
        return new NodeResources(cpu, memory, disk, all, minDynamicPort, maxDynamicPort, devices);
    }

    public NodeResources withDevices(List<DeviceGroup> found) {
        return new NodeResources(cpu, memory, disk, nodeNetworks, minDynamicPort, maxDynamicPort, found);
    }

    /** The resources beyond {@link #amount}: the shares of each healthy device. */
    public Amount namedAmount() {
        Map<String, Long> shares = new HashMap<>();
        for (DeviceGroup group : devices) {
            group.instances().stream()
                    .filter(DeviceGroup.DeviceInstance::healthy)
                    .forEach(instance -> shares.put(group.resourceName(instance), (long) instance.shares()));
        }
        return Amount.ofNamed(shares);
    }

    public Amount amount() {
        return new Amount(cpu.shares(), memory.memoryMb(), disk.diskMb());
    }
}
