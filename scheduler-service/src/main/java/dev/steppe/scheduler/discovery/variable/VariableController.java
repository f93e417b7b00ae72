package dev.steppe.scheduler.discovery.variable;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Refusal;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.variable.Variable;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes that list, read, write and delete variables. */
@RestController
final class VariableController {
    private static final String VARIABLE_ROUTE = "/v1/var/{*slashAndPath}";

    private final StateCommandSubmitter commands;
    private final VariableKeyring keyring;
    private final StateReplica replica;

    record VariableRequest(String namespace, Map<String, String> items) {}

    VariableController(StateCommandSubmitter commands, VariableKeyring keyring, StateReplica replica) {
        this.replica = replica;
        this.commands = commands;
        this.keyring = keyring;
    }

    @GetMapping("/v1/vars")
    Stream<Variable> list(ApiRequest query) {
        boolean allNamespaces = query.namespace().equals(ApiRequest.ALL_NAMESPACES);
        VariableTable variables = query.await(
                        allNamespaces
                                ? BlockingQueryWatchScope.of(VariableTable.TABLE)
                                : VariableTable.scopeOfNamespace(query.namespace()))
                .variables();
        return query.page(
                ResumableOrderedRows.byKey(
                                variables.rows(),
                                allNamespaces ? "" : VariableTable.keyOf(query.namespace(), query.prefix()))
                        .where(row -> query.selectsNamespace(row.namespace())
                                && row.path().startsWith(query.prefix())
                                && query.rights().has(AclCapability.LIST_VARIABLES, row.namespace(), row.path())),
                VariableKeyring::describe);
    }

    @GetMapping(VARIABLE_ROUTE)
    Variable read(@PathVariable String slashAndPath, ApiRequest query) {
        String path = pathOf(slashAndPath);
        return query.await(VariableTable.scopeOf(query.namespace(), path))
                .variables()
                .find(query.namespace(), path)
                .map(keyring::open)
                .orElseThrow(() -> Refusal.notFound("variable", path));
    }

    @RequestMapping(
            path = VARIABLE_ROUTE,
            method = {PUT, POST})
    ResponseEntity<Variable> put(@PathVariable String slashAndPath, @RequestBody byte[] json, ApiRequest query) {
        String path = pathOf(slashAndPath);
        VariableRequest body = JsonInput.read(json, VariableRequest.class);
        VariableValidator.checkPath(path);
        VariableValidator.checkItems(body.items());
        String namespace =
                query.text("namespace").isEmpty() && !body.namespace().isEmpty() ? body.namespace() : query.namespace();
        query.audit("namespace", namespace);
        query.rights().require(AclCapability.WRITE_VARIABLE, namespace, path);
        WriteVariableCommand.Content content =
                new WriteVariableCommand.Content(keyring.activeId(), keyring.seal(namespace, path, body.items()));
        return write(new WriteVariableCommand(namespace, path, expectedIndex(query), content, replica.region()), query);
    }

    @DeleteMapping(VARIABLE_ROUTE)
    ResponseEntity<Variable> delete(@PathVariable String slashAndPath, ApiRequest query) {
        return write(
                new WriteVariableCommand(
                        query.namespace(), pathOf(slashAndPath), expectedIndex(query), null, replica.region()),
                query);
    }

    private ResponseEntity<Variable> write(WriteVariableCommand command, ApiRequest query) {
        if (command.namespace().equals(ApiRequest.ALL_NAMESPACES)) {
            throw Refusal.invalid("cannot write a variable to the wildcard namespace; name one");
        }
        WriteVariableCommand.WriteResult outcome = commands.run(command);
        query.setWriteIndex(outcome.index());
        // On a conflict the reply holds another writer's items, so showing them needs the read capability.
        boolean readable = !outcome.conflict()
                || query.rights().has(AclCapability.READ_VARIABLE, command.namespace(), command.path());
        Optional<Variable> current = outcome.row()
                .map(row -> readable && keyring.has(row.keyId()) ? keyring.open(row) : VariableKeyring.describe(row));
        if (outcome.conflict()) {
            Variable absent = new Variable(command.namespace(), command.path(), 0, 0, 0, 0, Map.of());
            return ResponseEntity.status(HttpStatus.CONFLICT).body(current.orElse(absent));
        }
        return current.map(ResponseEntity::ok)
                .orElseGet(() -> ResponseEntity.noContent().build());
    }

    private static OptionalLong expectedIndex(ApiRequest query) {
        return query.text("cas").isEmpty() ? OptionalLong.empty() : OptionalLong.of(query.number("cas"));
    }

    private static String pathOf(String slashAndPath) {
        if (slashAndPath.length() <= 1) {
            throw Refusal.invalid("missing variable path; use /v1/var/PATH, or /v1/vars to list");
        }
        return slashAndPath.substring(1);
    }
}
