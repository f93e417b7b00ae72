package dev.steppe.scheduler.discovery.catalog.consul;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.protocol.ConsulJson;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.discovery.catalog.CatalogWrites;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts a machine that has no agent in the catalogue, and maybe a service and checks on it. Nobody runs these checks: they
 * have the status that they were last given.
 *
 * @param keepNode leaves a node that is already there as it is
 * @param checks by the ID of their service, which is empty for the node's own
 */
record RegisterExternalNodeCommand(
        CatalogNode node,
        boolean keepNode,
        @Nullable ExternalService service,
        Map<String, List<CheckStatus>> checks,
        CallerPermissions rights)
        implements Command<Long> {
    private static final int MAX_NODES = 10_000;

    static RegisterExternalNodeCommand read(ConsulRequest call) {
        return read(ConsulJson.of(call.body()), call.datacenter(), call.rights());
    }

    static RegisterExternalNodeCommand read(ConsulJson body, String datacenter, CallerPermissions rights) {
        String name = body.text("Node");
        ExternalService.requireName("Node", name);
        // The name is what identifies a node in these routes, so the ID follows from it.
        body.skip("ID", "WriteRequest");
        CatalogNode node = new CatalogNode(
                idOf(name),
                name,
                body.text("Datacenter", datacenter),
                body.text("Address"),
                body.pairs("TaggedAddresses"),
                body.pairs("NodeMeta"),
                true,
                false,
                List.of(),
                0,
                0);
        ExternalService.requireName("Datacenter", node.datacenter());
        ExternalService.requireSmall(List.of(), node.taggedAddresses());
        ExternalService.requireSmall(List.of(), node.meta());
        ConsulJson given = body.object("Service");
        given.skip("CreateIndex", "ModifyIndex", "ContentHash");
        ExternalService service = given.isEmpty() ? null : ExternalService.read(given, "Service");
        Map<String, List<CheckStatus>> checks = new TreeMap<>();
        for (ConsulJson check : body.objects("Check", "Checks")) {
            checks.computeIfAbsent(check.text("ServiceID"), _ -> new ArrayList<>())
                    .add(readCheck(check));
        }
        boolean keepNode = body.flag("SkipNodeUpdate");
        body.requireAllRead();
        return new RegisterExternalNodeCommand(node, keepNode, service, checks, rights);
    }

    static String idOf(String nodeName) {
        return UUID.nameUUIDFromBytes(nodeName.toLowerCase(Locale.ROOT).getBytes(StandardCharsets.UTF_8))
                .toString();
    }

    static void requireNodeWrite(CallerPermissions rights) {
        if (!rights.has(AclCapability.WRITE_NODES)) {
            throw CallerPermissions.denied("node:write");
        }
    }

    /** The node of this name, which must not be an agent's. */
    static Optional<CatalogNode> find(Transaction tx, String name) {
        Optional<CatalogNode> found = tx.catalogNodes().named(name);
        if (found.isPresent() && !found.get().external()) {
            throw Refusal.invalid("the node " + Problems.quote(name)
                    + " has an agent, which owns its services; use that agent's /v1/agent routes");
        }
        return found;
    }

    @Override
    public Long decide(Transaction tx) {
        if (service == null && checks.isEmpty()) {
            requireNodeWrite(rights);
        }
        if (service != null) {
            rights.require(AclCapability.WRITE_SERVICE, service.name());
        }
        CatalogNode stored = putNode(tx);
        Set<String> serviceIds = new TreeSet<>(checks.keySet());
        serviceIds.remove("");
        Optional.ofNullable(service).map(ExternalService::id).ifPresent(serviceIds::add);
        for (String id : serviceIds) {
            Optional<ServiceInstance> known = tx.catalog().find(ExternalService.instanceId(stored.id(), id));
            known.ifPresent(instance -> rights.require(AclCapability.WRITE_SERVICE, instance.serviceName()));
            ServiceInstance instance = service != null && service.id().equals(id)
                    ? service.on(stored)
                    : known.orElseThrow(() -> Refusal.invalid(
                            "a check names the service " + Problems.quote(id) + ", which its node does not have"));
            List<CheckStatus> all = merged(known.map(ServiceInstance::checks).orElse(List.of()), id);
            CatalogWrites.putIfChanged(tx, instance.withChecks(all).withHealth(CheckStatus.worstOf(all)));
        }
        return CatalogWrites.index(tx);
    }

    @Override
    public boolean sheddable() {
        return true;
    }

    /** Whoever may write a service may bring a new node with it. Changing a node affects the services of others. */
    private CatalogNode putNode(Transaction tx) {
        CatalogNode known = find(tx, node.name()).orElse(null);
        if (known == null && tx.catalogNodes().external().size() >= MAX_NODES) {
            throw Refusal.invalid("the catalogue can hold at most " + MAX_NODES + " nodes that have no agent");
        }
        CatalogNode wanted = known == null
                ? node
                : keepNode
                        ? known
                        : node.with()
                                .createIndex(known.createIndex())
                                .modifyIndex(known.modifyIndex())
                                .build();
        ExternalService.requireAddress(wanted.address());
        wanted = wanted.withChecks(merged(known == null ? List.of() : known.checks(), ""));
        if (checks.containsKey("") || (known != null && !wanted.equals(known))) {
            requireNodeWrite(rights);
        }
        return wanted.equals(known) ? wanted : tx.put(wanted);
    }

    private List<CheckStatus> merged(List<CheckStatus> known, String serviceId) {
        Map<String, CheckStatus> all = new TreeMap<>();
        Stream.concat(known.stream(), checks.getOrDefault(serviceId, List.of()).stream())
                .forEach(check -> all.put(check.id(), check));
        ExternalService.requireFew(all.values());
        return List.copyOf(all.values());
    }

    private static CheckStatus readCheck(ConsulJson check) {
        String name = check.text("Name");
        String id = check.text("CheckID", name);
        ExternalService.requireName("a check's CheckID or Name", id);
        ExternalService.requireName("a check's Name", name.isEmpty() ? id : name);
        if (!check.object("Definition").isEmpty()) {
            throw Refusal.invalid(
                    "nothing would run a check's Definition here; register the service with an agent, by /v1/agent/service/register");
        }
        check.skip("Node", "ServiceName", "ServiceTags", "Type", "CreateIndex", "ModifyIndex");
        return new CheckStatus(
                id,
                name,
                "",
                check.status("Status", ServiceHealth.CRITICAL),
                check.text("Notes"),
                check.text("Output"));
    }
}
