package dev.steppe.agent.node;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.agent.store.AgentDirectory;
import dev.steppe.agent.store.AgentStore;
import dev.steppe.kit.OwnAddress;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** This node as its agent sees it now: the fingerprint, with the drivers' health and the operators' metadata. */
@Component
public final class LocalNode {
    private static final String DYNAMIC_META = "dynamic-meta";

    private final AgentStore store;
    private final Drivers drivers;
    private final Node fingerprint;
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private Map<String, Node.Driver> driverHealth;
    private DynamicMeta dynamic;
    private volatile Node current;

    /** What operators have changed since the agent was configured. A null value hides a configured key. */
    record DynamicMeta(Map<String, @Nullable String> values) {}

    /** {@code meta} is {@code configured} with {@code dynamic} applied. */
    public record Metadata(
            Map<String, String> meta,
            Map<String, @Nullable String> dynamic,
            @JsonProperty("Static") Map<String, String> configured) {}

    LocalNode(NodeSettings settings, OwnAddress address, AgentDirectory directory, AgentStore store, Drivers drivers)
            throws IOException {
        this.store = store;
        this.drivers = drivers;
        this.fingerprint = Fingerprint.take(store.identity().id(), settings, address.host(), directory.root());
        this.driverHealth = drivers.fingerprint();
        this.dynamic = store.setting(DYNAMIC_META, DynamicMeta.class).orElse(new DynamicMeta(new TreeMap<>()));
        this.current = assemble(fingerprint, driverHealth, dynamic);
    }

    public Node current() {
        return current;
    }

    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    public void checkDrivers() {
        Map<String, Node.Driver> found = drivers.fingerprint();
        synchronized (this) {
            driverHealth = found;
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
                .removeIf(it -> it.getValue() == null && !fingerprint.meta().containsKey(it.getKey()));
        MetadataRules.check(changes, values);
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
        current = assemble(fingerprint, driverHealth, dynamic);
        if (!current.equals(before)) {
            listeners.forEach(Runnable::run);
        }
    }

    private static Node assemble(Node fingerprint, Map<String, Node.Driver> drivers, DynamicMeta dynamic) {
        Map<String, String> attributes = new TreeMap<>(fingerprint.attributes());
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
