package dev.steppe.scheduler.scheduling.reconcile.result;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationLineage;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A change to an allocation that exists. It names the change rather than the result, so that it can be made to the
 * current row without overwriting a newer report.
 *
 * @param seenStatus the allocation's client status when the change was planned
 * @param reason becomes the allocation's description, if it is stopped
 * @param graceEnds until when the allocation may still be running on its unreachable node
 */
public record AllocationChange(
        String allocationId,
        ClientStatus seenStatus,
        ChangeKind kind,
        String reason,
        @Nullable Instant graceEnds,
        @Nullable WakeUp wakeUp,
        @Nullable UpdateTarget target) {

    public enum ChangeKind {
        STOP,
        /** Stops the allocation because its index is beyond the count. */
        TRIM,
        /** Stops the allocation because another one holds its slot. */
        GIVE_WAY,
        /** Stops the allocation and marks it as lost. */
        LOSE,
        /** Marks the allocation as unknown: its node is disconnected, but may come back. */
        DISCONNECT,
        /** Keeps an allocation that has reconnected, or that was found after a restore. */
        RECONNECT,
        /** Records when a failed allocation is to be rescheduled. */
        POSTPONE,
        /** Moves the allocation to another release or deployment without a restart. */
        UPDATE,
        /** Changes nothing, but makes the plan applier check that the allocation is as the worker saw it. */
        KEEP;

        public boolean stops() {
            return this == STOP || this == TRIM || this == GIVE_WAY || this == LOSE;
        }
    }

    /** The evaluation that will look at an allocation again, and when. */
    public record WakeUp(String evalId, Instant time) {}

    /** What an allocation is updated to. */
    public record UpdateTarget(long release, long jobVersion, String deploymentId, String evalId) {}

    public static AllocationChange of(Allocation allocation, ChangeKind kind, String reason) {
        return new AllocationChange(allocation.id(), allocation.status(), kind, reason, null, null, null);
    }

    public static AllocationChange withGracePeriod(Allocation allocation, ChangeKind kind, Instant graceEnds) {
        String reason = kind == ChangeKind.LOSE ? AllocationStopReasons.LOST : AllocationStopReasons.UNKNOWN;
        return new AllocationChange(allocation.id(), allocation.status(), kind, reason, graceEnds, null, null);
    }

    public static AllocationChange postpone(Allocation allocation, WakeUp wakeUp) {
        return new AllocationChange(allocation.id(), allocation.status(), ChangeKind.POSTPONE, "", null, wakeUp, null);
    }

    public static AllocationChange update(Allocation allocation, UpdateTarget target) {
        return new AllocationChange(allocation.id(), allocation.status(), ChangeKind.UPDATE, "", null, null, target);
    }

    public Allocation applyTo(Allocation row) {
        AllocationLineage lineage = row.lineage();
        return switch (kind) {
            case STOP, TRIM -> stopped(row);
            case GIVE_WAY -> stopped(row).withLineage(lineage.withGaveWay(true));
            case LOSE -> withClientStatus(stopped(row), ClientStatus.LOST);
            // From now on the group's disconnect block says which of two allocations stays.
            case DISCONNECT -> withClientStatus(row.withSurge(null), ClientStatus.UNKNOWN);
            case RECONNECT -> adopted(row).withLineage(lineage.withNextId("").withGraceEnds(null));
            case POSTPONE -> {
                WakeUp due = requireNonNull(wakeUp);
                yield row.withLineage(lineage.withFollowUpEvalId(due.evalId()).withRescheduleAt(due.time()));
            }
            case UPDATE -> updated(row, requireNonNull(target));
            case KEEP -> row;
        };
    }

    private static Allocation adopted(Allocation row) {
        return row.stray() && !row.foreignRelease() ? row.withStray(false).withDesiredDescription("") : row;
    }

    private Allocation stopped(Allocation row) {
        return row.desired() == DesiredStatus.RUN ? row.stopped(reason) : row;
    }

    private Allocation withClientStatus(Allocation row, ClientStatus status) {
        Allocation updated = row.withReport(row.report().withStatus(status).withDescription(reason));
        return graceEnds == null ? updated : updated.withLineage(row.lineage().withGraceEnds(graceEnds));
    }

    private static Allocation updated(Allocation row, UpdateTarget target) {
        return adopted(row.withRelease(target.release()))
                .with()
                .jobVersion(target.jobVersion())
                .deploymentId(target.deploymentId())
                .evalId(target.evalId())
                .build();
    }
}
