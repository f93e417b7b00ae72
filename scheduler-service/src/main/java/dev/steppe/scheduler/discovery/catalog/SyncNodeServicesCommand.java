package dev.steppe.scheduler.discovery.catalog;

import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Makes the catalogue hold exactly the services that a node's groups and tasks advertise. Repeating it writes nothing.
 */
record SyncNodeServicesCommand(String nodeId, Advertisements advertisements) implements Command<Long> {
    @Override
    public Long decide(Transaction tx) {
        Node node = tx.nodes().require(nodeId);
        for (Advertisements.Offer offer : advertisements.offers()) {
            tx.allocations()
                    .find(offer.allocationId())
                    .filter(allocation -> allocation.nodeId().equals(nodeId)
                            && !allocation.status().ended())
                    .ifPresent(allocation -> replace(tx, node, allocation, offer));
        }
        return CatalogWrites.index(tx);
    }

    private static void replace(Transaction tx, Node node, Allocation allocation, Advertisements.Offer offer) {
        Map<String, ServiceInstance> offered = new LinkedHashMap<>();
        for (Advertisements.Entry entry : offer.entries()) {
            ServiceInstance instance = instance(tx, node, allocation, offer.task(), entry);
            offered.putIfAbsent(instance.id(), instance);
        }
        tx.catalog().ofAllocation(allocation.id()).stream()
                .filter(known -> known.taskName().equals(offer.task()) && !offered.containsKey(known.id()))
                .forEach(tx::delete);
        offered.values().forEach(instance -> CatalogWrites.putIfChanged(tx, instance));
    }

    private static ServiceInstance instance(
            Transaction tx, Node node, Allocation allocation, String task, Advertisements.Entry entry) {
        String id = entry.instanceId(allocation.id(), allocation.group(), task);
        Optional<ServiceInstance> known = tx.catalog().find(id);
        // A restarted agent reports PENDING until its first check, which must not turn a healthy instance unhealthy.
        ServiceHealth health = entry.health() == ServiceHealth.PENDING
                ? known.map(ServiceInstance::health).orElse(ServiceHealth.PENDING)
                : entry.health();
        List<CheckStatus> checks = entry.checks().stream()
                .map(check -> check.status() == ServiceHealth.PENDING && known.isPresent()
                        ? lastKnown(check, known.get())
                        : check)
                .toList();
        boolean detailed = tx.featureVersion() >= 2;
        return new ServiceInstance(
                id,
                entry.name(),
                allocation.job().namespace(),
                allocation.job().id(),
                allocation.id(),
                task,
                node.id(),
                node.name(),
                node.datacenter(),
                entry.address(),
                entry.port(),
                entry.tags(),
                entry.meta(),
                detailed && !checks.isEmpty() ? CheckStatus.worstOf(checks) : health,
                0,
                0,
                detailed ? entry.provider() : null,
                detailed ? checks : List.of(),
                null);
    }

    private static CheckStatus lastKnown(CheckStatus pending, ServiceInstance known) {
        return known.checks().stream()
                .filter(check -> check.id().equals(pending.id()))
                .findFirst()
                .orElseGet(() -> pending.withStatus(known.health()));
    }
}
