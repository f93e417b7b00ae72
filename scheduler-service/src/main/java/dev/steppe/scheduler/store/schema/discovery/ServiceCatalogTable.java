package dev.steppe.scheduler.store.schema.discovery;

import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.catalog.ServiceSummary;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

public record ServiceCatalogTable(TableRows<String, ServiceInstance> rows) {
    private static final SecondaryIndex<ServiceName, ServiceInstance, Integer> BY_NAME =
            SecondaryIndex.on(instance -> new ServiceName(instance.namespace(), instance.serviceName()));
    private static final SecondaryIndex<String, ServiceInstance, Integer> BY_NAMESPACE =
            SecondaryIndex.on(ServiceInstance::namespace);
    private static final SecondaryIndex<String, ServiceInstance, Integer> BY_ALLOCATION =
            SecondaryIndex.on(instance -> instance.external() == null ? instance.allocId() : null);
    private static final SecondaryIndex<String, ServiceInstance, Integer> BY_NODE =
            SecondaryIndex.on(ServiceInstance::nodeId);
    private static final SecondaryIndex<String, ServiceInstance, Integer> BY_CONSUL_NAME = SecondaryIndex.on(
            instance -> instance.isInConsul() ? instance.serviceName().toLowerCase(Locale.ROOT) : null);
    private static final SecondaryIndex<Boolean, ServiceInstance, Integer> EXTERNAL =
            SecondaryIndex.on(instance -> instance.external() == null ? null : true);

    public static final Table<String, ServiceInstance> TABLE = new Table<>(
            "service",
            String.class,
            ServiceInstance.class,
            ServiceInstance::id,
            ServiceInstance::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(BY_NAME, BY_NAMESPACE, BY_ALLOCATION, BY_NODE, BY_CONSUL_NAME, EXTERNAL));

    private record ServiceName(String namespace, String service) implements Comparable<ServiceName> {
        @Override
        public int compareTo(ServiceName other) {
            int byNamespace = namespace.compareTo(other.namespace);
            return byNamespace != 0 ? byNamespace : service.compareTo(other.service);
        }
    }

    public static BlockingQueryWatchScope scopeOf(String namespace, String service) {
        return BlockingQueryWatchScope.of(TABLE, BY_NAME, new ServiceName(namespace, service));
    }

    public static BlockingQueryWatchScope scopeOfNamespace(String namespace) {
        return BlockingQueryWatchScope.of(TABLE, BY_NAMESPACE, namespace);
    }

    public static BlockingQueryWatchScope scopeOfAllocation(String id) {
        return BlockingQueryWatchScope.of(TABLE, BY_ALLOCATION, id);
    }

    public static BlockingQueryWatchScope scopeOfNode(String id) {
        return BlockingQueryWatchScope.of(TABLE, BY_NODE, id);
    }

    public static BlockingQueryWatchScope scopeInConsul(String service) {
        return BlockingQueryWatchScope.of(TABLE, BY_CONSUL_NAME, service.toLowerCase(Locale.ROOT));
    }

    /** The instances that Consul's API has under this name: in any namespace, and in any letter case. */
    public Collection<ServiceInstance> inConsul(String service) {
        return rows.in(BY_CONSUL_NAME, service.toLowerCase(Locale.ROOT));
    }

    public Collection<ServiceInstance> onNode(String id) {
        return rows.in(BY_NODE, id);
    }

    public Collection<ServiceInstance> external() {
        return rows.in(EXTERNAL, true);
    }

    public Optional<ServiceInstance> find(String id) {
        return rows.find(id);
    }

    public Collection<ServiceInstance> instances(String namespace, String service) {
        return rows.in(BY_NAME, new ServiceName(namespace, service));
    }

    public Collection<ServiceInstance> ofAllocation(String id) {
        return rows.in(BY_ALLOCATION, id);
    }

    public Set<String> namespaces() {
        return rows.groupNames(BY_NAMESPACE);
    }

    public List<ServiceSummary> services(String namespace) {
        return summarize(rows.in(BY_NAMESPACE, namespace));
    }

    public static List<ServiceSummary> summarize(Collection<ServiceInstance> instances) {
        Map<String, Set<String>> tags = new TreeMap<>();
        for (ServiceInstance instance : instances) {
            tags.computeIfAbsent(instance.serviceName(), _ -> new TreeSet<>()).addAll(instance.tags());
        }
        return tags.entrySet().stream()
                .map(service -> new ServiceSummary(service.getKey(), List.copyOf(service.getValue())))
                .toList();
    }
}
