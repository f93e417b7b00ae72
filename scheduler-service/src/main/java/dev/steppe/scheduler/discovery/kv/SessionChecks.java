package dev.steppe.scheduler.discovery.kv;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Problems;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.table.Table;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The node and the checks that a session lives by. */
final class SessionChecks {
    /** Consul's name for the check that a node is alive. */
    static final String NODE_ALIVE = "serfHealth";

    private SessionChecks() {}

    /** Why a session on this node with these checks cannot go on, if it cannot. */
    static Optional<String> failure(StateTableReadAccess state, String nodeName, List<String> checks) {
        return failure(passingChecks(state, nodeName), nodeName, checks);
    }

    static Stream<LockSession> brokenOn(StateTableReadAccess state, String nodeName) {
        Collection<LockSession> sessions = state.rows(LockSession.TABLE).in(LockSession.BY_NODE, nodeName);
        if (sessions.isEmpty()) {
            return Stream.empty();
        }
        Optional<Set<String>> passing = passingChecks(state, nodeName);
        return sessions.stream()
                .filter(session -> failure(passing, nodeName, session.checks()).isPresent());
    }

    /** The names of the nodes whose sessions this commit may have broken. */
    static Stream<String> nodesChangedBy(StateCommit commit) {
        return Stream.of(
                        before(commit, NodeTable.TABLE).map(Node::name),
                        before(commit, CatalogNodeTable.TABLE).map(CatalogNode::name),
                        before(commit, ServiceCatalogTable.TABLE).map(ServiceInstance::nodeName))
                .flatMap(names -> names);
    }

    private static <K extends Comparable<? super K>, V> Stream<V> before(StateCommit commit, Table<K, V> table) {
        return commit.edits(table).stream()
                .filter(edit -> edit.before() != null)
                .map(edit -> requireNonNull(edit.before()));
    }

    private static Optional<String> failure(Optional<Set<String>> passing, String nodeName, List<String> checks) {
        return passing.isEmpty()
                ? Optional.of("there is no node " + Problems.quote(nodeName))
                : checks.stream()
                        .filter(check -> !passing.get().contains(check))
                        .findFirst()
                        .map(check -> "the check %s is critical, or not on node %s"
                                .formatted(Problems.quote(check), Problems.quote(nodeName)));
    }

    /** The IDs of the node's checks that are not critical, if there is such a node. */
    private static Optional<Set<String>> passingChecks(StateTableReadAccess state, String nodeName) {
        return state.catalogNodes().named(nodeName).map(node -> {
            Stream<CheckStatus> ofServices =
                    state.catalog().onNode(node.id()).stream().flatMap(instance -> instance.checks().stream());
            Stream<String> passing = Stream.concat(node.checks().stream(), ofServices)
                    .filter(check -> check.status() != ServiceHealth.CRITICAL)
                    .map(CheckStatus::id);
            return Stream.concat(passing, node.down() || node.external() ? Stream.empty() : Stream.of(NODE_ALIVE))
                    .collect(Collectors.toSet());
        });
    }
}
