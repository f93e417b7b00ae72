package dev.steppe.scheduler.discovery.catalog.consul;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.discovery.catalog.consul.ConsulCatalogViews.CheckView;
import dev.steppe.scheduler.discovery.catalog.consul.ConsulCatalogViews.ServiceView;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Consul's routes that read one agent's services and checks, and the check of rights for those that change them. */
@RestController
@RequestMapping(ConsulRequest.ROUTES + "/agent")
final class ConsulAgentServiceController {
    /** Stands for 503 on the way to the agent, whose client would take that for a scheduler that is down. */
    private static final int CRITICAL = 424;

    private final AclMode acl;

    record ServiceWithHealth(String aggregatedStatus, ServiceView service, List<CheckView> checks) {}

    ConsulAgentServiceController(AclMode acl) {
        this.acl = acl;
    }

    /** The agent makes the change itself. It sends what that would write, and learns whether ACLs are off. */
    @PutMapping(
            path = {"/service/**", "/check/**", "/maintenance"},
            params = "authorize")
    boolean authorize(ConsulRequest call) {
        ExternalService.WriteRequest writes = JsonInput.read(call.body(), ExternalService.WriteRequest.class);
        writes.services().forEach(name -> call.rights().require(AclCapability.WRITE_SERVICE, name));
        if (writes.node()) {
            RegisterExternalNodeCommand.requireNodeWrite(call.rights());
        } else if (!call.rights().hasAnywhere(AclCapability.WRITE_SERVICE)
                && !call.rights().has(AclCapability.WRITE_NODES)) {
            throw CallerPermissions.denied("a right to write some service");
        }
        return !acl.on();
    }

    @GetMapping("/services")
    Map<String, ServiceView> services(ConsulRequest call) {
        ConsulCatalogQuery query = query(call);
        return ConsulCatalogController.byId(
                query.filtered(own(call, query).map(ConsulCatalogViews::service)), ServiceView::id);
    }

    @GetMapping("/service/{serviceId}")
    ServiceView service(@PathVariable String serviceId, ConsulRequest call) {
        return own(call, query(call))
                .map(ConsulCatalogViews::service)
                .filter(service -> service.id().equals(serviceId))
                .findFirst()
                .orElseThrow(() -> Refusal.notFound("service", serviceId));
    }

    @GetMapping("/checks")
    Map<String, CheckView> checks(ConsulRequest call) {
        ConsulCatalogQuery query = query(call);
        Stream<CheckView> all =
                query.state().catalogNodes().find(call.node().id()).stream().flatMap(query.views()::allChecks);
        return ConsulCatalogController.byId(
                query.filtered(all.filter(check -> !check.checkId().equals("serfHealth"))), CheckView::checkId);
    }

    /** The status of the reply is the service's, so that a load balancer can use this as its check. */
    @GetMapping("/health/service/{by:name|id}/{key}")
    ResponseEntity<Object> health(@PathVariable String by, @PathVariable String key, ConsulRequest call) {
        ConsulCatalogQuery query = query(call);
        List<ServiceInstance> found = own(call, query)
                .filter(it -> by.equals("id")
                        ? it.consulId().equals(key)
                        : it.serviceName().equalsIgnoreCase(key))
                .map(query.state().catalogNodes()::withNodeHealth)
                .toList();
        ServiceHealth worst = found.stream()
                .map(ServiceInstance::health)
                .reduce(ServiceHealth::orWorse)
                .orElseThrow(() -> Refusal.notFound("service", key));
        ResponseEntity.BodyBuilder reply =
                ResponseEntity.status(worst == ServiceHealth.PASSING ? 200 : worst.takesTraffic() ? 429 : CRITICAL);
        if (call.api().text("format").equals("text")) {
            return reply.contentType(MediaType.TEXT_PLAIN)
                    .body(ConsulCatalogViews.status(worst).getBytes(StandardCharsets.UTF_8));
        }
        List<ServiceWithHealth> views = found.stream()
                .map(it -> new ServiceWithHealth(
                        ConsulCatalogViews.status(it.health()),
                        ConsulCatalogViews.service(it),
                        query.views().health(it).checks()))
                .toList();
        return reply.body(by.equals("id") ? views.getFirst() : views);
    }

    private static ConsulCatalogQuery query(ConsulRequest call) {
        return new ConsulCatalogQuery(
                call,
                ServiceCatalogTable.scopeOfNode(call.node().id()),
                BlockingQueryWatchScope.of(CatalogNodeTable.TABLE));
    }

    private static Stream<ServiceInstance> own(ConsulRequest call, ConsulCatalogQuery query) {
        return query.select(query.state().catalog().onNode(call.node().id()));
    }
}
