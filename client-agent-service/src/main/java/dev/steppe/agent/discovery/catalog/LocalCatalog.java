package dev.steppe.agent.discovery.catalog;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/**
 * This agent's copy of the region's catalogue. {@link CatalogWatcher} fills it, once something has asked for that. Any
 * thread may read it, without a lock. Instances have their health but not their checks, and nodes have no meta.
 */
@Component
public final class LocalCatalog {
    private final Map<String, ServiceInstance> instances = new ConcurrentHashMap<>();
    private final Map<String, List<ServiceInstance>> byService = new ConcurrentHashMap<>();
    private final Map<String, CatalogNode> nodes = new ConcurrentHashMap<>();
    private final Set<String> outHere = ConcurrentHashMap.newKeySet();
    private final List<Consumer<Set<String>>> changeListeners = new CopyOnWriteArrayList<>();
    private final List<Runnable> restoreListeners = new CopyOnWriteArrayList<>();
    private volatile Map<String, CatalogNode> nodesByName = Map.of();
    private volatile Set<String> datacenters = Set.of();
    private volatile boolean loaded;

    /** False until there is a copy, from a scheduler or from this agent's last run. Absence means nothing until then. */
    public boolean isLoaded() {
        return loaded;
    }

    /** A service's instances in every namespace and of either provider, healthy or not. Names match in any case. */
    public List<ServiceInstance> instances(String service) {
        return byService.getOrDefault(folded(service), List.of());
    }

    /** Whether neither the instance's checks nor its node's take it out. */
    public boolean takesTraffic(ServiceInstance instance) {
        CatalogNode node = nodes.get(instance.nodeId());
        return instance.health().takesTraffic()
                && !outHere.contains(instance.id())
                && (node == null || node.health().takesTraffic());
    }

    public Optional<CatalogNode> nodeNamed(String name) {
        return Optional.ofNullable(nodesByName.get(folded(name)));
    }

    public boolean hasDatacenter(String name) {
        return datacenters.contains(folded(name));
    }

    /** Takes one of this node's own instances out at once, before any scheduler knows, or leaves it to the catalogue again. */
    public void setOut(String instanceId, boolean out) {
        boolean changed = out ? outHere.add(instanceId) : outHere.remove(instanceId);
        ServiceInstance instance = instances.get(instanceId);
        if (changed && instance != null) {
            notifyChanged(Set.of(folded(instance.serviceName())));
        }
    }

    /** The listener gets the names, in lower case, of the services that have changed. It must be quick, and take no lock. */
    public void onChange(Consumer<Set<String>> listener) {
        changeListeners.add(listener);
    }

    /** The listener runs when the cluster was restored or has lost its state, and may lack what this node registered. */
    public void onRestore(Runnable listener) {
        restoreListeners.add(listener);
    }

    Map<String, ServiceInstance> instancesById() {
        return Collections.unmodifiableMap(instances);
    }

    Map<String, CatalogNode> nodesById() {
        return Collections.unmodifiableMap(nodes);
    }

    void restored() {
        restoreListeners.forEach(Runnable::run);
    }

    /** One thread calls this. Each service's list is replaced whole, so no reader sees it half changed. */
    void apply(
            Collection<CatalogNode> putNodes,
            Collection<ServiceInstance> put,
            Collection<String> removedNodes,
            Collection<String> removed) {
        putNodes.forEach(node -> nodes.put(node.id(), node));
        removedNodes.forEach(nodes::remove);
        if (!putNodes.isEmpty() || !removedNodes.isEmpty()) {
            nodesByName = nodes.values().stream()
                    .collect(Collectors.toMap(
                            node -> folded(node.name()), node -> node, BinaryOperator.maxBy(CatalogNode.PREFERENCE)));
            datacenters = nodes.values().stream()
                    .map(node -> folded(node.datacenter()))
                    .collect(Collectors.toSet());
        }
        Map<String, Map<String, ServiceInstance>> edited = new HashMap<>();
        for (String id : removed) {
            Optional.ofNullable(instances.remove(id))
                    .ifPresent(old -> editing(edited, old).remove(id));
        }
        for (ServiceInstance given : put) {
            ServiceInstance instance = sharingText(given);
            Optional.ofNullable(instances.put(instance.id(), instance))
                    .ifPresent(old -> editing(edited, old).remove(old.id()));
            editing(edited, instance).put(instance.id(), instance);
        }
        edited.forEach(
                (name, all) -> byService.compute(name, (_, _) -> all.isEmpty() ? null : List.copyOf(all.values())));
        outHere.removeIf(id -> !instances.containsKey(id));
        loaded = true;
        notifyChanged(edited.keySet());
    }

    private Map<String, ServiceInstance> editing(
            Map<String, Map<String, ServiceInstance>> edited, ServiceInstance instance) {
        return edited.computeIfAbsent(
                folded(instance.serviceName()),
                name -> instances(name).stream().collect(Collectors.toMap(ServiceInstance::id, it -> it)));
    }

    private void notifyChanged(Set<String> services) {
        changeListeners.forEach(listener -> listener.accept(services));
    }

    /** Most of an instance's text is the same as its siblings' or its neighbours'. */
    private static ServiceInstance sharingText(ServiceInstance instance) {
        return instance.with()
                .serviceName(instance.serviceName().intern())
                .namespace(instance.namespace().intern())
                .jobId(instance.jobId().intern())
                .taskName(instance.taskName().intern())
                .nodeId(instance.nodeId().intern())
                .nodeName(instance.nodeName().intern())
                .datacenter(instance.datacenter().intern())
                .address(instance.address().intern())
                .tags(instance.tags().stream().map(String::intern).toList())
                .meta(Map.copyOf(instance.meta()))
                .checks(List.of())
                .build();
    }

    private static String folded(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
