package dev.steppe.scheduler.store.state;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import org.jspecify.annotations.Nullable;

/** Keeps the service catalogue in step with allocations and nodes. */
final class ServiceCatalogCleaner {
    private ServiceCatalogCleaner() {}

    /** Removes instances in the same commit in which their allocation ends, becomes unknown or is garbage-collected. */
    static void apply(Transaction tx) {
        if (tx.catalog().rows().all().isEmpty()
                && tx.catalogNodes().rows().all().isEmpty()) {
            return;
        }
        for (RowEdit<String, Allocation> edit : tx.edits(AllocationTable.TABLE)) {
            if (edit.before() != null && isGone(edit.before(), edit.after())) {
                tx.catalog().ofAllocation(edit.key()).forEach(tx::delete);
            }
        }
        for (RowEdit<String, Node> edit : tx.edits(NodeTable.TABLE)) {
            if (edit.after() == null) {
                tx.catalogNodes().rows().find(edit.key()).ifPresent(tx::delete);
            }
            if (CatalogNodeTable.differs(edit.before(), edit.after())) {
                followNode(tx, edit.key());
            }
        }
        tx.edits(CatalogNodeTable.TABLE).forEach(edit -> followNode(tx, edit.key()));
    }

    /** Rewrites a node's instances even if they stay the same, so that a watcher of a service need not watch every node. */
    private static void followNode(Transaction tx, String id) {
        CatalogNode node = tx.catalogNodes().find(id).orElse(null);
        for (ServiceInstance instance : tx.catalog().onNode(id)) {
            if (node == null) {
                tx.delete(instance);
            } else {
                boolean follows =
                        instance.external() != null && instance.external().usesNodeAddress();
                tx.put(instance.with()
                        .nodeName(node.name())
                        .datacenter(node.datacenter())
                        .address(follows ? node.address() : instance.address())
                        .build());
            }
        }
    }

    private static boolean isGone(Allocation before, @Nullable Allocation after) {
        return after == null
                || after.status().ended()
                || (after.status() == ClientStatus.UNKNOWN && before.status() != ClientStatus.UNKNOWN);
    }
}
