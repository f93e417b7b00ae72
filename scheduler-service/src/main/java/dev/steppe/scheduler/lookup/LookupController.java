package dev.steppe.scheduler.lookup;

import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.Lookup.Answer;
import dev.steppe.model.variable.Variable;
import dev.steppe.scheduler.api.Query;
import dev.steppe.scheduler.state.Catalog;
import dev.steppe.scheduler.state.Scope;
import dev.steppe.scheduler.state.State;
import dev.steppe.scheduler.state.Variables;
import dev.steppe.scheduler.variable.Keyring;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
final class LookupController {
    private final Keyring keyring;

    LookupController(Keyring keyring) {
        this.keyring = keyring;
    }

    @PostMapping("/internal/v1/node/{id}/lookup")
    Lookup.Reply lookUp(@PathVariable String id, @RequestBody Lookup lookup, Query call) {
        if (lookup.queries().size() > Lookup.MOST_QUERIES) {
            throw Refusal.invalid("a lookup can have at most " + Lookup.MOST_QUERIES + " queries");
        }
        String namespace = namespaceOf(call.state(), id, lookup);
        State state = call.await(lookup.queries().stream()
                .map(query -> scopeOf(query, namespace))
                .toArray(Scope[]::new));
        namespaceOf(state, id, lookup); // the allocation may have ended during the wait
        return new Lookup.Reply(
                state.index(),
                lookup.queries().stream()
                        .map(query -> answer(state, namespace, query))
                        .toList());
    }

    /** A node reads only for allocations that it runs. */
    private static String namespaceOf(State state, String nodeId, Lookup lookup) {
        return state.allocations()
                .find(lookup.allocationId())
                .filter(allocation -> allocation.nodeId().equals(nodeId)
                        && !allocation.status().ended())
                .orElseThrow(() -> Refusal.notFound("running allocation", lookup.allocationId()))
                .job()
                .namespace();
    }

    private static Scope scopeOf(Lookup.Query query, String namespace) {
        return switch (query.kind()) {
            case VARIABLE -> Variables.scopeOf(namespace, query.name());
            case VARIABLE_LIST, VARIABLE_TREE -> Variables.scopeOfNamespace(namespace);
            case SERVICE -> Catalog.scopeOf(namespace, query.name());
            case SERVICE_LIST -> Catalog.scopeOfNamespace(namespace);
        };
    }

    private Answer answer(State state, String namespace, Lookup.Query query) {
        String name = query.name();
        return switch (query.kind()) {
            case VARIABLE ->
                variables(state.variables().find(namespace, name).stream().map(keyring::open));
            case VARIABLE_LIST ->
                variables(state.variables().withPrefix(namespace, name).map(Keyring::describe));
            case VARIABLE_TREE ->
                variables(state.variables()
                        .withPrefix(namespace, name)
                        .filter(row -> name.isEmpty() || (row.path() + "/").startsWith(name + "/"))
                        .map(keyring::open));
            case SERVICE -> new Answer(List.of(), List.copyOf(state.catalog().instances(namespace, name)), List.of());
            case SERVICE_LIST ->
                new Answer(List.of(), List.of(), state.catalog().services(namespace));
        };
    }

    private static Answer variables(Stream<Variable> found) {
        return new Answer(found.toList(), List.of(), List.of());
    }
}
