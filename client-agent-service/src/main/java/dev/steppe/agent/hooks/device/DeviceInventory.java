package dev.steppe.agent.hooks.device;

import dev.steppe.agent.spi.hook.NodeFingerprintHook;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** The devices that this node offers: those of {@code --device}, of CDI files and of {@code nvidia-smi}. */
@Component
final class DeviceInventory implements NodeFingerprintHook {
    private static final Logger log = LoggerFactory.getLogger(DeviceInventory.class);

    private final DeviceSettings settings;
    private final AgentStore store;
    private volatile Map<String, HostDevice> byResourceName = Map.of();
    private List<HostDevice> cards = List.of();
    private Set<String> warned = Set.of();

    DeviceInventory(DeviceSettings settings, AgentStore store) {
        this.settings = settings;
        this.store = store;
        if (settings.nvidiaSmi().contains("/")
                && NvidiaSmi.find(settings.nvidiaSmi()).isEmpty()) {
            throw new StartupException("--nvidia-smi: there is no program at " + Problems.quote(settings.nvidiaSmi()));
        }
    }

    Optional<HostDevice> find(String resourceName) {
        return Optional.ofNullable(byResourceName.get(resourceName));
    }

    @Override
    public synchronized UnaryOperator<Node> fingerprint() {
        Set<String> warnings = new TreeSet<>();
        List<HostDevice> found = new ArrayList<>(withNvidiaCards(fromCdiFiles(warnings), warnings));
        found.addAll(settings.declared());
        settings.namesUsed()
                .filter(name -> found.stream().noneMatch(it -> it.isNamed(name)))
                .forEach(name -> warnings.add(
                        "No device is named " + Problems.quote(name) + "; see --device-shares and --ignored-devices"));
        found.removeIf(
                device -> settings.ignoredDevices().stream().map(String::strip).anyMatch(device::isNamed));
        if (found.size() > Limits.DEVICES_PER_NODE) {
            warnings.add("Only the first " + Limits.DEVICES_PER_NODE + " devices are offered");
        }
        Map<String, HostDevice> offered = new LinkedHashMap<>();
        found.stream()
                .limit(Limits.DEVICES_PER_NODE)
                .forEach(device -> offered.put(device.resourceName(), device.checked()));
        byResourceName = offered;
        warnings.stream().filter(warning -> !warned.contains(warning)).forEach(warning -> log.warn("{}", warning));
        warned = warnings;
        List<DeviceGroup> groups = groups(offered.values());
        return node -> groups.isEmpty() || store.featureVersion() < 2
                ? node
                : node.withNodeResources(node.nodeResources().withDevices(groups));
    }

    /** Devices of one model and size are a group, which has the attributes that they agree on. */
    private List<DeviceGroup> groups(Collection<HostDevice> devices) {
        Map<List<?>, List<HostDevice>> alike = devices.stream()
                .collect(Collectors.groupingBy(
                        it -> Arrays.asList(
                                it.vendor(),
                                it.type(),
                                it.model(),
                                it.attributes().get("memory")),
                        LinkedHashMap::new,
                        Collectors.toList()));
        return alike.values().stream().map(this::group).toList();
    }

    private DeviceGroup group(List<HostDevice> members) {
        HostDevice first = members.getFirst();
        Map<String, DeviceAttribute> common = new TreeMap<>(first.attributes());
        members.forEach(it -> common.entrySet().retainAll(it.attributes().entrySet()));
        return new DeviceGroup(
                first.vendor(),
                first.type(),
                first.model(),
                members.stream()
                        .map(it -> new DeviceGroup.DeviceInstance(
                                it.id(), it.problem().isEmpty(), it.problem(), settings.sharesOf(it)))
                        .toList(),
                common);
    }

    /**
     * A card that a CDI file describes too is offered once, with the file's libraries. While {@code nvidia-smi} fails,
     * the file's cards are left out, since their names there may not be those under which tasks hold them.
     */
    private List<HostDevice> withNvidiaCards(List<HostDevice> described, Set<String> warnings) {
        Path program = NvidiaSmi.find(settings.nvidiaSmi()).orElse(null);
        List<HostDevice> others = new ArrayList<>(described);
        try {
            cards = program == null ? List.of() : NvidiaSmi.cards(program, settings.nvidiaDeviceDir());
        } catch (IOException e) {
            String problem = String.valueOf(e.getMessage());
            warnings.add("Cannot list NVIDIA cards: " + problem);
            cards = cards.stream().map(card -> card.withProblem(problem)).toList();
        }
        if (settings.nvidiaSmi().isEmpty() || (program != null && cards.isEmpty())) {
            others.removeIf(DeviceInventory::isNvidiaCard);
        }
        List<HostDevice> all = new ArrayList<>();
        for (HostDevice card : cards) {
            String node = card.access().nodes().getFirst().destination();
            List<HostDevice> same = others.stream()
                    .filter(it ->
                            isNvidiaCard(it) && !isMigInstance(it) && (it.id().equals(card.id()) || hasNode(it, node)))
                    .toList();
            others.removeAll(same);
            all.add(
                    same.isEmpty()
                            ? card
                            : card.withAccess(card.access().plus(same.getFirst().access())));
        }
        all.addAll(others);
        return all;
    }

    private static boolean isNvidiaCard(HostDevice device) {
        return device.isNamed(NvidiaSmi.VENDOR + "/" + NvidiaSmi.TYPE);
    }

    /** An instance has its card's node, and two capabilities of its own. */
    private static boolean isMigInstance(HostDevice device) {
        return hasNode(device, "/dev/nvidia-caps");
    }

    private static boolean hasNode(HostDevice device, String path) {
        return device.access().nodes().stream()
                .anyMatch(it -> Path.of(it.destination()).startsWith(path));
    }

    private List<HostDevice> fromCdiFiles(Set<String> warnings) {
        Map<String, HostDevice> devices = new LinkedHashMap<>();
        for (Path file : cdiFiles(warnings)) {
            try {
                CdiFileReader.read(file).forEach(device -> devices.put(device.resourceName(), device));
            } catch (IOException e) {
                warnings.add("The CDI file " + file + " is left out: " + e.getMessage());
            }
        }
        return List.copyOf(devices.values());
    }

    private List<Path> cdiFiles(Set<String> warnings) {
        List<Path> found = new ArrayList<>();
        for (String directory : settings.cdiDirs()) {
            if (!directory.isEmpty() && Files.isDirectory(Path.of(directory))) {
                try (Stream<Path> files = Files.list(Path.of(directory))) {
                    files.filter(it -> it.toString().matches(".*\\.(json|ya?ml)") && Files.isRegularFile(it))
                            .sorted()
                            .forEach(found::add);
                } catch (IOException e) {
                    warnings.add("Cannot list the CDI files in " + directory + ": " + e);
                }
            }
        }
        return found;
    }
}
