package dev.steppe.scheduler.fleet.volume;

import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.fleet.volume.claim.VolumeSecrets;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports a CSI volume without asking its plug-in, whose job an import leaves stopped. */
@Component
record VolumeImporter(VolumeSecrets secrets) implements ObjectImporter {
    @Override
    public ImportKind kind() {
        return ImportKind.VOLUME;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.volumes()
                .find(VolumeSpec.keyOf(object.key().namespace(), object.name()))
                .map(secrets::open);
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        VolumeSpec spec = object.read(VolumeSpec.class, problems)
                .withNamespace(object.key().namespace())
                .withId(object.name());
        problems.require(spec.type() == VolumeSpec.VolumeKind.CSI, "Type", "must be csi");
        VolumeSpecValidator.check(spec, false, problems);
        problems.refuseIfAny("invalid volume");
        return new PutVolumeCommand(secrets.seal(spec));
    }
}
