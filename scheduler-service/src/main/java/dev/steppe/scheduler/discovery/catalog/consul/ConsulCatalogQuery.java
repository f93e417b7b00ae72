package dev.steppe.scheduler.discovery.catalog.consul;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.ListFilterExpressions;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One read of Consul's catalogue: the state that it has waited for, and the parameters that narrow it. */
final class ConsulCatalogQuery {
    private final ConsulRequest call;
    private final ConsulCatalogViews views;
    private final Predicate<Object> filter;
    private final String datacenter;
    private final List<String> tags;
    private final List<String[]> nodeMeta;

    ConsulCatalogQuery(ConsulRequest call, BlockingQueryWatchScope... scopes) {
        this.call = call;
        this.filter = ListFilterExpressions.matcher(call.api().text("filter"));
        this.datacenter = call.api().text("dc");
        if (!datacenter.isEmpty()
                && call.api().state().catalogNodes().external().stream()
                        .noneMatch(node -> node.datacenter().equals(datacenter))) {
            call.datacenter(); // refuses an unknown one
        }
        this.tags = call.all("tag").stream().filter(tag -> !tag.isEmpty()).toList();
        this.nodeMeta =
                call.all("node-meta").stream().map(pair -> pair.split(":", 2)).toList();
        this.views = new ConsulCatalogViews(call.api().await(scopes), call.rights());
    }

    /** For a read that any change of a node or an instance may affect. */
    static ConsulCatalogQuery ofEverything(ConsulRequest call) {
        return new ConsulCatalogQuery(
                call,
                BlockingQueryWatchScope.of(ServiceCatalogTable.TABLE),
                BlockingQueryWatchScope.of(CatalogNodeTable.TABLE),
                BlockingQueryWatchScope.of(NodeTable.TABLE));
    }

    ConsulCatalogViews views() {
        return views;
    }

    ClusterState state() {
        return views.state();
    }

    /** A service's instances by node, with that of {@code ?near=} first. */
    Stream<ServiceInstance> instancesOf(String service) {
        return select(state().catalog().inConsul(service)).sorted(order(ServiceInstance::nodeName));
    }

    Stream<ServiceInstance> select(Collection<ServiceInstance> instances) {
        return call.api()
                .scan(instances)
                .filter(views::shows)
                .filter(instance -> tags.stream().allMatch(instance::hasTag))
                .filter(instance -> (datacenter.isEmpty() && nodeMeta.isEmpty()) || selects(views.nodeOf(instance)));
    }

    /** The nodes that the parameters select, whether or not the caller may read them. */
    Stream<CatalogNode> nodes() {
        return state().catalogNodes()
                .all()
                .filter(call.api().throttled(this::selects))
                .sorted(order(CatalogNode::name));
    }

    Optional<CatalogNode> node(String nameOrId) {
        CatalogNodeTable nodes = state().catalogNodes();
        return nodes.named(nameOrId).or(() -> nodes.find(nameOrId)).filter(this::selects);
    }

    /** Applies {@code ?filter=}, and does so before the reply begins, since a filter may be refused at any row. */
    <T> List<T> filtered(Stream<T> rows) {
        return rows.filter(this::passes).toList();
    }

    boolean passes(Object row) {
        return filter.test(row);
    }

    private boolean selects(CatalogNode node) {
        return (datacenter.isEmpty() || datacenter.equals(node.datacenter()))
                && nodeMeta.stream()
                        .allMatch(pair -> views.showsNodes()
                                && (pair.length == 2 ? pair[1] : "")
                                        .equals(node.meta().get(pair[0])));
    }

    private <T> Comparator<T> order(Function<T, String> nodeName) {
        String near = call.api().text("near").equals("_agent")
                ? call.node().name()
                : call.api().text("near");
        return Comparator.comparing((T row) -> !nodeName.apply(row).equals(near))
                .thenComparing(nodeName);
    }
}
