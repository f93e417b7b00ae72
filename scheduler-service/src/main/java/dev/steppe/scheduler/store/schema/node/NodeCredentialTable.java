package dev.steppe.scheduler.store.schema.node;

import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Each node's secret hash, and whether it must still report its allocations after a restore. Kept apart from {@link
 * NodeTable}, so that no reply or event can carry the hash.
 */
public record NodeCredentialTable(TableRows<String, NodeCredentialRow> rows) {
    private static final SecondaryIndex<Boolean, NodeCredentialRow, Integer> IN_RECOVERY =
            SecondaryIndex.on(row -> (row.awaited() || row.othersDueBy() != null) ? true : null);

    public static final Table<String, NodeCredentialRow> TABLE = new Table<>(
            "node-key",
            String.class,
            NodeCredentialRow.class,
            NodeCredentialRow::nodeId,
            NodeCredentialRow::index,
            (row, before, index, now) -> row,
            List.of(IN_RECOVERY));

    /**
     * @param passive the node sends no heartbeats
     * @param awaited the state was restored or lost, and the node has yet to report what it runs
     * @param othersDueBy until when nodes that the state does not list may still turn up with running tasks
     */
    public record NodeCredentialRow(
            String nodeId,
            String secretHash,
            boolean passive,
            long index,
            @SinceFeatureVersion(2) boolean awaited,
            @SinceFeatureVersion(2) @Nullable Instant othersDueBy) {

        public NodeCredentialRow(String nodeId, String secretHash, boolean passive, long index) {
            this(nodeId, secretHash, passive, index, false, null);
        }

        public NodeCredentialRow waiting(boolean forThisNode, @Nullable Instant forOthersUntil) {
            return new NodeCredentialRow(nodeId, secretHash, passive, index, forThisNode, forOthersUntil);
        }
    }

    public Optional<NodeCredentialRow> find(String nodeId) {
        return rows.find(nodeId);
    }

    public boolean isAwaited(String nodeId) {
        return find(nodeId).filter(NodeCredentialRow::awaited).isPresent();
    }

    /** The rows that hold up a recovery. */
    public Collection<NodeCredentialRow> inRecovery() {
        return rows.in(IN_RECOVERY, true);
    }

    /** Whether tasks may be running that the state does not show. Nothing is scheduled meanwhile. */
    public boolean recovering() {
        return !inRecovery().isEmpty();
    }
}
