package dev.steppe.scheduler.workload.namespace;

import dev.steppe.model.Problems;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports a namespace. */
@Component
record NamespaceImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.NAMESPACE;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.namespaces().find(object.name());
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        return new ApplyNamespaceCommand(object.read(Namespace.class, problems).withName(object.name()));
    }

    @Override
    public boolean isBuiltIn(StateTableReadAccess state, ImportedObject object) {
        return object.name().equals(JobKey.DEFAULT_NAMESPACE)
                && state.namespaces().rows().find(object.name()).isEmpty();
    }
}
