package dev.steppe.scheduler.store.schema.rebalance;

import dev.steppe.model.Withers;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * One allocation that the latest rebalance moves.
 *
 * @param order its place in the plan. It may need room that an earlier move frees.
 * @param description why it was skipped or has failed, or empty
 * @param updatedAt when it got its status
 */
@Withers
@SinceFeatureVersion(2)
public record RebalanceMove(
        String allocationId,
        JobKey job,
        String group,
        int index,
        String fromNodeId,
        String toNodeId,
        MoveReason reason,
        int order,
        MoveStatus status,
        String description,
        Instant updatedAt,
        long modifyIndex)
        implements RebalanceMoveBuilder.With {
    private static final SecondaryIndex<JobKey, RebalanceMove, Integer> OPEN =
            SecondaryIndex.on(it -> it.status == MoveStatus.WAITING || it.status == MoveStatus.MOVING ? it.job : null);

    public static final Table<String, RebalanceMove> TABLE = new Table<>(
            "rebalance-move",
            String.class,
            RebalanceMove.class,
            RebalanceMove::allocationId,
            RebalanceMove::modifyIndex,
            (row, _, index, now) -> row.withUpdatedAt(now).withModifyIndex(index),
            List.of(OPEN));

    public enum MoveReason {
        /** The group's spreads and affinities prefer the other node. */
        PREFERENCE,
        /** The other node has fewer of the group's allocations. */
        SEPARATION,
        PACKING
    }

    public enum MoveStatus {
        WAITING,
        MOVING,
        DONE,
        /** The allocation was left as it is. */
        SKIPPED,
        FAILED
    }

    public static RebalanceMove of(Allocation allocation, String toNodeId, MoveReason reason, int order) {
        return new RebalanceMove(
                allocation.id(),
                allocation.job(),
                allocation.group(),
                allocation.index(),
                allocation.nodeId(),
                toNodeId,
                reason,
                order,
                MoveStatus.WAITING,
                "",
                Instant.EPOCH,
                0);
    }

    /** The node that the allocation is being moved to, or empty. */
    public static String destinationOf(TableReader state, Allocation allocation) {
        RebalanceMove move = state.rows(TABLE).get(allocation.id());
        return move != null && move.status == MoveStatus.MOVING ? move.toNodeId : "";
    }

    /** The moves that wait or are under way, in order. */
    public static List<RebalanceMove> open(TableReader state) {
        return state.rows(TABLE)
                .groupsOf(OPEN)
                .flatMap(Collection::stream)
                .sorted(Comparator.comparingInt(RebalanceMove::order))
                .toList();
    }

    public static boolean anyOpen(TableReader state) {
        return !state.rows(TABLE).groupNames(OPEN).isEmpty();
    }

    public static Collection<RebalanceMove> openOf(TableReader state, JobKey job) {
        return state.rows(TABLE).in(OPEN, job);
    }

    public RebalanceMove ended(MoveStatus how, String why) {
        return withStatus(how).withDescription(why);
    }
}
