package dev.steppe.agent.node;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.agent.spi.hook.NodeFingerprintHook;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import java.io.IOException;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * The current description of this node: its fingerprint, its drivers' health and the metadata that operators have set.
 */
@Component
public final class LocalNodeDescription {
    private static final String DYNAMIC_META = "dynamic-meta";

    private final AgentStore store;
    private final DriverRegistry drivers;
    private final List<NodeFingerprintHook> hooks;
    private final Map<UnavailableCause, String> unavailableReasons = new EnumMap<>(UnavailableCause.class);
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private Map<String, Node.Driver> driverHealth;
    private List<UnaryOperator<Node>> features;
    private Node fingerprint;
    private DynamicMeta dynamic;
    private int describedAtVersion;
    private volatile Node current;

    /** What can keep the node from taking new work. */
    public enum UnavailableCause {
        SHUTDOWN,
        DISK
    }

    /** What operators have changed since the agent was configured. A null value hides a configured key. */
    record DynamicMeta(Map<String, @Nullable String> values) {}

    /** {@code meta} is {@code configured} with {@code dynamic} applied. */
    public record Metadata(
            Map<String, String> meta,
            Map<String, @Nullable String> dynamic,
            @JsonProperty("Static") Map<String, String> configured) {}

    LocalNodeDescription(
            NodeSettings settings,
            VaultSettings vault,
            AdvertisedAddress address,
            AgentDataDirectory directory,
            AgentStore store,
            DriverRegistry drivers,
            List<NodeFingerprintHook> hooks)
            throws IOException {
        this.store = store;
        this.drivers = drivers;
        this.fingerprint = NodeFingerprinter.withVault(
                NodeFingerprinter.fingerprint(store.identity().id(), settings, address.host(), directory.root()),
                vault);
        this.hooks = hooks;
        this.features = hooks.stream().map(NodeFingerprintHook::fingerprint).toList();
        this.driverHealth = drivers.fingerprint();
        this.dynamic = store.setting(DYNAMIC_META, DynamicMeta.class).orElse(new DynamicMeta(new TreeMap<>()));
        this.current =
                assemble(withFeatures(fingerprint, features), driverHealth, dynamic, unavailableReasons.values());
    }

    public Node current() {
        return current;
    }

    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    public void fingerprintDrivers() {
        Map<String, Node.Driver> found = drivers.fingerprint();
        List<UnaryOperator<Node>> offered =
                hooks.stream().map(NodeFingerprintHook::fingerprint).toList();
        synchronized (this) {
            driverHealth = found;
            features = offered;
            refresh();
        }
    }

    /** For a {@link NodeFingerprintHook} whose function now gives another answer. */
    public synchronized void featureChanged() {
        refresh();
    }

    /** Some features are offered only from a feature version on, and should not wait for the next fingerprint. */
    public synchronized void observeFeatureVersion(int clusterVersion) {
        store.observeFeatureVersion(clusterVersion);
        if (store.featureVersion() != describedAtVersion) {
            describedAtVersion = store.featureVersion();
            refresh();
        }
    }

    /** Asks the schedulers for no new work. They show the reason to operators. */
    public synchronized void refuseWork(UnavailableCause cause, String reason) {
        unavailableReasons.put(cause, reason);
        refresh();
    }

    public synchronized void acceptWork(UnavailableCause resolved) {
        unavailableReasons.remove(resolved);
        refresh();
    }

    /**
     * Raises the node's disk capacity, which starts as the space free at start-up, once a quarter more than that is
     * free.
     */
    public synchronized void growDiskCapacity(long freeMb) {
        NodeResources resources = fingerprint.nodeResources();
        if (freeMb > resources.disk().diskMb() + resources.disk().diskMb() / 4) {
            fingerprint = fingerprint.withNodeResources(new NodeResources(
                    resources.cpu(),
                    resources.memory(),
                    new NodeResources.Disk(freeMb),
                    resources.nodeNetworks(),
                    resources.minDynamicPort(),
                    resources.maxDynamicPort(),
                    resources.devices()));
            refresh();
        }
    }

    public synchronized Metadata metadata() {
        return new Metadata(current.meta(), dynamic.values(), fingerprint.meta());
    }

    /** Sets each key, or removes it if its value is null. The change outlasts the agent. */
    public synchronized Metadata applyMetadata(Map<String, @Nullable String> changes) {
        Map<String, @Nullable String> values = new TreeMap<>(dynamic.values());
        values.putAll(changes);
        values.entrySet()
                .removeIf(
                        entry -> entry.getValue() == null && !fingerprint.meta().containsKey(entry.getKey()));
        NodeMetadataValidator.check(changes, values);
        DynamicMeta changed = new DynamicMeta(values);
        if (!store.saveSetting(DYNAMIC_META, changed)) {
            throw Refusal.unavailable("the node cannot write to its data directory; see the agent's log");
        }
        dynamic = changed;
        refresh();
        return metadata();
    }

    private void refresh() {
        Node before = current;
        current = assemble(withFeatures(fingerprint, features), driverHealth, dynamic, unavailableReasons.values());
        if (!current.equals(before)) {
            listeners.forEach(Runnable::run);
        }
    }

    private static Node withFeatures(Node machine, List<UnaryOperator<Node>> features) {
        Node node = machine;
        for (UnaryOperator<Node> feature : features) {
            node = feature.apply(node);
        }
        return node;
    }

    private static Node assemble(
            Node fingerprint,
            Map<String, Node.Driver> drivers,
            DynamicMeta dynamic,
            Collection<String> unavailableReasons) {
        Map<String, String> attributes = new TreeMap<>(fingerprint.attributes());
        unavailableReasons.stream().findFirst().ifPresent(reason -> attributes.put(Node.UNAVAILABLE, reason));
        drivers.forEach((name, driver) -> {
            if (driver.detected()) {
                attributes.put("driver." + name, "1");
                attributes.putAll(driver.attributes());
            }
        });
        Map<String, String> meta = new TreeMap<>(fingerprint.meta());
        dynamic.values().forEach((key, value) -> meta.compute(key, (_, _) -> value));
        return fingerprint
                .with()
                .attributes(attributes)
                .drivers(drivers)
                .meta(meta)
                .build();
    }
}
