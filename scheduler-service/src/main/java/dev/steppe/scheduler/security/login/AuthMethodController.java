package dev.steppe.scheduler.security.login;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.security.acl.AclSettings;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.schema.acl.BindingRule;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.node.ObjectNode;

/** The routes that manage auth methods. */
@RestController
final class AuthMethodController {
    private static final int MAX_METHODS = 100;

    /** Shown for a client secret. Written back, it keeps the secret. */
    static final String REDACTED = "redacted";

    private final StateCommandSubmitter commands;
    private final StoredSecretCipher cipher;
    private final AclSettings limits;

    /** What anyone may know, in order to sign in. */
    record AuthMethodStub(
            String name,
            String type,
            @JsonProperty("Default") boolean byDefault,
            long createIndex,
            long modifyIndex) {}

    AuthMethodController(StateCommandSubmitter commands, StoredSecretCipher cipher, AclSettings limits) {
        this.commands = commands;
        this.cipher = cipher;
        this.limits = limits;
    }

    @GetMapping("/v1/acl/auth-methods")
    Stream<AuthMethodStub> list(ApiRequest query) {
        return query.await(BlockingQueryWatchScope.of(AuthMethod.TABLE)).rows(AuthMethod.TABLE).all().stream()
                .map(it ->
                        new AuthMethodStub(it.name(), it.type(), it.byDefault(), it.createIndex(), it.modifyIndex()));
    }

    @GetMapping("/v1/acl/auth-method/{name}")
    AuthMethod read(@PathVariable String name, ApiRequest query) {
        return redacted(AuthMethod.require(query.await(BlockingQueryWatchScope.of(AuthMethod.TABLE, name)), name));
    }

    /** Fields that the body leaves out keep their values. {@code Config} is replaced as a whole. */
    @RequestMapping(
            path = {"/v1/acl/auth-method", "/v1/acl/auth-method/{name}"},
            method = {POST, PUT})
    AuthMethod write(
            @PathVariable(required = false) @Nullable String name, @RequestBody byte[] json, ApiRequest query) {
        ObjectNode body = AuthMethodValidator.tidy(json);
        String key = body.path("Name").asString(Objects.toString(name, ""));
        if (name != null && !name.equals(key)) {
            throw Refusal.invalid("invalid auth method: Name does not match the one in the URL");
        }
        // Keys and certificates are parsed off the writer's thread, which then checks that nothing has changed.
        AuthMethod before =
                name == null ? query.state().rows(AuthMethod.TABLE).get(key) : AuthMethod.require(query.state(), name);
        ObjectNode merged = before == null ? Json.object() : Json.MAPPER.<ObjectNode>valueToTree(redacted(before));
        AuthMethod wanted = JsonInput.bind(merged.setAll(body), AuthMethod.class);
        AuthMethodValidator.check(wanted, limits);
        AuthMethod sealed = wanted.withClientSecret(sealedSecret(wanted, before));
        AuthMethod stored = commands.run(tx -> store(tx, sealed, before));
        query.audit("target", key);
        query.setWriteIndex(stored.modifyIndex());
        return redacted(stored);
    }

    @DeleteMapping("/v1/acl/auth-method/{name}")
    void delete(@PathVariable String name, ApiRequest query) {
        query.setWriteIndex(commands.run(tx -> {
            tx.delete(AuthMethod.require(tx, name));
            List.copyOf(BindingRule.ofMethod(tx, name)).forEach(tx::delete);
            return tx.index();
        }));
    }

    private String sealedSecret(AuthMethod wanted, @Nullable AuthMethod before) {
        if (!wanted.config().clientSecret().equals(REDACTED)) {
            return cipher.sealText(wanted.secretOwner(), wanted.config().clientSecret());
        }
        if (before == null || !before.secretOwner().equals(wanted.secretOwner())) {
            throw Refusal.invalid(
                    "invalid auth method: a new method or a new provider needs the real OIDCClientSecret");
        }
        return before.config().clientSecret();
    }

    static AuthMethod store(Transaction tx, AuthMethod method, @Nullable AuthMethod before) {
        if (!Objects.equals(tx.rows(AuthMethod.TABLE).get(method.name()), before)) {
            throw Refusal.conflict("the auth method was changed meanwhile; try again");
        }
        Collection<AuthMethod> all = tx.rows(AuthMethod.TABLE).all();
        if (before == null && all.size() >= MAX_METHODS) {
            throw Refusal.invalid("there can be at most " + MAX_METHODS + " auth methods");
        }
        for (AuthMethod other : all) {
            if (method.byDefault() && other.byDefault() && !other.name().equals(method.name())) {
                throw Refusal.invalid("default ACL auth method already exists: " + other.name());
            }
        }
        return tx.put(method.withCreateTime(before == null ? tx.now() : before.createTime())
                .withModifyTime(tx.now()));
    }

    private static AuthMethod redacted(AuthMethod method) {
        return method.config().clientSecret().isEmpty() ? method : method.withClientSecret(REDACTED);
    }
}
