package dev.steppe.scheduler.store.state;

import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The next state while it is being built, and the net edit to each row so far. */
final class MutableNextState implements StateTableReadAccess {
    private final ClusterState base;
    private final long index;
    private final TableRows<?, ?>[] tables;
    private final Map<BlockingQueryWatchScope, RowEdit<?, ?>> edits = new LinkedHashMap<>();
    private final List<JournalChange.Report> replayedReports = new ArrayList<>();
    /** The nodes that have changed, or whose usage has, since {@link #nodeIndex} was last brought up to date. */
    private final Set<String> changedNodeIds = new HashSet<>();

    private @Nullable NodeIndex nodeIndex;

    /** @param nodeIndex that of {@code base}, or null to leave the next state's until its first use */
    MutableNextState(ClusterState base, long index, @Nullable NodeIndex nodeIndex) {
        this.base = base;
        this.index = index;
        this.tables = base.copyOfTables();
        this.nodeIndex = nodeIndex;
    }

    long index() {
        return index;
    }

    @Override
    @SuppressWarnings("unchecked") // each position holds the rows of the table declared there
    public <K extends Comparable<? super K>, V> TableRows<K, V> rows(Table<K, V> table) {
        return (TableRows<K, V>) tables[TableRegistry.positionOf(table)];
    }

    @Override
    public NodeIndex nodeIndex() {
        NodeIndex updated = nodeIndex != null ? nodeIndex : base.nodeIndex();
        for (String id : changedNodeIds) {
            updated = updated.with(
                    id, nodes().rows().get(id), allocations().usageOf(id).used());
        }
        changedNodeIds.clear();
        nodeIndex = updated;
        return updated;
    }

    /** Replaces the row {@code current}, which must be what the table holds now. */
    <K extends Comparable<? super K>, V> void replace(
            Table<K, V> table, K key, @Nullable V current, @Nullable V after) {
        if (current == null && after == null) {
            return;
        }
        BlockingQueryWatchScope row = BlockingQueryWatchScope.of(table, key);
        V original = edits.containsKey(row) ? base.rows(table).get(key) : current;
        if (original == null && after == null) {
            edits.remove(row);
        } else {
            edits.put(row, new RowEdit<>(table, key, original, after));
        }
        tables[TableRegistry.positionOf(table)] = rows(table).apply(key, current, after, index);
        noteChangedNode(current);
        noteChangedNode(after);
    }

    private void noteChangedNode(@Nullable Object row) {
        if (row instanceof Node node) {
            changedNodeIds.add(node.id());
        } else if (row instanceof Allocation allocation) {
            changedNodeIds.add(allocation.nodeId());
        }
    }

    void replay(JournalChange change) {
        switch (change) {
            case JournalChange.Put<?, ?> put -> replay(put);
            case JournalChange.Delete<?, ?> delete -> replay(delete);
            case JournalChange.Report report -> replayedReports.add(report);
        }
    }

    <K extends Comparable<? super K>, V> List<RowEdit<K, V>> edits(Table<K, V> table) {
        return rows(table).index() == index ? StateCommit.select(edits.values(), table) : List.of();
    }

    ClusterState state() {
        return new ClusterState(index, tables.clone(), nodeIndex == null ? null : nodeIndex());
    }

    StateCommit commit(Instant time) {
        for (JournalChange.Report change : replayedReports) {
            Allocation current = allocations().require(change.allocationId());
            replace(AllocationTable.TABLE, current.id(), current, current.reported(change.report(), index, time));
        }
        return new StateCommit(base, state(), time, List.copyOf(edits.values()));
    }

    private <K extends Comparable<? super K>, V> void replay(JournalChange.Put<K, V> put) {
        K key = put.table().keyOf(put.row());
        replace(put.table(), key, rows(put.table()).get(key), put.row());
    }

    private <K extends Comparable<? super K>, V> void replay(JournalChange.Delete<K, V> delete) {
        replace(delete.table(), delete.key(), rows(delete.table()).get(delete.key()), null);
    }
}
