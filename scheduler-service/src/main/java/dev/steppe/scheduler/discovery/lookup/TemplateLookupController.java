package dev.steppe.scheduler.discovery.lookup;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.Lookup.Answer;
import dev.steppe.model.variable.Variable;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.discovery.variable.VariableKeyring;
import dev.steppe.scheduler.store.schema.acl.AclPolicyTable;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Serves the variables, keys and services that a task's templates read, as a blocking query from the task's agent. */
@RestController
final class TemplateLookupController {
    private final VariableKeyring keyring;
    private final AclResolver aclResolver;
    private final StateReplica replica;

    TemplateLookupController(VariableKeyring keyring, AclResolver aclResolver, StateReplica replica) {
        this.replica = replica;
        this.aclResolver = aclResolver;
        this.keyring = keyring;
    }

    @PostMapping("/internal/v1/node/{id}/lookup")
    Lookup.Reply lookUp(@PathVariable String id, @RequestBody Lookup lookup, ApiRequest call) {
        if (lookup.queries().size() > Lookup.MOST_QUERIES) {
            throw Refusal.invalid("a lookup can have at most " + Lookup.MOST_QUERIES + " queries");
        }
        String incarnation = replica.incarnation();
        String namespace = namespaceOf(call.state(), id, lookup);
        ClusterState state = call.await(Stream.concat(
                        Stream.of(BlockingQueryWatchScope.of(AclPolicyTable.TABLE)),
                        lookup.queries().stream().flatMap(query -> scopesOf(query, namespace)))
                .toArray(BlockingQueryWatchScope[]::new));
        namespaceOf(state, id, lookup); // the allocation may have ended during the wait
        Allocation allocation = state.allocations().require(lookup.allocationId());
        // A restored state may be older than what the task has already rendered. Answering from it would rewrite the
        // task's files and restart it.
        if (allocation.stray() || state.nodeCredentials().recovering() || !incarnation.equals(replica.incarnation())) {
            throw Refusal.conflict(
                    "the cluster's state was restored or lost, and does not account for this allocation yet");
        }
        BiPredicate<AclCapability, String> permitted = aclResolver.ofTask(allocation, lookup.task(), state);
        CallerPermissions bound = aclResolver.boundTo(allocation, lookup.task(), state);
        CatalogLookup catalog = new CatalogLookup(state, allocation, bound);
        KeyLookup keys = new KeyLookup(
                state.keys(),
                List.of(bound, aclResolver.of("", state)),
                path -> permitted.test(AclCapability.READ_VARIABLE, path));
        return new Lookup.Reply(
                state.index(),
                lookup.queries().stream()
                        .map(query -> answer(state, namespace, query, permitted, catalog, keys))
                        .toList(),
                incarnation);
    }

    /** A node reads only for allocations that it runs. */
    private static String namespaceOf(ClusterState state, String nodeId, Lookup lookup) {
        return state.allocations()
                .find(lookup.allocationId())
                .filter(allocation -> allocation.nodeId().equals(nodeId)
                        && !allocation.status().ended())
                .orElseThrow(() -> Refusal.notFound("running allocation", lookup.allocationId()))
                .job()
                .namespace();
    }

    private static Stream<BlockingQueryWatchScope> scopesOf(Lookup.Query query, String namespace) {
        return switch (query.kind()) {
            case KEY, KEY_TREE -> Stream.of(KeyLookup.scopeOf(query));
            case VARIABLE, KEY_VARIABLE -> Stream.of(VariableTable.scopeOf(namespace, query.name()));
            case VARIABLE_LIST, VARIABLE_TREE -> Stream.of(VariableTable.scopeOfNamespace(namespace));
            case SERVICE, SERVICE_LIST, NODE, NODE_LIST, DATACENTERS -> CatalogLookup.scopesOf(query, namespace);
        };
    }

    private Answer answer(
            ClusterState state,
            String namespace,
            Lookup.Query query,
            BiPredicate<AclCapability, String> permitted,
            CatalogLookup catalog,
            KeyLookup keys) {
        String name = query.name();
        if (query.kind() == Lookup.Kind.VARIABLE && !permitted.test(AclCapability.READ_VARIABLE, name)) {
            throw CallerPermissions.denied(
                    "a policy, bound to the job, that lets it read the variable " + Problems.quote(name));
        }
        return switch (query.kind()) {
            case KEY, KEY_TREE -> keys.answer(query);
            case VARIABLE, KEY_VARIABLE ->
                variables(state.variables().find(namespace, name).stream()
                        .filter(_ -> permitted.test(AclCapability.READ_VARIABLE, name))
                        .map(keyring::open));
            case VARIABLE_LIST ->
                variables(state.variables()
                        .withPrefix(namespace, name)
                        .filter(row -> permitted.test(AclCapability.LIST_VARIABLES, row.path()))
                        .map(VariableKeyring::describe));
            case VARIABLE_TREE ->
                variables(state.variables()
                        .withPrefix(namespace, name)
                        .filter(row -> name.isEmpty() || (row.path() + "/").startsWith(name + "/"))
                        .filter(row -> permitted.test(AclCapability.READ_VARIABLE, row.path()))
                        .map(keyring::open));
            case SERVICE, SERVICE_LIST, NODE, NODE_LIST, DATACENTERS -> catalog.answer(query);
        };
    }

    private static Answer variables(Stream<Variable> found) {
        return new Answer(found.toList(), List.of(), List.of());
    }
}
