package dev.steppe.scheduler.store.schema.rebalance;

import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The latest rebalance. It stays, with its {@linkplain RebalanceMove moves}, until the next one starts.
 *
 * @param pack whether it empties nodes, rather than restoring spreads
 * @param emptiedNodeIds the nodes that its moves are to empty
 * @param truncated whether its plan is incomplete, so that another run may find more moves
 * @param updatedAt when it or one of its moves last changed
 */
@Withers
@SinceFeatureVersion(2)
public record Rebalance(
        String id,
        RebalanceStatus status,
        boolean pack,
        List<String> emptiedNodeIds,
        boolean truncated,
        Instant startedAt,
        Instant updatedAt,
        long modifyIndex)
        implements RebalanceBuilder.With {
    private static final String KEY = "latest";

    public static final Table<String, Rebalance> TABLE = new Table<>(
            "rebalance",
            String.class,
            Rebalance.class,
            _ -> KEY,
            Rebalance::modifyIndex,
            (row, _, index, now) -> row.withUpdatedAt(now).withModifyIndex(index),
            List.of());

    public enum RebalanceStatus {
        RUNNING,
        /** Every move has ended, though not each need have succeeded. */
        COMPLETE,
        CANCELED
    }

    public static Optional<Rebalance> latest(TableReader state) {
        return state.rows(TABLE).find(KEY);
    }

    public static Optional<Rebalance> running(TableReader state) {
        return latest(state).filter(it -> it.status == RebalanceStatus.RUNNING);
    }
}
