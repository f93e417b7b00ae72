package dev.steppe.scheduler.discovery.catalog.consul;

import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.ConsulJson;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports an instance of a service that no job runs, from a body for {@code catalog/register}. */
@Component
record ExternalServiceImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.SERVICE;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        String nodeId =
                RegisterExternalNodeCommand.idOf(object.body().path("Node").stringValue(""));
        return state.catalog()
                .find(ExternalService.instanceId(
                        nodeId, object.body().at("/Service/ID").stringValue("")));
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        return RegisterExternalNodeCommand.read(ConsulJson.of(Json.bytes(object.body())), "", request.rights());
    }
}
