package dev.steppe.scheduler.discovery.catalog.consul;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.protocol.ConsulJson;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.discovery.catalog.consul.ConsulCatalogViews.CheckView;
import dev.steppe.scheduler.discovery.catalog.consul.ConsulCatalogViews.FlatView;
import dev.steppe.scheduler.discovery.catalog.consul.ConsulCatalogViews.HealthView;
import dev.steppe.scheduler.discovery.catalog.consul.ConsulCatalogViews.NodeView;
import dev.steppe.scheduler.discovery.catalog.consul.ConsulCatalogViews.ServiceView;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Consul's routes that read the catalogue and its health. Without {@code ?dc=} they cover the whole region. */
@RestController
@RequestMapping(ConsulRequest.ROUTES)
final class ConsulCatalogController {
    private final StateCommandSubmitter commands;

    record NodeServices<T>(NodeView node, T services) {}

    ConsulCatalogController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @PutMapping("/catalog/register")
    boolean register(ConsulRequest call) {
        call.api().setWriteIndex(commands.run(RegisterExternalNodeCommand.read(call)));
        return true;
    }

    @PutMapping("/catalog/deregister")
    boolean deregister(ConsulRequest call) {
        ConsulJson body = ConsulJson.of(call.body());
        DeregisterExternalNodeCommand command = new DeregisterExternalNodeCommand(
                body.text("Node"), body.text("ServiceID"), body.text("CheckID"), call.rights());
        body.skip("Address", "Datacenter", "WriteRequest");
        body.requireAllRead();
        ExternalService.requireName("Node", command.nodeName());
        call.api().setWriteIndex(commands.run(command));
        return true;
    }

    /** The agent's own comes first. */
    @GetMapping("/catalog/datacenters")
    List<String> datacenters(ConsulRequest call) {
        if (Stream.of(AclCapability.READ_NODES, AclCapability.READ_JOB, AclCapability.READ_SERVICE)
                .noneMatch(call.rights()::hasAnywhere)) {
            throw CallerPermissions.denied("node:read, or a right to read some service");
        }
        Stream<String> all = call.api()
                .state()
                .catalogNodes()
                .all()
                .map(CatalogNode::datacenter)
                .distinct()
                .sorted();
        return Stream.concat(Stream.of(call.node().datacenter()), all)
                .distinct()
                .toList();
    }

    @GetMapping("/catalog/nodes")
    List<NodeView> nodes(ConsulRequest call) {
        ConsulCatalogQuery query = new ConsulCatalogQuery(
                call, BlockingQueryWatchScope.of(CatalogNodeTable.TABLE), BlockingQueryWatchScope.of(NodeTable.TABLE));
        return query.views().showsNodes() ? query.filtered(query.nodes().map(query.views()::node)) : List.of();
    }

    @GetMapping("/catalog/services")
    Map<String, Set<String>> services(ConsulRequest call) {
        ConsulCatalogQuery query = new ConsulCatalogQuery(call, BlockingQueryWatchScope.of(ServiceCatalogTable.TABLE));
        boolean filters = !call.api().text("filter").isEmpty();
        Map<String, Set<String>> tags = new TreeMap<>();
        query.select(query.state().catalog().rows().all())
                .filter(instance -> !filters || query.passes(query.views().flat(instance)))
                .forEach(instance -> tags.computeIfAbsent(instance.serviceName(), _ -> new TreeSet<>())
                        .addAll(instance.tags()));
        return tags;
    }

    @GetMapping("/catalog/service/{name}")
    List<FlatView> service(@PathVariable String name, ConsulRequest call) {
        ConsulCatalogQuery query = new ConsulCatalogQuery(call, ServiceCatalogTable.scopeInConsul(name));
        return query.filtered(query.instancesOf(name).map(query.views()::flat));
    }

    @GetMapping("/catalog/node/{name}")
    @Nullable
    NodeServices<Map<String, ServiceView>> node(@PathVariable String name, ConsulRequest call) {
        NodeServices<List<ServiceView>> found = nodeServices(name, call);
        return found == null ? null : new NodeServices<>(found.node(), byId(found.services(), ServiceView::id));
    }

    @GetMapping("/catalog/node-services/{name}")
    @Nullable
    NodeServices<List<ServiceView>> nodeServices(@PathVariable String name, ConsulRequest call) {
        ConsulCatalogQuery query = ConsulCatalogQuery.ofEverything(call);
        ConsulCatalogViews views = query.views();
        return query.node(name)
                .filter(_ -> views.showsNodes())
                .map(node -> new NodeServices<>(
                        views.node(node), query.filtered(views.on(node).map(ConsulCatalogViews::service))))
                .orElse(null);
    }

    @GetMapping("/health/service/{name}")
    List<HealthView> health(@PathVariable String name, ConsulRequest call) {
        boolean passing = call.api().flag("passing");
        ConsulCatalogQuery query = new ConsulCatalogQuery(call, ServiceCatalogTable.scopeInConsul(name));
        return query.filtered(query.instancesOf(name)
                .map(query.views()::health)
                .filter(entry -> !passing
                        || entry.checks().stream()
                                .allMatch(check -> check.status().equals("passing"))));
    }

    @GetMapping("/health/checks/{name}")
    List<CheckView> checksOfService(@PathVariable String name, ConsulRequest call) {
        ConsulCatalogQuery query = new ConsulCatalogQuery(call, ServiceCatalogTable.scopeInConsul(name));
        return query.filtered(query.instancesOf(name).flatMap(ConsulCatalogViews::checks));
    }

    @GetMapping("/health/node/{name}")
    List<CheckView> checksOfNode(@PathVariable String name, ConsulRequest call) {
        ConsulCatalogQuery query = ConsulCatalogQuery.ofEverything(call);
        return query.filtered(query.node(name).stream().flatMap(query.views()::allChecks));
    }

    @GetMapping("/health/state/{status}")
    List<CheckView> checksInState(@PathVariable String status, ConsulRequest call) {
        if (!Set.of("any", "passing", "warning", "critical").contains(status)) {
            throw Refusal.invalid("a state is any, passing, warning or critical, and never " + Problems.quote(status));
        }
        ConsulCatalogQuery query = ConsulCatalogQuery.ofEverything(call);
        return query.filtered(query.nodes()
                .flatMap(query.views()::allChecks)
                .filter(call.api()
                        .throttled(
                                check -> status.equals("any") || check.status().equals(status))));
    }

    static <T> Map<String, T> byId(List<T> rows, Function<T, String> id) {
        return rows.stream().collect(Collectors.toMap(id, row -> row, (first, _) -> first, TreeMap::new));
    }
}
