package dev.steppe.scheduler.discovery.kv;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/** Imports one of Consul's keys. */
@Component
record KeyImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.KEY;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.keys()
                .find(object.name())
                .map(row -> Json.object().put("Value", row.value()).put("Flags", row.flags()));
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        String value;
        try {
            value = KeyOperation.encode(
                    Base64.getDecoder().decode(object.body().path("Value").stringValue("")));
        } catch (IllegalArgumentException _) {
            throw Refusal.invalid("Value is not in base64");
        }
        JsonNode given = object.body().path("Flags");
        long flags = KeyOperation.unsigned("Flags", given.isMissingNode() ? "" : given.toString());
        return new KeyTransactionCommand(
                List.of(new KeyOperation(KeyOperation.Verb.SET, object.name(), value, flags, 0, "")));
    }
}
