package dev.steppe.scheduler.store.state;

import dev.steppe.model.node.Node;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The whole state of one region at one index: every table in {@link TableRegistry}, with its secondary indexes.
 *
 * <p>It is immutable, so any thread may keep and read it without a lock, and a request or a scheduling pass sees one
 * consistent moment. The tables are persistent maps: the next state shares all that did not change, so a write costs in
 * proportion to the rows that it touches and not to the size of the cluster.
 *
 * <p>The leader derives the next state with a {@link Transaction}, and a follower with {@link #replay}. Both give the
 * same rows at the same index. Secondary indexes are updated with each change and are never stored.
 */
public final class ClusterState implements StateTableReadAccess {
    public static final ClusterState EMPTY = new ClusterState(
            0, TableRegistry.TABLES.stream().map(TableRows::empty).toArray(TableRows<?, ?>[]::new), NodeIndex.EMPTY);

    /** What a new cluster begins with: nothing but the current feature version. {@link #EMPTY} is at version 1. */
    public static final ClusterState NEW =
            EMPTY.load(FeatureVersionRow.TABLE, List.of(new FeatureVersionRow(FeatureVersions.CURRENT, 0)), 0);

    private final long index;
    private final TableRows<?, ?>[] tables;
    /** Null until its first use in a state that was loaded, or replayed from such a one: a restart builds it only once. */
    private volatile @Nullable NodeIndex nodeIndex;

    ClusterState(long index, TableRows<?, ?>[] tables, @Nullable NodeIndex nodeIndex) {
        this.nodeIndex = nodeIndex;
        this.index = index;
        this.tables = tables;
    }

    public long index() {
        return index;
    }

    @Override
    @SuppressWarnings("unchecked") // each position holds the rows of the table declared there
    public <K extends Comparable<? super K>, V> TableRows<K, V> rows(Table<K, V> table) {
        return (TableRows<K, V>) tables[TableRegistry.positionOf(table)];
    }

    @Override
    public NodeIndex nodeIndex() {
        NodeIndex built = nodeIndex;
        if (built == null) {
            built = NodeIndex.EMPTY;
            for (Node node : nodes().all()) {
                built = built.with(
                        node.id(), node, allocations().usageOf(node.id()).used());
            }
            nodeIndex = built;
        }
        return built;
    }

    /** Applies what a journal entry holds. No rule runs here: the changes are already the effects. */
    public StateCommit replay(long at, Instant time, List<JournalChange> changes) {
        MutableNextState draft = new MutableNextState(this, at, nodeIndex);
        changes.forEach(draft::replay);
        return draft.commit(time);
    }

    /** Adds rows to a table whose last change was at {@code tableIndex}. */
    public <K extends Comparable<? super K>, V> ClusterState load(
            Table<K, V> table, Iterable<V> loaded, long tableIndex) {
        TableRows<K, V> rows = rows(table).at(tableIndex);
        for (V row : loaded) {
            K key = table.keyOf(row);
            rows = rows.apply(key, rows.get(key), row, tableIndex);
        }
        return with(table, rows);
    }

    /** The same state, but for one table. */
    public <K extends Comparable<? super K>, V> ClusterState with(Table<K, V> table, TableRows<K, V> rows) {
        TableRows<?, ?>[] changed = copyOfTables();
        changed[TableRegistry.positionOf(table)] = rows;
        return new ClusterState(index, changed, null);
    }

    /** The same rows at another index. */
    public ClusterState at(long newIndex) {
        return new ClusterState(newIndex, tables, nodeIndex);
    }

    TableRows<?, ?>[] copyOfTables() {
        return tables.clone();
    }
}
