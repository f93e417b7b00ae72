package dev.steppe.scheduler.discovery.variable;

import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.springframework.stereotype.Component;

/** Imports a variable. */
@Component
record VariableImporter(VariableKeyring keyring, StateReplica replica) implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.VARIABLE;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.variables()
                .find(object.key().namespace(), object.name())
                .map(row -> keyring.has(row.keyId()) ? keyring.open(row) : VariableKeyring.describe(row));
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        String namespace = object.key().namespace();
        Map<String, String> items =
                object.read(VariableController.VariableRequest.class, problems).items();
        VariableValidator.checkPath(object.name());
        VariableValidator.checkItems(items);
        var content =
                new WriteVariableCommand.Content(keyring.activeId(), keyring.seal(namespace, object.name(), items));
        return new WriteVariableCommand(namespace, object.name(), OptionalLong.empty(), content, replica.region());
    }
}
