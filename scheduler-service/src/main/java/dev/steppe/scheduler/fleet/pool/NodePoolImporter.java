package dev.steppe.scheduler.fleet.pool;

import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.schema.config.ImportReceipt;
import dev.steppe.scheduler.store.schema.config.NodePool;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports a node pool. */
@Component
record NodePoolImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.NODE_POOL;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.nodePools().find(object.name());
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        NodePool pool = object.read(NodePool.class, problems).withName(object.name());
        NodePoolController.check(pool);
        return tx -> tx.put(pool);
    }

    /** A node that joins makes its pool, with nothing but a name. */
    @Override
    public boolean isBuiltIn(StateTableReadAccess state, ImportedObject object) {
        return state.nodePools()
                        .find(object.name())
                        .filter(pool -> pool.description().isEmpty()
                                && pool.meta().isEmpty()
                                && pool.schedulerConfiguration() == null)
                        .isPresent()
                && ImportReceipt.of(state, object.key()).isEmpty();
    }
}
