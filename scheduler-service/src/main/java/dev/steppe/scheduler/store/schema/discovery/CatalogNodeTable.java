package dev.steppe.scheduler.store.schema.discovery;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The catalogue's machines. One without an agent has a row here. An agent's node is derived from its row in {@code agents},
 * and has a row here only for checks of the whole node.
 */
public record CatalogNodeTable(TableRows<String, CatalogNode> rows, NodeTable agents) {
    private static final SecondaryIndex<Boolean, CatalogNode, Integer> EXTERNAL =
            SecondaryIndex.on(node -> node.external() ? true : null);

    public static final Table<String, CatalogNode> TABLE = new Table<>(
            "catalog-node",
            String.class,
            CatalogNode.class,
            CatalogNode::id,
            CatalogNode::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(EXTERNAL));

    /** Whether an edit of an agent's node changes what the catalogue shows of it. */
    public static boolean differs(@Nullable Node before, @Nullable Node after) {
        return before == null || after == null || !CatalogNode.of(before).equals(CatalogNode.of(after));
    }

    public Optional<CatalogNode> find(String id) {
        return agents.find(id).map(this::derived).or(() -> rows.find(id));
    }

    public Stream<CatalogNode> all() {
        return Stream.concat(agents.all().stream().map(this::derived), external().stream());
    }

    public Collection<CatalogNode> external() {
        return rows.in(EXTERNAL, true);
    }

    public int count() {
        return agents.all().size() + external().size();
    }

    /** Names match in any case. Of several nodes with one name, this is the newest that is up. */
    public Optional<CatalogNode> named(String name) {
        return Stream.concat(
                        agents.all().stream()
                                .filter(node -> node.name().equalsIgnoreCase(name))
                                .map(this::derived),
                        external().stream().filter(node -> node.name().equalsIgnoreCase(name)))
                .max(CatalogNode.PREFERENCE);
    }

    /** The instance, with the health of its node counted in. */
    public ServiceInstance withNodeHealth(ServiceInstance instance) {
        ServiceHealth ofNode = find(instance.nodeId()).map(CatalogNode::health).orElse(ServiceHealth.PASSING);
        return ofNode == ServiceHealth.PASSING
                ? instance
                : instance.withHealth(instance.health().orWorse(ofNode));
    }

    private CatalogNode derived(Node node) {
        Optional<CatalogNode> row = rows.find(node.id());
        return CatalogNode.of(node)
                .with()
                .checks(row.map(CatalogNode::checks).orElse(List.of()))
                .createIndex(node.createIndex())
                .modifyIndex(Math.max(
                        node.modifyIndex(), row.map(CatalogNode::modifyIndex).orElse(0L)))
                .build();
    }
}
