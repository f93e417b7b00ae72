package dev.steppe.scheduler.security.acl;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Durations;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A token as the API shows it. Only a hash of the secret is stored, so the secret is shown only on creation, or to its
 * own holder.
 */
@JsonTypeName("TokenView")
public record AclTokenView(
        String accessorId,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) String secretId,
        String name,
        String type,
        @Nullable List<String> policies,
        @Nullable List<RoleLink> roles,
        boolean global,
        Instant createTime,
        @Nullable Instant expirationTime,
        String expirationTtl,
        long createIndex,
        long modifyIndex) {

    static final String MANAGEMENT = "management";
    static final String CLIENT = "client";

    @JsonTypeName("TokenViewRoleLink")
    public record RoleLink(String id, String name) {}

    public static AclTokenView of(AclToken token, StateTableReadAccess state) {
        return of(token, "", state);
    }

    public static AclTokenView of(AclToken token, String secret, StateTableReadAccess state) {
        List<RoleLink> roles = state.aclRoles()
                .of(token)
                .map(role -> new RoleLink(role.id(), role.name()))
                .toList();
        return new AclTokenView(
                token.accessorId(),
                secret,
                token.name(),
                token.management() ? MANAGEMENT : CLIENT,
                token.policies().isEmpty() ? null : token.policies(),
                roles.isEmpty() ? null : roles,
                token.global(),
                token.createTime(),
                token.expirationTime(),
                token.lifetime().isZero() ? "" : Durations.format(token.lifetime()),
                token.createIndex(),
                token.modifyIndex());
    }

    @Override
    public String toString() {
        return "TokenView[" + accessorId + "]";
    }
}
