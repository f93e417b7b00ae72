package dev.steppe.scheduler.scheduling;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFitChecker;
import dev.steppe.scheduler.scheduling.place.feasibility.VolumeChecker;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.schema.quota.QuotaCharge;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks a plan's steps in order against the current state, and collects the rows of the steps that pass. */
final class PlanValidator {
    private final StateTableReadAccess state;
    private final Plan.Basis basis;
    private final ConcurrentlyClaimedAllocationNames claims;
    private final Map<String, Integer> groupCounts = new HashMap<>();
    private final Map<String, Allocation> rows = new LinkedHashMap<>();
    private final Map<String, NodeResourceUsage> usageByNode = new HashMap<>();
    private final Set<String> rejectedNodes = new TreeSet<>();
    private final Set<JobKey> preemptedJobs = new TreeSet<>();
    private final List<Allocation> claimants = new ArrayList<>();
    private final VolumeChecker volumes;

    /** The allocations that the placement under review would stop. */
    private final Set<String> leaving = new HashSet<>();
    /** Whether a multi-region job still waits for this region's turn. Its new counts do not apply until then. */
    private final boolean awaitsTurn;

    private final @Nullable QuotaLedger quota;

    private boolean complete = true;
    /**
     * True once a planned stop was rejected. Later placements counted on the room that it would free, and on its
     * absence for {@code distinct_hosts}, so they are rejected too.
     */
    private boolean stopRejected;

    PlanValidator(StateTableReadAccess state, Plan plan, ConcurrentlyClaimedAllocationNames claims) {
        this.state = state;
        this.basis = plan.basis();
        this.claims = claims;
        this.quota = state.quotas().isEmpty()
                ? null
                : state.jobs()
                        .find(basis.job())
                        .map(job -> state.quotas().ledgerOf(job.namespace(), job.region()))
                        .orElse(null);
        this.volumes = new VolumeChecker(
                state, basis.job(), it -> rows.getOrDefault(it.id(), it).live() && !leaving.contains(it.id()));
        this.awaitsTurn = state.jobs()
                .stored(basis.job())
                .filter(job -> DeploymentRules.awaitsTurn(DeploymentRules.currentOf(state, job)))
                .isPresent();
        state.jobs()
                .find(basis.job())
                .ifPresent(job -> job.taskGroups().forEach(group -> groupCounts.put(group.name(), group.count())));
    }

    boolean complete() {
        return complete;
    }

    Collection<Allocation> rows() {
        return rows.values();
    }

    /** The new allocations that ask for volumes. */
    List<Allocation> claimants() {
        return claimants;
    }

    List<String> rejectedNodes() {
        return List.copyOf(rejectedNodes);
    }

    Set<JobKey> preemptedJobs() {
        return preemptedJobs;
    }

    void amend(AllocationChange change) {
        Allocation row = current(change.allocationId());
        if (row == null) {
            // It has ended and been collected. A plan that meant to keep it has left its slot empty.
            complete &= change.kind().stops();
            return;
        }
        if (change.kind() == AllocationChange.ChangeKind.TRIM && withinCount(row)) {
            // The count has gone up again, and that change brings an evaluation of its own.
            skip(change);
        } else if (isStillValid(change, row)) {
            put(row, change.applyTo(row));
        } else {
            complete = false;
            skip(change);
        }
    }

    void place(Plan.PlannedPlacement placement) {
        Allocation placed = placement.allocation();
        AllocationChange predecessorChange = placement.predecessor();
        Allocation previous = predecessorChange == null ? null : current(predecessorChange.allocationId());
        if (!placed.canary() && !awaitsTurn && !withinCount(placed)) {
            skip(predecessorChange);
            return;
        }
        boolean predecessorValid = predecessorChange == null
                || (previous != null && isStillValid(predecessorChange, previous) && !surgeMayHaveEnded(previous));
        if (stopRejected || !predecessorValid || claims.conflictsWith(placed) || !releaseExists(placed)) {
            complete = false;
            skip(predecessorChange);
            return;
        }
        List<Allocation> victims = placed.lineage().preempted().stream()
                .flatMap(id -> Stream.ofNullable(current(id)))
                .filter(Allocation::live)
                .toList();
        Allocation replaced =
                predecessorChange != null && predecessorChange.kind().stops() ? previous : null;
        boolean fits = fits(placed, replaced, victims);
        if (!fits || !isWithinQuota(placed, replaced) || !reserveVolumes(placed, replaced, victims)) {
            complete = false;
            if (!fits) {
                rejectedNodes.add(placed.nodeId());
            }
            stopRejected = !victims.isEmpty();
            skip(predecessorChange);
            return;
        }
        // A surging allocation hands over later, if its replacement becomes healthy.
        if (predecessorChange != null
                && previous != null
                && (predecessorChange.kind().stops() || !previous.surging())) {
            Allocation handedOver = predecessorChange.applyTo(previous);
            put(previous, handedOver.withLineage(handedOver.lineage().withNextId(placed.id())));
        }
        victims.forEach(victim -> evict(victim, placed));
        put(null, placed);
    }

