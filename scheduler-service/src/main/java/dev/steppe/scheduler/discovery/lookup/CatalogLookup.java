package dev.steppe.scheduler.discovery.lookup;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.Lookup.Answer;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Answers one task's template queries for services and nodes. {@code rights} are those of the policies bound to it. */
record CatalogLookup(ClusterState state, Allocation allocation, CallerPermissions rights) {

    static Stream<BlockingQueryWatchScope> scopesOf(Lookup.Query query, String namespace) {
        return switch (query.kind()) {
            case SERVICE ->
                Stream.concat(
                        Stream.of(ServiceCatalogTable.scopeOf(namespace, query.name())),
                        query.consul() ? Stream.of(ServiceCatalogTable.scopeInConsul(query.name())) : Stream.empty());
            case SERVICE_LIST ->
                Stream.of(
                        query.consul()
                                ? BlockingQueryWatchScope.of(ServiceCatalogTable.TABLE)
                                : ServiceCatalogTable.scopeOfNamespace(namespace));
            case NODE ->
                Stream.of(ServiceCatalogTable.TABLE, CatalogNodeTable.TABLE, NodeTable.TABLE)
                        .map(BlockingQueryWatchScope::of);
            default -> Stream.of(CatalogNodeTable.TABLE, NodeTable.TABLE).map(BlockingQueryWatchScope::of);
        };
    }

    Answer answer(Lookup.Query query) {
        return switch (query.kind()) {
            case SERVICE -> new Answer(List.of(), shown(instances(query)), List.of());
            case SERVICE_LIST ->
                new Answer(
                        List.of(),
                        List.of(),
                        query.consul()
                                ? ServiceCatalogTable.summarize(state.catalog().rows().all().stream()
                                        .filter(this::mayRead)
                                        .toList())
                                : state.catalog().services(namespace()));
            case NODE -> node(query.name());
            case NODE_LIST ->
                nodes(
                        List.of(),
                        otherNodes()
                                .all()
                                .filter(node -> query.name().isEmpty()
                                        || node.datacenter().equals(query.name())));
            default ->
                new Answer(
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        state.catalogNodes()
                                .all()
                                .map(CatalogNode::datacenter)
                                .distinct()
                                .sorted()
                                .toList());
        };
    }

    /**
     * A namespace's own service hides those of the same name in others. It does so even while it has no instance, or a restart
     * of one team's database would point its clients at another team's.
     */
    private Stream<ServiceInstance> instances(Lookup.Query query) {
        Collection<ServiceInstance> own = state.catalog().instances(namespace(), query.name());
        List<ServiceInstance> anywhere = query.consul() && own.isEmpty()
                ? state.catalog().inConsul(query.name()).stream()
                        .filter(this::mayRead)
                        .toList()
                : List.of();
        return anywhere.isEmpty() || isDeclaredHere(query.name()) ? own.stream() : anywhere.stream();
    }

    private boolean isDeclaredHere(String service) {
        return state.jobs()
                .withPrefix(namespace(), "")
                .map(state.jobs()::specOf)
                .flatMap(job -> job.taskGroups().stream())
                .flatMap(group -> Stream.concat(
                        group.services().stream(), group.tasks().stream().flatMap(task -> task.services().stream())))
                .anyMatch(declared -> declared.name().equals(service));
    }

    private Answer node(String name) {
        Optional<CatalogNode> node = state.catalogNodes()
                .find(allocation.nodeId())
                .filter(own -> name.isEmpty() || own.name().equalsIgnoreCase(name))
                .or(() -> otherNodes().named(name));
        Stream<ServiceInstance> instances = node.stream().flatMap(found -> state.catalog().onNode(found.id()).stream());
        return nodes(shown(instances.filter(this::mayRead)), node.stream());
    }

    private CatalogNodeTable otherNodes() {
        if (!rights.has(AclCapability.READ_NODES)) {
            throw CallerPermissions.denied("a policy, bound to the job, that lets it read nodes");
        }
        return state.catalogNodes();
    }

    /** Leaves out what no template shows, so that a change of it renders nothing again. */
    private static Answer nodes(List<ServiceInstance> instances, Stream<CatalogNode> nodes) {
        List<CatalogNode> plain = nodes.sorted(Comparator.comparing(CatalogNode::name))
                .map(node ->
                        node.with().down(false).checks(List.of()).modifyIndex(0).build())
                .toList();
        return new Answer(List.of(), instances, List.of(), plain, List.of());
    }

    private List<ServiceInstance> shown(Stream<ServiceInstance> instances) {
        return instances
                .map(state.catalogNodes()::withNodeHealth)
                .map(instance -> instance.withChecks(List.of()))
                .toList();
    }

    private boolean mayRead(ServiceInstance instance) {
        return instance.namespace().equals(namespace())
                || (instance.isInConsul() && rights.mayReadService(instance.namespace(), instance.serviceName()));
    }

    private String namespace() {
        return allocation.job().namespace();
    }
}
