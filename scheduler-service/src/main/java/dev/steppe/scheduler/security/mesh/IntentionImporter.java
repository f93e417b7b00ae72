package dev.steppe.scheduler.security.mesh;

import dev.steppe.model.Problems;
import dev.steppe.model.mesh.Intention;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports an intention. */
@Component
record IntentionImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.INTENTION;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        Intention named = object.read(Intention.class, new Problems());
        return state.rows(MeshTables.INTENTIONS).find(Intention.key(named.source(), named.destination()));
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        Intention wanted = object.read(Intention.class, problems);
        var body = new IntentionController.IntentionRequest(wanted.action(), wanted.description());
        return IntentionController.write(wanted.source(), wanted.destination(), body, false);
    }
}