    private boolean isStillValid(AllocationChange change, Allocation row) {
        boolean starting = change.seenStatus() == ClientStatus.PENDING && row.status() == ClientStatus.RUNNING;
        boolean dependsOnNodeStatus = change.kind() == AllocationChange.ChangeKind.LOSE
                || change.kind() == AllocationChange.ChangeKind.DISCONNECT;
        return row.allocModifyIndex() <= basis.index()
                && (row.status() == change.seenStatus() || starting)
                && !(dependsOnNodeStatus && nodeReconnected(row.nodeId()));
    }

    /** A node that is purged loses the drain that asked for the surge, before the mark is taken off. */
    private boolean surgeMayHaveEnded(Allocation original) {
        Node node = state.nodes().rows().get(original.nodeId());
        return original.surging() && (node == null || node.createIndex() > basis.index());
    }

    private boolean nodeReconnected(String nodeId) {
        Node node = state.nodes().rows().get(nodeId);
        return node != null && node.status() == NodeStatus.READY && node.modifyIndex() > basis.index();
    }

    private boolean fits(Allocation placed, @Nullable Allocation replaced, List<Allocation> victims) {
        Node node = state.nodes().rows().get(placed.nodeId());
        // A node that has changed at all may no longer meet the constraints that it was chosen by.
        if (node == null || !node.schedulable() || node.modifyIndex() > basis.index()) {
            return false;
        }
        NodeResourceUsage usage = usageOf(node.id());
        if (replaced != null && replaced.live() && replaced.nodeId().equals(node.id())) {
            usage = usage.minus(replaced.grant());
        }
        for (Allocation victim : victims) {
            usage = usage.minus(victim.grant());
        }
        return NodeFitChecker.check(node, usage, placed.grant()).isEmpty();
    }

    /** Nothing is preempted to make room in a quota, so a placement's victims do not count for it. */
    private boolean isWithinQuota(Allocation placed, @Nullable Allocation replaced) {
        return quota == null
                || quota.shortfalls(quota.chargeOf(placed)
                                .minus(replaced == null ? QuotaCharge.NONE : quota.chargeOf(replaced)))
                        .isEmpty();
    }

    /** Another job's plan may have claimed a volume meanwhile, on any node. */
    private boolean reserveVolumes(Allocation placed, @Nullable Allocation replaced, List<Allocation> victims) {
        TaskGroup group = state.releases().groupOf(placed);
        if (group.volumes().isEmpty()) {
            return true;
        }
        leaving.clear();
        Stream.concat(Stream.ofNullable(replaced), victims.stream()).forEach(it -> leaving.add(it.id()));
        Node node = state.nodes().require(placed.nodeId());
        if (volumes.veto(group, placed.index(), node) != null) {
            return false;
        }
        volumes.reserve(group, placed.index(), node);
        claimants.add(placed);
        return true;
    }

    private void evict(Allocation victim, Allocation preemptor) {
        put(
                victim,
                victim.with()
                        .desired(DesiredStatus.EVICT)
                        .desiredDescription("Preempted by alloc ID " + preemptor.id())
                        .lineage(victim.lineage().withPreemptedBy(preemptor.id()))
                        .build());
        preemptedJobs.add(victim.job());
    }

    private void skip(@Nullable AllocationChange change) {
        if (change != null && change.kind().stops()) {
            Allocation row = current(change.allocationId());
            stopRejected |= row != null && row.live();
        }
    }

    private void put(@Nullable Allocation before, Allocation after) {
        boolean wasLive = before != null && before.live();
        if (wasLive != after.live()) {
            NodeResourceUsage usage = usageOf(after.nodeId());
            usageByNode.put(after.nodeId(), wasLive ? usage.minus(after.grant()) : usage.plus(after.grant()));
        }
        if (quota != null) {
            Optional.ofNullable(before).ifPresent(quota::release);
            quota.add(after);
        }
        rows.put(after.id(), after);
    }

    private boolean withinCount(Allocation allocation) {
        return allocation.index() < groupCounts.getOrDefault(allocation.group(), 0);
    }

    private boolean releaseExists(Allocation placed) {
        return placed.release() == basis.release()
                || (!placed.foreignRelease() && state.releases().exists(placed.job(), placed.release()));
    }

    private @Nullable Allocation current(String id) {
        Allocation changed = rows.get(id);
        return changed != null ? changed : state.allocations().rows().get(id);
    }

    private NodeResourceUsage usageOf(String nodeId) {
        NodeResourceUsage changed = usageByNode.get(nodeId);
        return changed != null ? changed : state.allocations().usageOf(nodeId);
    }
}
