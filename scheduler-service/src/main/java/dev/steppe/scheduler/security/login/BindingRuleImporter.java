package dev.steppe.scheduler.security.login;

import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.schema.acl.BindingRule;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports a binding rule with its ID. */
@Component
record BindingRuleImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.BINDING_RULE;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.rows(BindingRule.TABLE).find(object.name());
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        problems.require(Ids.isUuid(object.name()), "ID", "must be a UUID");
        var rule = object.read(BindingRuleController.BindingRuleRequest.class, problems);
        return tx -> BindingRuleController.store(tx, object.name(), rule);
    }
}
