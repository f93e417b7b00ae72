package dev.steppe.scheduler.discovery.catalog;

import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.scheduler.store.state.Transaction;
import java.util.Optional;

/** Writes to the catalogue that may be repeated: saying the same again changes nothing, and wakes no watcher. */
public final class CatalogWrites {
    private static final int MAX_EXTERNAL_INSTANCES = 100_000;

    private CatalogWrites() {}

    public static void putIfChanged(Transaction tx, ServiceInstance instance) {
        Optional<ServiceInstance> known = tx.catalog().find(instance.id());
        if (known.isEmpty()
                && instance.external() != null
                && tx.catalog().external().size() >= MAX_EXTERNAL_INSTANCES) {
            throw Refusal.invalid(
                    "the catalogue can hold at most " + MAX_EXTERNAL_INSTANCES + " instances that no job runs");
        }
        if (known.filter(it ->
                        it.equals(instance.withCreateIndex(it.createIndex()).withModifyIndex(it.modifyIndex())))
                .isEmpty()) {
            tx.put(instance);
        }
    }

    /** The index of the catalogue's last change, for which an agent's copy can wait. */
    public static long index(Transaction tx) {
        return Math.max(tx.catalog().rows().index(), tx.catalogNodes().rows().index());
    }
}
