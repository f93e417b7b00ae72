package dev.steppe.scheduler.scheduling;

import dev.steppe.model.Ids;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.EphemeralDisk;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.AllocationPlacementHints;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.scheduling.place.PlacementResult;
import dev.steppe.scheduler.scheduling.place.feasibility.VolumeChecker;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.PlacementRequest;
import dev.steppe.scheduler.scheduling.reconcile.result.ReconcileResult;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationLineage;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds a node for one placement request after another, taking the earlier placements of the plan into account. */
final class PlacementNodeChooser {
    private final ClusterState state;
    private final String evalId;
    private final ReconcileResult reconciled;
    private final Instant now;
    private final RandomGenerator random;
    private final boolean scatter;
    private final List<Plan.PlannedPlacement> placements = new ArrayList<>();
    private @Nullable JobPlacer placer;
    private long placerRelease;
    private @Nullable QuotaLedger quota;

    /** Where each allocation's earlier replacements were placed, by its ID. Only a surge asks. */
    private @Nullable Map<String, Set<String>> triedNodes;

    PlacementNodeChooser(
            ClusterState state,
            String evalId,
            ReconcileResult reconciled,
            Instant now,
            RandomGenerator random,
            boolean scatter) {
        this.state = state;
        this.evalId = evalId;
        this.reconciled = reconciled;
        this.now = now;
        this.random = random;
        this.scatter = scatter;
    }

    List<Plan.PlannedPlacement> placements() {
        return placements;
    }

    Instant now() {
        return now;
    }

    PlacementResult place(PlacementRequest request) {
        JobPlacer current = placerFor(request);
        PlacementRequest.Handover handover = request.handover();
        Allocation toStop = handover != null
                        && handover.change().kind().stops()
                        && handover.previous().live()
                ? handover.previous()
                : null;
        if (toStop != null) {
            current.release(toStop);
            if (quota != null) {
                quota.release(toStop);
            }
        }
        PlacementResult placement = request.nodeId().isEmpty()
                ? current.place(request.group(), hints(request, current))
                : current.placeOn(request.group(), state.nodes().require(request.nodeId()));
        if (placement instanceof PlacementResult.NodeFound placed) {
            Allocation allocation = allocation(request, placed);
            placements.add(new Plan.PlannedPlacement(allocation, handover == null ? null : handover.change()));
            if (quota != null) {
                placed.preempted().forEach(quota::release);
                quota.add(allocation);
            }
        } else if (toStop != null) {
            current.keep(toStop);
            if (quota != null) {
                quota.add(toStop);
            }
        }
        return placement;
    }

    private AllocationPlacementHints hints(PlacementRequest request, JobPlacer current) {
        PlacementRequest.Handover handover = request.handover();
        if (handover == null) {
            return AllocationPlacementHints.of(request.index());
        }
        Allocation previous = handover.previous();
        String destination = RebalanceMove.destinationOf(state, previous);
        if (handover.surges()) {
            return hintsBeside(previous, destination, request, current);
        }
        Set<String> failedOn = previous.status() == ClientStatus.FAILED
                ? handover.reschedules().stream()
                        .map(AllocationLineage.Reschedule::prevNodeId)
                        .collect(Collectors.toSet())
                : Set.of();
        EphemeralDisk disk = request.group().ephemeralDisk();
        return new AllocationPlacementHints(
                request.index(),
                destination.isEmpty() && (disk.sticky() || disk.migrate()) ? previous.nodeId() : destination,
                failedOn);
    }

    /** Spreads count the original as gone, as it soon will be. Hard rules count it, since both run for a while. */
    private AllocationPlacementHints hintsBeside(
            Allocation original, String destination, PlacementRequest request, JobPlacer current) {
        if (triedNodes == null) {
            triedNodes = state.allocations().ofJob(original.job()).stream()
                    .collect(Collectors.groupingBy(
                            it -> it.lineage().previousId(),
                            Collectors.mapping(Allocation::nodeId, Collectors.toSet())));
        }
        Set<String> tried = triedNodes.getOrDefault(original.id(), Set.of());
        AllocationPlacementHints hints =
                new AllocationPlacementHints(request.index(), destination, tried, original.nodeId());
        if (!destination.isEmpty()) {
            return hints;
        }
        current.release(original);
        String best = current.best(request.group(), request.index(), hints.avoidedNodeIds())
                .map(Node::id)
                .orElse("");
        current.keep(original);
        return new AllocationPlacementHints(request.index(), best, tried, original.nodeId());
    }

    private Allocation allocation(PlacementRequest request, PlacementResult.NodeFound placed) {
        Allocation allocation = Allocation.placed(
                Ids.next(random),
                request.job(),
                request.release(),
                request.group().name(),
                request.index(),
                placed.nodeId(),
                evalId,
                placed.grant(),
                placed.metrics());
        AllocationLineage lineage = AllocationLineage.NONE;
        PlacementRequest.Handover handover = request.handover();
        if (handover != null) {
            lineage = lineage.withPreviousId(handover.previous().id()).withReschedules(handover.reschedules());
        }
        if (!placed.preempted().isEmpty()) {
            lineage = lineage.withPreempted(
                    placed.preempted().stream().map(Allocation::id).toList());
        }
        return allocation
                .with()
                .lineage(lineage)
                .deploymentId(request.deploymentId())
                .canary(request.canary())
                .build();
    }

    /** A placer serves one release. The placer for the next release starts from the placements planned so far. */
    private JobPlacer placerFor(PlacementRequest request) {
        if (placer == null) {
            quota = state.quotas()
                    .ledgerOf(request.job().namespace(), request.job().region());
            if (quota != null) {
                reconciled.stopping().forEach(quota::release);
            }
        }
        if (placer == null || placerRelease != request.release()) {
            placer = new JobPlacer(placements.isEmpty() ? state : proposedState(), request.job(), quota, random);
            placerRelease = request.release();
            if (scatter) {
                placer.scatter();
            }
            if (placements.isEmpty()) {
                reconciled.stopping().forEach(placer::release);
            }
        }
        return placer;
    }

    /** The state as it would be if the stops and placements planned so far were applied. */
    ClusterState proposedState() {
        Transaction draft = new Transaction(state, now, random);
        reconciled.stopping().forEach(draft::delete);
        for (Plan.PlannedPlacement planned : placements) {
            AllocationChange predecessor = planned.predecessor();
            if (predecessor != null && predecessor.kind().stops()) {
                draft.allocations().find(predecessor.allocationId()).ifPresent(draft::delete);
            }
            for (String victim : planned.allocation().lineage().preempted()) {
                draft.allocations().find(victim).ifPresent(draft::delete);
            }
            VolumeChecker.claim(draft, draft.put(planned.allocation()));
        }
        return draft.preview();
    }
}
