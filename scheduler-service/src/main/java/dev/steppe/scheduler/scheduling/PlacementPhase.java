package dev.steppe.scheduler.scheduling;

import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.scheduler.scheduling.place.PlacementMetricsCollector;
import dev.steppe.scheduler.scheduling.place.PlacementResult;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationAction;
import dev.steppe.scheduler.scheduling.reconcile.result.GroupReconcileResult;
import dev.steppe.scheduler.scheduling.reconcile.result.PlacementRequest;
import dev.steppe.scheduler.scheduling.reconcile.result.ReconcileResult;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The second half of scheduling: places what the reconciler requested, and records the requests that found no node. */
final class PlacementPhase {
    private final ReconcileResult reconciled;
    private final PlacementNodeChooser nodeChooser;
    private final Map<String, PlacementMetrics> failures = new TreeMap<>();
    private final Map<String, Integer> queued = new TreeMap<>();
    private final List<PlacementRequest> placed = new ArrayList<>();
    private final List<PlacementRequest> unplaced = new ArrayList<>();

    PlacementPhase(ReconcileResult reconciled, PlacementNodeChooser nodeChooser) {
        this.reconciled = reconciled;
        this.nodeChooser = nodeChooser;
    }

    /** @param allOrNothing whether to place nothing if any request finds no node */
    void placeAll(boolean allOrNothing) {
        for (GroupReconcileResult group : reconciled.groups()) {
            queued.put(group.name(), 0);
            placeUpdates(group, placeRequests(group));
        }
        if (allOrNothing && !unplaced.isEmpty()) {
            nodeChooser.placements().clear();
            placed.forEach(this::queue);
        } else if (reconciled.groups().stream().anyMatch(this::mayHaveUnblockedRollout)) {
            reconciled.wakeAt(nodeChooser.now(), Trigger.ROLLING_UPDATE);
        }
        for (PlacementRequest request : unplaced) {
            PlacementRequest.Handover handover = request.handover();
            if (handover != null && handover.stopsEvenIfUnplaced()) {
                reconciled.amend(handover.previous(), handover.change());
            }
        }
    }

    List<Plan.PlannedPlacement> placements() {
        return List.copyOf(nodeChooser.placements());
    }

    List<PlacementRequest> unplaced() {
        return List.copyOf(unplaced);
    }

    Map<String, PlacementMetrics> failures() {
        return Collections.unmodifiableMap(failures);
    }

    Map<String, Integer> queued() {
        return Collections.unmodifiableMap(queued);
    }

    /** Returns how many were placed for a deployment. */
    private int placeRequests(GroupReconcileResult group) {
        int forDeployment = 0;
        PlacementMetrics filteredMetrics = null;
        Map<Long, PlacementResult.NoNodeFound> failureByRelease = new HashMap<>();
        group.requests().sort(Comparator.comparingLong(PlacementRequest::release));
        for (PlacementRequest request : group.requests()) {
            PlacementResult knownFailure = isInterchangeable(request) ? failureByRelease.get(request.release()) : null;
            PlacementResult placement = knownFailure != null ? knownFailure : place(group, request);
            if (!(placement instanceof PlacementResult.NoNodeFound failure)) {
                forDeployment += request.deploymentId().isEmpty() ? 0 : 1;
            } else if (request.nodeId().isEmpty()
                    || failure.exhausted()
                    || request.action() == AllocationAction.MIGRATE) {
                fail(request, failure);
                if (isInterchangeable(request)) {
                    failureByRelease.put(request.release(), failure);
                }
            } else {
                // A system job is not meant for nodes that its constraints exclude, so this is no failure.
                filteredMetrics = filteredMetrics == null
                        ? failure.metrics()
                        : PlacementMetricsCollector.sum(filteredMetrics, failure.metrics());
                continue;
            }
            group.count(request.action(), 1);
        }
        if (filteredMetrics != null && suitsNoNode(group)) {
            failures.put(group.name(), filteredMetrics);
        }
        return forDeployment;
    }

    /**
     * Skips an update that finds no node and tries the next, which may fit in the room that its own predecessor frees.
     */
    private void placeUpdates(GroupReconcileResult group, int alreadyPlaced) {
        int wanted = Math.clamp(
                (long) group.pace().budget() - alreadyPlaced, 0, group.updates().size());
        group.updates().subList(0, wanted).forEach(update -> group.count(update.action(), 1));
        group.count(AllocationAction.IGNORE, group.updates().size() - wanted);
        int done = 0;
        List<Map.Entry<PlacementRequest, PlacementResult.NoNodeFound>> skipped = new ArrayList<>();
        for (PlacementRequest update : group.updates()) {
            if (done == wanted) {
                break;
            }
            if (place(group, update) instanceof PlacementResult.NoNodeFound failure) {
                skipped.add(Map.entry(update, failure));
            } else {
                done++;
            }
        }
        skipped.subList(0, wanted - done).forEach(it -> fail(it.getKey(), it.getValue()));
        Instant nextWave = group.pace().nextWave();
        if (nextWave != null && done == wanted && done < group.updates().size()) {
            reconciled.wakeAt(nextWave, Trigger.ROLLING_UPDATE);
        }
    }

    /**
     * Whether the plan replaces a failed, lost or migrating allocation that held a rollout up. The rollout then needs a
     * follow-up evaluation, since no change of health may come soon to trigger one.
     */
    private boolean mayHaveUnblockedRollout(GroupReconcileResult group) {
        return !group.updates().isEmpty()
                && placed.stream()
                        .anyMatch(it -> it.group().name().equals(group.name())
                                && it.action() != AllocationAction.REPLACE
                                && it.action() != AllocationAction.CANARY
                                && it.handover() != null
                                && !it.deploymentId().isEmpty());
    }

    private PlacementResult place(GroupReconcileResult group, PlacementRequest request) {
        PlacementResult placement = nodeChooser.place(request);
        if (placement instanceof PlacementResult.NodeFound found) {
            placed.add(request);
            group.count(AllocationAction.PREEMPT, found.preempted().size());
        }
        return placement;
    }

    private void fail(PlacementRequest request, PlacementResult.NoNodeFound failure) {
        queue(request);
        failures.merge(request.group().name(), failure.metrics(), (first, next) -> {
            PlacementMetrics both = request.nodeId().isEmpty() ? first : PlacementMetricsCollector.sum(first, next);
            return both.withCoalescedFailures(first.coalescedFailures() + 1);
        });
    }

    private void queue(PlacementRequest request) {
        unplaced.add(request);
        queued.merge(request.group().name(), 1, Integer::sum);
    }

    /**
     * Whether the request frees no room and needs no particular node or volume, so that it fails if another such
     * request has.
     */
    private static boolean isInterchangeable(PlacementRequest request) {
        return request.nodeId().isEmpty()
                && (request.handover() == null || !request.handover().previous().live())
                && request.group().volumes().values().stream().noneMatch(it -> it.perAlloc() || it.sticky());
    }

    private static boolean suitsNoNode(GroupReconcileResult group) {
        return group.updates().isEmpty()
                && Stream.of(
                                AllocationAction.IGNORE,
                                AllocationAction.PLACE,
                                AllocationAction.MIGRATE,
                                AllocationAction.CANARY,
                                AllocationAction.UPDATE_IN_PLACE)
                        .allMatch(action -> group.counted(action) == 0);
    }
}
