package dev.steppe.scheduler.security.acl;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.rights.AclNameValidator;
import dev.steppe.scheduler.store.schema.acl.AclRole;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A token as a caller describes it. {@code expirationTtl} is nanoseconds, or text such as "8h". */
@JsonTypeName("TokenRequest")
record AclTokenRequest(
        String accessorId,
        String name,
        String type,
        List<String> policies,
        List<AclTokenView.RoleLink> roles,
        @Nullable Boolean global,
        @Nullable Instant expirationTime,
        @Nullable JsonNode expirationTtl) {

    private static final int MAX_NAME_LENGTH = 256;
    static final int MAX_LINKS = 1_000;

    /** Stores a new token. The caller generates the secret and passes its hash. */
    AclToken create(Transaction tx, String secretHash, AclSettings limits) {
        Duration lifetime = lifetime();
        Instant end = expirationTime != null
                ? expirationTime
                : lifetime.isZero() ? null : tx.now().plus(lifetime);
        if (end != null) {
            checkTtl(Duration.between(tx.now(), end), limits);
        }
        AclToken blank = new AclToken(
                tx.newId(),
                secretHash,
                "",
                false,
                List.of(),
                List.of(),
                Boolean.TRUE.equals(global),
                tx.now(),
                end,
                lifetime,
                0,
                0);
        return tx.put(applyTo(blank, tx));
    }

    AclToken update(Transaction tx, String id) {
        AclToken token = tx.aclTokens().require(id);
        Problems problems = new Problems();
        problems.require(
                accessorId.isEmpty() || accessorId.equals(id), "AccessorID", "does not match the one in the URL");
        problems.require(global == null || global == token.global(), "Global", "cannot toggle global mode");
        problems.require(
                expirationTime == null || expirationTime.equals(token.expirationTime()),
                "ExpirationTime",
                "cannot update expiration time");
        problems.require(
                lifetime().isZero() || lifetime().equals(token.lifetime()),
                "ExpirationTTL",
                "cannot update expiration TTL");
        problems.refuseIfAny("invalid token");
        return tx.put(applyTo(token, tx));
    }

    AclToken applyTo(AclToken token, StateTableReadAccess state) {
        boolean management = type.equals(AclTokenView.MANAGEMENT);
        boolean linked = !policies.isEmpty() || !roles.isEmpty();
        Problems problems = new Problems();
        problems.require(
                management || type.equals(AclTokenView.CLIENT), "Type", "token type must be client or management");
        problems.require(
                !management || !linked, "Policies", "management token cannot be associated with policies or roles");
        problems.require(
                linked || !type.equals(AclTokenView.CLIENT), "Policies", "client token missing policies or roles");
        problems.require(
                name.length() <= MAX_NAME_LENGTH, "Name", "token name too long; the limit is " + MAX_NAME_LENGTH);
        problems.require(
                policies.size() + roles.size() <= MAX_LINKS,
                "Policies",
                "at most " + MAX_LINKS + " policies and roles");
        problems.each("Policies", policies, AclNameValidator::check);
        problems.refuseIfAny("invalid token");
        return token.withName(name)
                .withManagement(management)
                .withPolicies(policies.stream().distinct().toList())
                .withRoleIds(roles.stream()
                        .map(link -> resolve(link, state).id())
                        .distinct()
                        .toList());
    }

    private static AclRole resolve(AclTokenView.RoleLink link, StateTableReadAccess state) {
        return (link.id().isEmpty()
                        ? state.aclRoles().named(link.name())
                        : state.aclRoles().find(link.id()))
                .orElseThrow(() -> Refusal.invalid(
                        "cannot find role " + Problems.quote(link.id().isEmpty() ? link.name() : link.id())));
    }

    Duration lifetime() {
        if (expirationTtl == null || "".equals(expirationTtl.stringValue(null))) {
            return Duration.ZERO;
        }
        Optional<Duration> parsed = expirationTtl.isIntegralNumber() && expirationTtl.canConvertToLong()
                ? Optional.of(Duration.ofNanos(expirationTtl.longValue()))
                : Durations.parse(expirationTtl.stringValue(""));
        return parsed.filter(it -> !it.isNegative())
                .orElseThrow(
                        () -> Refusal.invalid(
                                "invalid token: ExpirationTTL must be a duration such as \"8h\", or nanoseconds, and not negative"));
    }

    private static void checkTtl(Duration ttl, AclSettings limits) {
        if (ttl.compareTo(limits.minTtl()) < 0) {
            throw Refusal.invalid("invalid token: expiration time cannot be less than %s in the future"
                    .formatted(Durations.format(limits.minTtl())));
        }
        if (ttl.compareTo(limits.maxTtl()) > 0) {
            throw Refusal.invalid("invalid token: expiration time cannot be more than %s in the future"
                    .formatted(Durations.format(limits.maxTtl())));
        }
    }
}
