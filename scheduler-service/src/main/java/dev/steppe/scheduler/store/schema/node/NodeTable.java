package dev.steppe.scheduler.store.schema.node;

import dev.steppe.model.Refusal;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public record NodeTable(TableRows<String, Node> rows) {
    /** The detail of a node's event that holds the index at which it was stored. */
    public static final String EVENT_INDEX = "index";

    private static final SecondaryIndex<Boolean, Node, Integer> DRAINING =
            SecondaryIndex.on(node -> node.drainStrategy() == null ? null : true);
    private static final SecondaryIndex<Boolean, Node, Integer> WITH_CONTROLLERS =
            SecondaryIndex.on(node -> node.csiPlugins().stream().anyMatch(CsiPluginInstance::controller) ? true : null);

    public static final Table<String, Node> TABLE = new Table<>(
            "node",
            String.class,
            Node.class,
            Node::id,
            Node::modifyIndex,
            (row, before, index, now) -> withEventIndexes(row, before, index)
                    .withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(DRAINING, WITH_CONTROLLERS));

    public Optional<Node> find(String id) {
        return rows.find(id);
    }

    public Node require(String id) {
        return find(id).orElseThrow(() -> Refusal.notFound("node", id));
    }

    public Collection<Node> all() {
        return rows.all();
    }

    public Stream<Node> withPrefix(String prefix) {
        return rows.range(prefix, id -> id.startsWith(prefix));
    }

    public Collection<Node> draining() {
        return rows.in(DRAINING, true);
    }

    /** The ready nodes on which a CSI plug-in has a healthy controller, in the order of their IDs. */
    public Stream<Node> withController(String pluginId) {
        return rows.in(WITH_CONTROLLERS, true).stream()
                .filter(node -> node.status() == NodeStatus.READY
                        && CsiPluginInstance.on(node, pluginId, true)
                                .filter(CsiPluginInstance::healthy)
                                .isPresent());
    }

    private static Node withEventIndexes(Node row, @Nullable Node before, long index) {
        List<Node.Event> known = before == null ? List.of() : before.events();
        return row.events().equals(known)
                ? row
                : row.withEvents(row.events().stream()
                        .map(event -> known.contains(event) ? event : at(index, event))
                        .toList());
    }

    private static Node.Event at(long index, Node.Event event) {
        Map<String, String> details = new HashMap<>(event.details());
        details.putIfAbsent(EVENT_INDEX, Long.toString(index));
        return new Node.Event(event.subsystem(), event.message(), Map.copyOf(details), event.timestamp());
    }
}
