package dev.steppe.scheduler.discovery.catalog.consul;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.api.filter.FilterVariants;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The catalogue in Consul's shapes, with only what the caller may see of it. */
record ConsulCatalogViews(ClusterState state, CallerPermissions rights) {
    private static final CheckStatus ALIVE = new CheckStatus(
            "serfHealth", "Serf Health Status", "", ServiceHealth.PASSING, "", "Agent alive and reachable");
    private static final CheckStatus SILENT =
            ALIVE.withStatus(ServiceHealth.CRITICAL).withOutput("Agent not live or unreachable");

    record NodeView(
            String id,
            String node,
            String address,
            String datacenter,
            Map<String, String> taggedAddresses,
            Map<String, String> meta,
            long createIndex,
            long modifyIndex) {}

    record Weights(int passing, int warning) {}

    record ServiceView(
            String kind,
            String id,
            String service,
            List<String> tags,
            String address,
            Map<String, String> meta,
            int port,
            Weights weights,
            boolean enableTagOverride,
            Map<String, String> proxy,
            Map<String, String> connect,
            long createIndex,
            long modifyIndex) {}

    record CheckView(
            String node,
            String checkId,
            String name,
            String status,
            String notes,
            String output,
            String serviceId,
            String serviceName,
            List<String> serviceTags,
            String type,
            Map<String, String> definition,
            long createIndex,
            long modifyIndex) {}

    record FlatView(
            String id,
            String node,
            String address,
            String datacenter,
            Map<String, String> taggedAddresses,
            Map<String, String> nodeMeta,
            String serviceKind,
            String serviceId,
            String serviceName,
            List<String> serviceTags,
            String serviceAddress,
            Weights serviceWeights,
            Map<String, String> serviceMeta,
            int servicePort,
            boolean serviceEnableTagOverride,
            Map<String, String> serviceProxy,
            Map<String, String> serviceConnect,
            long createIndex,
            long modifyIndex) {}

    /** A filter on {@code Checks.Status} and the like holds if it does for any one check. */
    record HealthView(NodeView node, ServiceView service, List<CheckView> checks) implements FilterVariants {
        record WithOneCheck(
                NodeView node,
                ServiceView service,
                @Nullable CheckView checks) {}

        @Override
        public Stream<?> variants() {
            return checks.isEmpty()
                    ? Stream.of(new WithOneCheck(node, service, null))
                    : checks.stream().map(check -> new WithOneCheck(node, service, check));
        }
    }

    boolean shows(ServiceInstance instance) {
        return instance.isInConsul() && rights.mayReadService(instance.namespace(), instance.serviceName());
    }

    boolean showsNodes() {
        return rights.has(AclCapability.READ_NODES);
    }

    CatalogNode nodeOf(ServiceInstance instance) {
        return state.catalogNodes()
                .find(instance.nodeId())
                .orElseGet(() -> new CatalogNode(
                        instance.nodeId(),
                        instance.nodeName(),
                        instance.datacenter(),
                        instance.address(),
                        Map.of(),
                        Map.of(),
                        true,
                        false,
                        List.of(),
                        0,
                        0));
    }

    NodeView node(CatalogNode node) {
        return new NodeView(
                node.id(),
                node.name(),
                node.address(),
                node.datacenter(),
                node.shownAddresses(),
                showsNodes() ? node.meta() : Map.of(),
                node.createIndex(),
                node.modifyIndex());
    }

    static ServiceView service(ServiceInstance instance) {
        ServiceInstance.External external = instance.external();
        return new ServiceView(
                "",
                instance.consulId(),
                instance.serviceName(),
                instance.tags(),
                external != null && external.usesNodeAddress() ? "" : instance.address(),
                instance.meta(),
                instance.port(),
                external == null ? new Weights(1, 1) : new Weights(external.passingWeight(), external.warningWeight()),
                false,
                Map.of(),
                Map.of(),
                instance.createIndex(),
                instance.modifyIndex());
    }

    FlatView flat(ServiceInstance instance) {
        NodeView node = node(nodeOf(instance));
        ServiceView service = service(instance);
        return new FlatView(
                node.id(),
                node.node(),
                node.address(),
                node.datacenter(),
                node.taggedAddresses(),
                node.meta(),
                service.kind(),
                service.id(),
                service.service(),
                service.tags(),
                service.address(),
                service.weights(),
                service.meta(),
                service.port(),
                service.enableTagOverride(),
                service.proxy(),
                service.connect(),
                service.createIndex(),
                service.modifyIndex());
    }

    HealthView health(ServiceInstance instance) {
        CatalogNode node = nodeOf(instance);
        return new HealthView(
                node(node),
                service(instance),
                Stream.concat(checks(node), checks(instance)).toList());
    }

    /** A node's checks decide its services' health, so they are shown with them, but their text only to who may read nodes. */
    Stream<CheckView> checks(CatalogNode node) {
        Stream<CheckStatus> own = node.checks().stream()
                .map(check -> showsNodes() ? check : check.withNotes("").withOutput(""));
        return Stream.concat(node.external() ? Stream.empty() : Stream.of(node.down() ? SILENT : ALIVE), own)
                .map(check -> new CheckView(
                        node.name(),
                        check.id(),
                        check.name(),
                        status(check.status()),
                        check.notes(),
                        check.output(),
                        "",
                        "",
                        List.of(),
                        check.type(),
                        Map.of(),
                        node.createIndex(),
                        node.modifyIndex()));
    }

    static Stream<CheckView> checks(ServiceInstance instance) {
        // An agent of the first release reports health without naming its checks.
        List<CheckStatus> checks = instance.provider() == null
                ? List.of(
                        new CheckStatus("service:" + instance.id(), "Checks of the job", "", instance.health(), "", ""))
                : instance.checks();
        return checks.stream()
                .map(check -> new CheckView(
                        instance.nodeName(),
                        check.id(),
                        check.name(),
                        status(check.status()),
                        check.notes(),
                        check.output(),
                        instance.consulId(),
                        instance.serviceName(),
                        instance.tags(),
                        check.type(),
                        Map.of(),
                        instance.createIndex(),
                        instance.modifyIndex()));
    }

    /** The checks of one node and of the services on it. */
    Stream<CheckView> allChecks(CatalogNode node) {
        return Stream.concat(
                showsNodes() ? checks(node) : Stream.empty(), on(node).flatMap(ConsulCatalogViews::checks));
    }

    Stream<ServiceInstance> on(CatalogNode node) {
        return state.catalog().onNode(node.id()).stream().filter(this::shows);
    }

    /** To Consul, what has not been checked yet is critical. */
    static String status(ServiceHealth health) {
        return Json.name(health == ServiceHealth.PENDING ? ServiceHealth.CRITICAL : health);
    }
}
