package dev.steppe.scheduler.security.login;

import static java.util.Objects.requireNonNullElse;
import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ListFilterExpressions;
import dev.steppe.scheduler.api.NameAndMetadataValidator;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.schema.acl.BindingRule;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** The routes that manage binding rules. */
@RestController
final class BindingRuleController {
    private static final int MAX_RULES_PER_METHOD = 1_000;

    private final StateCommandSubmitter commands;

    /** A field that is left out keeps its value. Only the description and the selector can be emptied. */
    record BindingRuleRequest(
            String id,
            @Nullable String description,
            String authMethod,
            @Nullable String selector,
            String bindType,
            String bindName) {}

    BindingRuleController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping("/v1/acl/binding-rules")
    Stream<BindingRule> list(ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(BindingRule.TABLE));
        return query.page(ResumableOrderedRows.byKey(state.rows(BindingRule.TABLE), query.prefix()), rule -> rule);
    }

    @GetMapping("/v1/acl/binding-rule/{id}")
    BindingRule read(@PathVariable String id, ApiRequest query) {
        return BindingRule.require(query.await(BlockingQueryWatchScope.of(BindingRule.TABLE, id)), id);
    }

    @RequestMapping(
            path = {"/v1/acl/binding-rule", "/v1/acl/binding-rule/{id}"},
            method = {POST, PUT})
    BindingRule write(@PathVariable(required = false) @Nullable String id, @RequestBody byte[] json, ApiRequest query) {
        Problems problems = new Problems();
        JsonNode tree = Json.parse(json);
        BindingRule whole = JsonInput.read(tree, BindingRule.class, problems);
        // A misspelt Selector would make a rule for everyone.
        problems.warnings().forEach(warning -> problems.error(warning.replace(", ignored", "")));
        problems.require(
                id == null || whole.id().isEmpty() || id.equals(whole.id()), "ID", "does not match the one in the URL");
        problems.refuseIfAny("invalid binding rule");
        BindingRuleRequest request = JsonInput.read(tree, BindingRuleRequest.class, new Problems());
        BindingRule rule = commands.run(tx -> {
            String given = requireNonNullElse(id, request.id());
            return store(
                    tx,
                    given.isEmpty()
                            ? tx.newId()
                            : BindingRule.require(tx, given).id(),
                    request);
        });
        query.audit("target", rule.id());
        query.setWriteIndex(rule.modifyIndex());
        return rule;
    }

    @DeleteMapping("/v1/acl/binding-rule/{id}")
    void delete(@PathVariable String id, ApiRequest query) {
        query.setWriteIndex(commands.run(tx -> {
            tx.delete(BindingRule.require(tx, id));
            return tx.index();
        }));
    }

    static BindingRule store(Transaction tx, String id, BindingRuleRequest request) {
        Optional<BindingRule> existing = tx.rows(BindingRule.TABLE).find(id);
        BindingRule before = existing.orElseGet(
                () -> new BindingRule(id, "", request.authMethod(), "", "", "", tx.now(), tx.now(), 0, 0));
        String type = request.bindType().isEmpty() ? before.bindType() : request.bindType();
        boolean management = type.equals(BindingRule.MANAGEMENT);
        BindingRule rule = before.withDescription(requireNonNullElse(request.description(), before.description()))
                .withSelector(requireNonNullElse(request.selector(), before.selector()))
                .withBindType(type)
                .withBindName(request.bindName().isEmpty() && !management ? before.bindName() : request.bindName())
                .withModifyTime(tx.now());
        Problems problems = new Problems();
        NameAndMetadataValidator.check(rule.description(), Map.of(), problems);
        problems.require(
                tx.rows(AuthMethod.TABLE).find(rule.authMethod()).isPresent(),
                "AuthMethod",
                "there is no auth method " + Problems.quote(rule.authMethod()));
        problems.require(
                request.authMethod().isEmpty() || request.authMethod().equals(rule.authMethod()),
                "AuthMethod",
                "cannot be changed");
        problems.require(
                existing.isPresent()
                        || BindingRule.ofMethod(tx, rule.authMethod()).size() < MAX_RULES_PER_METHOD,
                "AuthMethod",
                "can have at most " + MAX_RULES_PER_METHOD + " rules");
        if (management) {
            problems.require(rule.bindName().isEmpty(), "BindName", "must be empty for the type management");
        } else {
            problems.require(
                    type.equals(BindingRule.ROLE) || type.equals(BindingRule.POLICY),
                    "BindType",
                    "must be role, policy or management");
            problems.require(
                    MappedClaims.isNameTemplate(rule.bindName()),
                    "BindName",
                    "must be a name, in which ${value.NAME} may stand for a mapped claim");
        }
        try {
            Predicate<Object> _ = ListFilterExpressions.matcher(rule.selector());
        } catch (Refusal malformed) {
            problems.at("Selector").error(malformed.getMessage());
        }
        problems.refuseIfAny("invalid binding rule");
        return tx.put(rule);
    }
}
