package dev.steppe.scheduler.scheduling.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationStopReasons;
import dev.steppe.scheduler.scheduling.reconcile.result.ReconcileResult;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;

/** Marks the allocations of down or disconnected nodes as lost or unknown, by their groups' disconnect settings. */
final class DisconnectedAllocationMarker {
    private final StateTableReadAccess state;
    private final Instant now;
    private final ReconcileResult result;
    private final Map<String, Instant> graceEndsById = new TreeMap<>();

    DisconnectedAllocationMarker(StateTableReadAccess state, Instant now, ReconcileResult result) {
        this.state = state;
        this.now = now;
        this.result = result;
    }

    /** Requests an evaluation for the time when each unknown allocation that is still wanted runs out of grace. */
    void scheduleTimeouts() {
        result.stopping().forEach(allocation -> graceEndsById.remove(allocation.id()));
        graceEndsById.values().forEach(graceEnds -> result.wakeAt(graceEnds, Trigger.MAX_DISCONNECT_TIMEOUT));
    }

    /** Returns the allocation as it will be once its node's status is taken into account. */
    Allocation review(Allocation allocation) {
        if (allocation.status().ended()) {
            return allocation;
        }
        Node node = state.nodes().rows().get(allocation.nodeId());
        if (node == null) {
            return markLost(allocation);
        }
        if (allocation.status() == ClientStatus.UNKNOWN) {
            return reviewUnknown(allocation, node);
        }
        if (node.status() == NodeStatus.READY) {
            return allocation;
        }
        TaskGroup group = state.releases().groupOf(allocation);
        if (mayReconnect(allocation, node) && !group.replacesDisconnected()) {
            Instant stopsBy = node.statusChangedAt().plus(requireNonNullElse(group.stopOnClientAfter(), Duration.ZERO));
            return result.amend(
                    allocation,
                    AllocationChange.withGracePeriod(allocation, AllocationChange.ChangeKind.DISCONNECT, stopsBy));
        }
        if (mayReconnect(allocation, node) && group.lostAfter() != null) {
            return startGracePeriod(allocation, AllocationChange.ChangeKind.DISCONNECT, node, group.lostAfter());
        }
        return group.stopOnClientAfter() == null
                ? markLost(allocation)
                : startGracePeriod(allocation, AllocationChange.ChangeKind.LOSE, node, group.stopOnClientAfter());
    }

    private Allocation reviewUnknown(Allocation allocation, Node node) {
        if (mayReconnect(allocation, node)
                && !state.releases().groupOf(allocation).replacesDisconnected()) {
            return allocation;
        }
        Instant graceEnds = allocation.lineage().graceEnds();
        if (graceEnds == null || !now.isBefore(graceEnds) || !mayReconnect(allocation, node)) {
            return markLost(allocation);
        }
        graceEndsById.put(allocation.id(), graceEnds);
        return allocation;
    }

    private static boolean mayReconnect(Allocation allocation, Node node) {
        return node.status() != NodeStatus.DOWN
                && allocation.live()
                && !allocation.transition().migrate();
    }

    private Allocation startGracePeriod(
            Allocation allocation, AllocationChange.ChangeKind kind, Node node, Duration grace) {
        Instant graceEnds = node.statusChangedAt().plus(grace);
        if (!now.isBefore(graceEnds)) {
            return markLost(allocation);
        }
        if (kind == AllocationChange.ChangeKind.DISCONNECT) {
            graceEndsById.put(allocation.id(), graceEnds);
        }
        return result.amend(allocation, AllocationChange.withGracePeriod(allocation, kind, graceEnds));
    }

    private Allocation markLost(Allocation allocation) {
        return result.amend(
                allocation,
                AllocationChange.of(allocation, AllocationChange.ChangeKind.LOSE, AllocationStopReasons.LOST));
    }
}
