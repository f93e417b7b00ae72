package dev.steppe.scheduler.security.acl;

import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Imports a token with its accessor, its secret and its end, even one beyond what this cluster would grant. */
@Component
record AclTokenImporter() implements ObjectImporter {
    record TokenOrigin(String secretId, @Nullable Instant createTime) {}

    @Override
    public ImportKind kind() {
        return ImportKind.ACL_TOKEN;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.aclTokens().find(object.name());
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        AclTokenRequest wanted = object.read(AclTokenRequest.class, new Problems());
        TokenOrigin origin = object.read(TokenOrigin.class, new Problems());
        problems.require(Ids.isUuid(object.name()), "AccessorID", "must be a UUID");
        problems.require(Ids.isUuid(origin.secretId()), "SecretID", "must be a UUID");
        problems.refuseIfAny("invalid token");
        String hash = AclResolver.hash(origin.secretId());
        return tx -> {
            tx.aclTokens()
                    .withSecretHash(hash)
                    .filter(other -> !other.accessorId().equals(object.name()))
                    .ifPresent(other -> {
                        throw Refusal.conflict("Steppe's token " + other.accessorId() + " has the same secret");
                    });
            AclToken blank = new AclToken(
                    object.name(),
                    hash,
                    "",
                    false,
                    List.of(),
                    List.of(),
                    Boolean.TRUE.equals(wanted.global()),
                    Objects.requireNonNullElse(origin.createTime(), tx.now()),
                    wanted.expirationTime(),
                    wanted.lifetime(),
                    0,
                    0);
            return tx.put(wanted.applyTo(blank, tx));
        };
    }
}
