package dev.steppe.scheduler.security.login;

import dev.steppe.model.Durations;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.acl.AclRole;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.schema.acl.BindingRule;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** Makes the token of someone whom {@code method} has identified, with what the matching binding rules give. */
record SignInCommand(AuthMethod method, List<BindingRule> matched, String secretHash) implements Command<AclToken> {
    private static final Logger log = LoggerFactory.getLogger(SignInCommand.class);

    /** Selectors run here, off the writer's thread. Each matched rule's name is filled in. */
    static SignInCommand of(AuthMethod method, JsonNode claims, StateTableReadAccess state, String secretHash) {
        MappedClaims mapped = new MappedClaims(method.config(), claims);
        List<BindingRule> matched = new ArrayList<>();
        for (BindingRule rule : BindingRule.ofMethod(state, method.name())) {
            try {
                if (mapped.match(rule.selector())) {
                    mapped.fillIn(rule.bindName()).ifPresent(name -> matched.add(rule.withBindName(name)));
                }
            } catch (Refusal unfit) {
                log.warn("Binding rule {} matches nobody: {}", rule.id(), unfit.getMessage());
            }
        }
        return new SignInCommand(method, matched, secretHash);
    }

    @Override
    public AclToken decide(Transaction tx) {
        if (AuthMethod.require(tx, method.name()).modifyIndex() != method.modifyIndex()
                || matched.stream()
                        .anyMatch(rule -> !tx.rows(BindingRule.TABLE)
                                .find(rule.id())
                                .map(BindingRule::modifyIndex)
                                .equals(Optional.of(rule.modifyIndex())))) {
            throw Refusal.conflict("the auth method or its rules were changed meanwhile; sign in again");
        }
        boolean management = names(BindingRule.MANAGEMENT).findAny().isPresent();
        List<String> policies = names(BindingRule.POLICY)
                .filter(name -> tx.aclPolicies().find(name).isPresent())
                .toList();
        List<String> roles = names(BindingRule.ROLE)
                .flatMap(name -> tx.aclRoles().named(name).stream())
                .map(AclRole::id)
                .toList();
        if (!management && policies.isEmpty() && roles.isEmpty()) {
            throw Refusal.forbidden(
                    "Permission denied: no role or policy bindings matched; the provider knows you, but no"
                            + " binding rule of " + method.name() + " gives you a role or a policy that exists");
        }
        Duration ttl = Durations.parse(method.maxTokenTtl()).orElseThrow();
        return tx.put(new AclToken(
                tx.newId(),
                secretHash,
                method.type() + "-" + method.name(),
                management,
                management ? List.of() : policies,
                management ? List.of() : roles,
                method.issuesGlobalTokens(),
                tx.now(),
                tx.now().plus(ttl),
                ttl,
                0,
                0));
    }

    @Override
    public boolean sheddable() {
        return true;
    }

    private Stream<String> names(String bindType) {
        return matched.stream()
                .filter(rule -> rule.bindType().equals(bindType))
                .map(BindingRule::bindName)
                .distinct()
                .sorted();
    }
}
