package dev.steppe.scheduler.discovery.kv;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.discovery.kv.KeyOperation.Verb;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable.StoredKey;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Consul's {@code /v1/kv}, on the agents' Consul port and, for the {@code steppe kv} commands, on the gateways. */
@RestController
final class KeyValueController {
    private static final String CONSUL_ROUTE = ConsulRequest.ROUTES + "/kv/{*key}";
    private static final String OWN_ROUTE = "/v1/steppe/kv/{*key}";

    private final StateCommandSubmitter commands;

    KeyValueController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping({CONSUL_ROUTE, OWN_ROUTE})
    ResponseEntity<Object> read(ConsulRequest call) {
        String key = keyOf(call);
        ApiRequest api = call.api();
        if (api.flag("keys") || api.flag("recurse")) {
            return list(api, key);
        }
        KeyOperation get = new KeyOperation(Verb.GET, key, "", 0, 0, "");
        get.authorize(api.rights());
        BlockingQueryWatchScope scope = KeyValueTable.scopeOf(key);
        StoredKey row = api.await(scope, scope::indexIn).keys().find(key).orElse(null);
        get.authorize(api.rights()); // a policy may have changed during the wait
        if (row == null) {
            return notFound();
        }
        // Whatever the value holds, a browser must not take it for a page.
        return api.flag("raw")
                ? ResponseEntity.ok()
                        .contentType(MediaType.TEXT_PLAIN)
                        .header("X-Content-Type-Options", "nosniff")
                        .header("Content-Security-Policy", "sandbox")
                        .body(row.pair().bytes())
                : ResponseEntity.ok(List.of(row.pair()));
    }

    @RequestMapping(
            path = {CONSUL_ROUTE, OWN_ROUTE},
            method = {PUT, POST})
    ResponseEntity<Object> write(ConsulRequest call) {
        ApiRequest api = call.api();
        String cas = api.text("cas");
        String acquire = api.text("acquire");
        String release = api.text("release");
        if (Stream.of("cas", "acquire", "release").filter(call::has).count() > 1) {
            throw Refusal.invalid("Conflicting flags: give only one of cas, acquire and release");
        }
        Verb verb = call.has("cas")
                ? Verb.CAS
                : call.has("acquire") ? Verb.LOCK : call.has("release") ? Verb.UNLOCK : Verb.SET;
        long flags = KeyOperation.unsigned("flags", api.text("flags"));
        return run(
                api,
                new KeyOperation(
                        verb,
                        keyOf(call),
                        KeyOperation.encode(call.body()),
                        flags,
                        index(call, cas),
                        acquire + release));
    }

    @DeleteMapping({CONSUL_ROUTE, OWN_ROUTE})
    ResponseEntity<Object> delete(ConsulRequest call) {
        ApiRequest api = call.api();
        if (api.flag("recurse") && call.has("cas")) {
            throw Refusal.invalid("Conflicting flags: give only one of cas and recurse");
        }
        Verb verb = api.flag("recurse") ? Verb.DELETE_TREE : call.has("cas") ? Verb.DELETE_CAS : Verb.DELETE;
        return run(api, new KeyOperation(verb, keyOf(call), "", 0, index(call, api.text("cas")), ""));
    }

    private static ResponseEntity<Object> list(ApiRequest api, String prefix) {
        api.rights().requireAnywhere(AclCapability.READ_KEY);
        KeyValueTable keys = api.await(
                        KeyValueTable.scopeOfPrefix(prefix),
                        state -> state.keys().indexOfPrefix(prefix))
                .keys();
        Predicate<StoredKey> readable = api.throttled(row -> api.rights().has(AclCapability.READ_KEY, row.key()));
        if (keys.withPrefix(prefix).noneMatch(readable)) {
            return notFound();
        }
        String separator = api.text("separator");
        Stream<StoredKey> rows = keys.withPrefix(prefix).filter(readable);
        return ResponseEntity.ok(
                api.flag("keys")
                        ? rows.map(row -> upTo(separator, row.key(), prefix.length()))
                                .distinct()
                        : rows.map(StoredKey::pair));
    }

    private static String upTo(String separator, String key, int from) {
        int found = separator.isEmpty() ? -1 : key.indexOf(separator, from);
        return found < 0 ? key : key.substring(0, found + separator.length());
    }

    private ResponseEntity<Object> run(ApiRequest api, KeyOperation step) {
        step.authorize(api.rights());
        try {
            commands.run(new KeyTransactionCommand(List.of(step)));
            return ResponseEntity.ok(true);
        } catch (KeyTransactionCommand.RolledBackException e) {
            KeyTransactionCommand.StepError error = e.errors.getFirst();
            return error.lasting() ? SessionController.consulError(error.what()) : ResponseEntity.ok(false);
        }
    }

    /** An empty {@code cas} is a script's unset variable, and must not pass for 0 or for none. */
    private static long index(ConsulRequest call, String cas) {
        if (cas.isEmpty() && call.has("cas")) {
            throw Refusal.invalid("cas needs the key's ModifyIndex, or 0 for a key that must not exist yet");
        }
        return KeyOperation.unsigned("cas", cas);
    }

    /** Consul redirects a path with doubled slashes to the one without. */
    private static String keyOf(ConsulRequest call) {
        call.refuseUnknownDatacenter();
        return ("/" + call.pathAfter("/kv/")).replaceAll("/+", "/").substring(1);
    }

    private static ResponseEntity<Object> notFound() {
        return ResponseEntity.status(HttpStatus.NOT_FOUND).body(new byte[0]);
    }
}
