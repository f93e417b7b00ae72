package dev.steppe.scheduler.security.login;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.security.acl.AclSettings;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports an auth method. */
@Component
record AuthMethodImporter(StoredSecretCipher cipher, AclSettings limits) implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.AUTH_METHOD;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.rows(AuthMethod.TABLE)
                .find(object.name())
                .map(method -> method.withClientSecret(
                        cipher.openText(method.secretOwner(), method.config().clientSecret())
                                .orElse("")));
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        AuthMethod wanted = JsonInput.bind(AuthMethodValidator.tidy(Json.bytes(object.body())), AuthMethod.class)
                .withName(object.name());
        AuthMethodValidator.check(wanted, limits);
        if (wanted.config().clientSecret().equals(AuthMethodController.REDACTED)) {
            throw Refusal.invalid(
                    "the source hides its OIDCClientSecret; make it with `steppe acl auth-method create`");
        }
        AuthMethod sealed = wanted.withClientSecret(
                cipher.sealText(wanted.secretOwner(), wanted.config().clientSecret()));
        return tx ->
                AuthMethodController.store(tx, sealed, tx.rows(AuthMethod.TABLE).get(sealed.name()));
    }
}
