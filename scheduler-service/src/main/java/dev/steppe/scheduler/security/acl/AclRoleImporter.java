package dev.steppe.scheduler.security.acl;

import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.schema.acl.AclRole;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports a role with its ID. If Steppe has a role of that name, its ID stays, since tokens here link to it. */
@Component
record AclRoleImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.ACL_ROLE;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        String id = object.body().path("ID").stringValue("");
        return state.aclRoles().named(object.name()).or(() -> state.aclRoles().find(id));
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        AclRole role = object.read(AclRole.class, problems).withName(object.name());
        problems.require(Ids.isUuid(role.id()), "ID", "must be a UUID");
        AclRoleController.check(role, problems);
        return tx -> AclRoleController.store(
                tx,
                role.withId(tx.aclRoles().named(role.name()).map(AclRole::id).orElse(role.id())));
    }
}
