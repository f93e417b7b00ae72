package dev.steppe.scheduler.security.acl;

import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.api.rights.AclPolicyRules;
import dev.steppe.scheduler.store.schema.acl.AclPolicy;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports a policy. A rule that can match no variable stays, since it matched none at the source either. */
@Component
record AclPolicyImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.ACL_POLICY;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.aclPolicies().find(object.name());
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        AclPolicy policy = AclPolicyController.checked(object.name(), object.read(AclPolicy.class, problems));
        AclPolicyRules _ = AclPolicyRules.parse(policy.rules());
        return tx -> tx.put(policy);
    }
}
