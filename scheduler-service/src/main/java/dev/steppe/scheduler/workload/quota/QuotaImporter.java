package dev.steppe.scheduler.workload.quota;

import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports a quota. */
@Component
record QuotaImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.QUOTA;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.quotas().rows().find(object.name());
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        Quota quota = QuotaSpecReader.read(object.body(), object.name());
        return tx -> tx.put(quota);
    }
}
