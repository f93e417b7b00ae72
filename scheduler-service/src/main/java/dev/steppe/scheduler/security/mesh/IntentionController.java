package dev.steppe.scheduler.security.mesh;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.mesh.Intention;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.TableReader;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes that list, write, delete and try intentions. Rights go by the destination's name. */
@RestController
final class IntentionController {
    private static final String ONE = "/v1/steppe/intention/{source}/{destination}";
    private static final int MAX_INTENTIONS = 10_000;
    private static final int MAX_DESCRIPTION_LENGTH = 256;

    private final StateCommandSubmitter commands;
    private final AclMode acl;

    record IntentionRequest(Intention.@Nullable Action action, String description) {}

    /** @param intention null if none applies, and the default decides */
    record IntentionVerdict(boolean allowed, @Nullable Intention intention) {}

    IntentionController(StateCommandSubmitter commands, AclMode acl) {
        this.commands = commands;
        this.acl = acl;
    }

    @GetMapping("/v1/steppe/intentions")
    Stream<Intention> list(ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(MeshTables.INTENTIONS));
        return query.page(
                ResumableOrderedRows.byKey(state.rows(MeshTables.INTENTIONS), "")
                        .where(it -> may(query, AclCapability.READ_INTENTIONS, it.destination())),
                intention -> intention);
    }

    @GetMapping(ONE)
    Intention read(@PathVariable String source, @PathVariable String destination, ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(MeshTables.INTENTIONS));
        require(query, AclCapability.READ_INTENTIONS, destination);
        return find(state, source, destination);
    }

    @GetMapping(ONE + "/check")
    IntentionVerdict check(@PathVariable String source, @PathVariable String destination, ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(MeshTables.INTENTIONS));
        require(query, AclCapability.READ_INTENTIONS, destination);
        Optional<Intention> deciding =
                Intention.deciding(name(source), name(destination), state.rows(MeshTables.INTENTIONS)::get);
        return new IntentionVerdict(
                deciding.map(it -> it.action() == Intention.Action.ALLOW).orElse(!acl.on()), deciding.orElse(null));
    }

    /** With {@code ?create}, it refuses to replace an intention that is there. */
    @RequestMapping(
            path = ONE,
            method = {POST, PUT})
    Intention write(
            @PathVariable String source,
            @PathVariable String destination,
            @RequestBody IntentionRequest request,
            ApiRequest query) {
        require(query, AclCapability.WRITE_INTENTIONS, destination);
        Intention stored = commands.run(write(source, destination, request, query.flag("create")));
        query.setWriteIndex(stored.modifyIndex());
        return stored;
    }

    static Command<Intention> write(String source, String destination, IntentionRequest request, boolean create) {
        Intention.Action action = request.action();
        if (action == null) {
            throw Refusal.invalid("Action must be allow or deny");
        }
        if (request.description().length() > MAX_DESCRIPTION_LENGTH) {
            throw Refusal.invalid("Description is longer than " + MAX_DESCRIPTION_LENGTH + " characters");
        }
        Intention intention = new Intention(name(source), name(destination), action, request.description(), 0, 0);
        return tx -> {
            var rows = tx.rows(MeshTables.INTENTIONS);
            boolean exists = rows.get(rows.keyOf(intention)) != null;
            if (exists && create) {
                throw Refusal.conflict("there is an intention from %s to %s already; use -replace to change it"
                        .formatted(intention.source(), intention.destination()));
            }
            if (!exists && rows.all().size() >= MAX_INTENTIONS) {
                throw Refusal.conflict("there are " + MAX_INTENTIONS
                        + " intentions, which is the limit; replace some with a wildcard");
            }
            return tx.put(intention);
        };
    }

    @DeleteMapping(ONE)
    void delete(@PathVariable String source, @PathVariable String destination, ApiRequest query) {
        require(query, AclCapability.WRITE_INTENTIONS, destination);
        query.setWriteIndex(commands.run(tx -> {
            tx.delete(find(tx, source, destination));
            return tx.index();
        }));
    }

    private static Intention find(TableReader state, String source, String destination) {
        return state.rows(MeshTables.INTENTIONS)
                .find(Intention.key(name(source), name(destination)))
                .orElseThrow(() -> Refusal.notFound("intention", source + " => " + destination));
    }

    private static String name(String given) {
        String name = given.toLowerCase(Locale.ROOT);
        if (!name.equals(Intention.ANY) && !Intention.SERVICE_NAME.matcher(name).matches()) {
            throw Refusal.invalid(
                    Problems.quote(given)
                            + " is not a service's name: use at most 63 letters, digits and inner dashes, or * alone for every service");
        }
        return name;
    }

    private static void require(ApiRequest query, AclCapability capability, String destination) {
        if (!may(query, capability, name(destination))) {
            throw CallerPermissions.denied(capability + " for "
                    + (destination.equals(Intention.ANY) ? "every service" : Problems.quote(destination)));
        }
    }

    private static boolean may(ApiRequest query, AclCapability capability, String destination) {
        return destination.equals(Intention.ANY)
                ? query.rights().hasEverywhereUnder(capability, "")
                : query.rights().has(capability, destination);
    }
}
