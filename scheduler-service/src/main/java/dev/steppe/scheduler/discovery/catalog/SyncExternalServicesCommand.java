package dev.steppe.scheduler.discovery.catalog;

import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Makes the catalogue hold exactly the external services, and the checks of the whole node, that an agent has. */
record SyncExternalServicesCommand(String nodeId, ExternalService.OfAgent registered) implements Command<Long> {
    @Override
    public Long decide(Transaction tx) {
        CatalogNode node = CatalogNode.of(tx.nodes().require(nodeId));
        if (registered.services().size() > ExternalService.MAX_PER_AGENT) {
            throw Refusal.invalid("an agent can have at most " + ExternalService.MAX_PER_AGENT + " external services");
        }
        ExternalService.requireFew(registered.nodeChecks());
        Map<String, ServiceInstance> wanted = new LinkedHashMap<>();
        registered.services().stream()
                .map(service -> service.validated().on(node))
                .forEach(it -> wanted.put(it.id(), it));
        tx.catalog().onNode(nodeId).stream()
                .filter(known -> known.external() != null && !wanted.containsKey(known.id()))
                .forEach(tx::delete);
        wanted.values().forEach(instance -> CatalogWrites.putIfChanged(tx, instance));
        // An emptied row stays until its node goes, so that its index tells agents' copies of the change.
        if (!tx.catalogNodes()
                .rows()
                .find(nodeId)
                .map(CatalogNode::checks)
                .orElse(List.of())
                .equals(registered.nodeChecks())) {
            tx.put(node.withMeta(Map.of()).withChecks(registered.nodeChecks()));
        }
        return CatalogWrites.index(tx);
    }
}
