package dev.steppe.agent.node;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Vault;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.node.ReservedResources;
import dev.steppe.model.version.SoftwareRelease;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Describes this machine as a node, from the agent's settings and the detected hardware. It probes no metadata service.
 */
final class NodeFingerprinter {
    /** The Nomad release that Steppe is compatible with, for jobs that have a constraint on {@code nomad.version}. */
    private static final String NOMAD_VERSION = "1.6.3";

    /** The same for Vault, since a job that was exported from Nomad has a constraint on {@code vault.version}. */
    private static final String VAULT_VERSION = "1.1.3";

    /** The same for Consul: Nomad adds a constraint on it to every group that has a service there. */
    private static final String CONSUL_VERSION = "1.7.3";

    private static final long MEGABYTE = 1024 * 1024;
    private static final int MAX_PORT = 65_535;
    private static final String READ_ONLY = ":ro";
    private static final Pattern PORT_RANGE = Pattern.compile("(\\d{1,5})(?:-(\\d{1,5}))?");

    private NodeFingerprinter() {}

    static Node fingerprint(String id, NodeSettings settings, String advertisedHost, Path dataDirectory)
            throws IOException {
        FileStore disk = Files.getFileStore(dataDirectory);
        NodeResources resources = resources(settings, advertisedHost, disk);
        Map<String, String> attributes = HostHardware.attributes();
        attributes.put("cpu.totalcompute", String.valueOf(resources.cpu().shares()));
        attributes.put("memory.totalbytes", String.valueOf(resources.memory().memoryMb() * MEGABYTE));
        attributes.put(Node.SERVICE_DISCOVERY, "true");
        attributes.put(Node.RELEASE, SoftwareRelease.CURRENT.text());
        attributes.put("nomad.version", NOMAD_VERSION);
        attributes.put(
                "unique.network.ip-address",
                resources.nodeNetworks().getFirst().addresses().getFirst().address());
        attributes.put("unique.storage.bytesfree", String.valueOf(disk.getUsableSpace()));
        attributes.put("unique.storage.bytestotal", String.valueOf(disk.getTotalSpace()));
        attributes.put("unique.storage.volume", disk.name());
        String name = requireNonNullElse(settings.name(), attributes.get("unique.hostname"));
        // Reservations are checked against the total disk size, so that a full disk does not keep the agent from
        // starting.
        Amount machineTotal =
                new Amount(resources.cpu().shares(), resources.memory().memoryMb(), disk.getTotalSpace() / MEGABYTE);
        ReservedResources reserved = reserved(settings.reserved(), machineTotal);
        attributes.put(
                "cpu.usablecompute",
                String.valueOf(resources.cpu().shares() - reserved.cpu().shares()));
        attributes.put("consul.version", CONSUL_VERSION);
        attributes.put("unique.consul.name", name);
        return Node.of(id, name, settings.datacenter(), resources)
                .with()
                .nodeClass(settings.nodeClass())
                .nodePool(settings.nodePool())
                .attributes(attributes)
                .meta(settings.meta())
                .hostVolumes(volumes(settings.hostVolume()))
                .reservedResources(reserved)
                .build();
    }

    static Node withVault(Node node, VaultSettings vault) {
        Map<String, String> attributes = new TreeMap<>(node.attributes());
        attributes.put("vault.version", VAULT_VERSION);
        vault.addresses().forEach((cluster, url) -> attributes.put(Vault.nodeAttribute(cluster), url.toString()));
        return node.withAttributes(attributes);
    }

    private static NodeResources resources(NodeSettings settings, String advertisedHost, FileStore disk)
            throws IOException {
        require(
                isPortRange(settings.minDynamicPort() + "-" + settings.maxDynamicPort()),
                "--min-dynamic-port and --max-dynamic-port must be a range of ports from 1 to 65535");
        require(settings.cpuMhz() >= 0 && settings.memoryMb() >= 0, "--cpu-mhz and --memory-mb cannot be negative");
        int cores = HostHardware.cores();
        long mhz = settings.cpuMhz() > 0 ? settings.cpuMhz() : cores * HostHardware.mhzPerCore();
        long memory = settings.memoryMb() > 0
                ? settings.memoryMb()
                : HostHardware.hardware().getMemory().getTotal() / MEGABYTE;
        return new NodeResources(
                new NodeResources.Cpu(
                        mhz, cores, IntStream.range(0, cores).boxed().toList()),
                new NodeResources.Memory(memory),
                new NodeResources.Disk(disk.getUsableSpace() / MEGABYTE),
                HostNetworkDetector.find(advertisedHost, settings.hostNetwork()),
                settings.minDynamicPort(),
                settings.maxDynamicPort());
    }

    private static ReservedResources reserved(NodeSettings.Reserved reserved, Amount machine) {
        Amount amount = new Amount(reserved.cpuMhz(), reserved.memoryMb(), reserved.diskMb());
        require(
                Amount.ZERO.fitsIn(amount) && amount.fitsIn(machine),
                "what is reserved must be between 0 and what the machine has: %d MHz, %d MB of memory, %d MB of disk"
                        .formatted(machine.cpu(), machine.memoryMb(), machine.diskMb()));
        require(
                reserved.cores().stream().allMatch(core -> core >= 0 && core < HostHardware.cores()),
                "--reserved-cores must list cores from 0 to " + (HostHardware.cores() - 1));
        require(
                reserved.ports().stream().allMatch(NodeFingerprinter::isPortRange),
                "--reserved-ports must list ports and ranges of them, such as 22,8000-8100");
        return ReservedResources.of(amount, reserved.cores(), String.join(",", reserved.ports()));
    }

    private static boolean isPortRange(String text) {
        Matcher range = PORT_RANGE.matcher(text);
        if (!range.matches()) {
            return false;
        }
        int first = Integer.parseInt(range.group(1));
        int last = Integer.parseInt(requireNonNullElse(range.group(2), range.group(1)));
        return 1 <= first && first <= last && last <= MAX_PORT;
    }

    private static Map<String, Node.HostVolume> volumes(Map<String, String> declared) {
        Map<String, Node.HostVolume> volumes = new TreeMap<>();
        declared.forEach((name, value) -> {
            boolean readOnly = value.endsWith(READ_ONLY);
            Path path = Path.of(readOnly ? value.substring(0, value.length() - READ_ONLY.length()) : value);
            require(
                    Files.exists(path),
                    "--host-volume " + name + ": " + Problems.quote(path) + " does not exist; create it");
            volumes.put(name, new Node.HostVolume(name, path.toAbsolutePath().toString(), readOnly));
        });
        return volumes;
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw new StartupException(message);
        }
    }
}
