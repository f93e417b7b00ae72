package dev.steppe.scheduler.discovery.catalog;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.catalog.ServiceSummary;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.model.protocol.Reports;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The routes that read the service catalogue, and those through which agents register services and copy it. */
@RestController
final class ServiceCatalogController {
    private final StateCommandSubmitter commands;
    private final CatalogFeed feed;

    @JsonTypeName("CatalogControllerNamespaceServices")
    record ServiceHealthCounts(String namespace, String serviceName, List<String> tags, Map<String, Long> health) {}

    record NamespaceServices(String namespace, List<ServiceSummary> services) {}

    ServiceCatalogController(StateCommandSubmitter commands, CatalogFeed feed) {
        this.feed = feed;
        this.commands = commands;
    }

    @GetMapping("/v1/services")
    Stream<NamespaceServices> list(ApiRequest query) {
        ServiceCatalogTable catalog = query.await(
                        scopeFor(query, ServiceCatalogTable.scopeOfNamespace(query.namespace())))
                .catalog();
        return catalog.namespaces().stream()
                .filter(query::selectsNamespace)
                .map(namespace -> new NamespaceServices(namespace, catalog.services(namespace)));
    }

    /** Each service with the number of its instances in each state of health. */
    @GetMapping("/v1/steppe/services")
    Stream<ServiceHealthCounts> health(ApiRequest query) {
        ServiceCatalogTable catalog = query.state().catalog();
        return catalog.namespaces().stream()
                .filter(query::selectsNamespace)
                .flatMap(namespace -> query.scan(catalog.services(namespace))
                        .filter(it -> query.rights().mayReadService(namespace, it.serviceName()))
                        .map(it -> new ServiceHealthCounts(
                                namespace,
                                it.serviceName(),
                                it.tags(),
                                catalog.instances(namespace, it.serviceName()).stream()
                                        .collect(Collectors.groupingBy(
                                                instance -> Json.name(instance.health()), Collectors.counting())))));
    }

    @GetMapping("/v1/service/{name}")
    Stream<ServiceInstance> instances(@PathVariable String name, ApiRequest query) {
        String choose = query.text("choose");
        if (!choose.isEmpty() && !choose.matches("(?s)\\d{1,9}\\|.+")) {
            throw Refusal.invalid(
                    "the parameter choose must be in form '<number>|<key>', but is " + Problems.quote(choose));
        }
        boolean all = query.flag("all");
        ClusterState state = query.await(scopeFor(query, ServiceCatalogTable.scopeOf(query.namespace(), name)));
        ServiceCatalogTable catalog = state.catalog();
        Stream<ServiceInstance> page = query.page(
                ResumableOrderedRows.sorted(
                        catalog.namespaces().stream()
                                .filter(query::selectsNamespace)
                                .flatMap(namespace -> query.scan(catalog.instances(namespace, name)))
                                .map(state.catalogNodes()::withNodeHealth)
                                .filter(instance -> all || instance.isOffered()),
                        instance -> instance.namespace() + "." + instance.id()),
                instance -> instance);
        String[] choice = choose.split("\\|", 2);
        return choose.isEmpty()
                ? page
                : ServiceInstance.choose(page.toList(), Integer.parseInt(choice[0]), choice[1]).stream();
    }

    @GetMapping("/v1/allocation/{id}/services")
    Collection<ServiceInstance> ofAllocation(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.await(ServiceCatalogTable.scopeOfAllocation(id));
        return state.catalog().ofAllocation(state.allocations().require(id).id());
    }

    @GetMapping("/v1/job/{id}/services")
    Stream<ServiceInstance> ofJob(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.await(ServiceCatalogTable.scopeOfNamespace(query.namespace()));
        if (state.jobs().stored(query.job(id)).isEmpty()) {
            throw Refusal.notFound("job", id);
        }
        return query.scan(state.allocations().ofJob(query.job(id)))
                .flatMap(allocation -> state.catalog().ofAllocation(allocation.id()).stream());
    }

    @DeleteMapping("/v1/service/{name}/{id}")
    void delete(@PathVariable String name, @PathVariable String id, ApiRequest query) {
        String namespace = query.namespace();
        query.setWriteIndex(commands.run(tx -> {
            tx.delete(tx.catalog()
                    .find(id)
                    .filter(instance -> instance.namespace().equals(namespace)
                            && instance.serviceName().equals(name))
                    .orElseThrow(() -> Refusal.notFound("service registration", id)));
            return tx.index();
        }));
    }

    @PostMapping("/internal/v1/node/{id}/services")
    Reports.Reply advertise(@PathVariable String id, @RequestBody Advertisements advertisements) {
        return new Reports.Reply(commands.run(new SyncNodeServicesCommand(id, advertisements)));
    }

    @PostMapping("/internal/v1/node/{id}/external-services")
    Reports.Reply syncExternal(@PathVariable String id, @RequestBody ExternalService.OfAgent registered) {
        return new Reports.Reply(commands.run(new SyncExternalServicesCommand(id, registered)));
    }

    @GetMapping("/internal/v1/node/{id}/catalog")
    byte[] changes(ApiRequest query) throws InterruptedException {
        return feed.after(query.text("incarnation"), query.number("index"), query.waitTimeout());
    }

    private static BlockingQueryWatchScope scopeFor(ApiRequest query, BlockingQueryWatchScope inOneNamespace) {
        return query.namespace().equals(ApiRequest.ALL_NAMESPACES)
                ? BlockingQueryWatchScope.of(ServiceCatalogTable.TABLE)
                : inOneNamespace;
    }
}
