package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationAction;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationStopReasons;
import dev.steppe.scheduler.scheduling.reconcile.result.GroupReconcileResult;
import dev.steppe.scheduler.scheduling.reconcile.result.PlacementRequest;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.scheduling.reconcile.rules.DestructiveUpdateDetector;
import dev.steppe.scheduler.scheduling.reconcile.rules.FallbackJobSpecFinder;
import dev.steppe.scheduler.scheduling.reconcile.rules.GroupDeploymentAllowance;
import dev.steppe.scheduler.scheduling.reconcile.rules.GroupDeploymentAllowance.GateStage;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reconciles one group of a system or sysbatch job, whose slots are the nodes.
 *
 * <p>A node runs one allocation of the group, so a canary takes the place of the old one, and the last good release
 * takes the place of a canary that is not promoted. Until its deployment has succeeded, a release also leaves the old
 * one on the nodes that it no longer wants: a wrong constraint must not empty the fleet.
 */
final class SystemGroupReconciler implements GroupReconciler {
    private final ReconcileContext context;
    private final StoredJob job;
    private final TaskGroup group;
    private final GroupReconcileResult result;
    private final Map<String, AllocationSlot> slots = new TreeMap<>();
    private final SystemUpdatePacer pacer;
    private GroupDeploymentAllowance gate = GroupDeploymentAllowance.OPEN;
    private int canariesToStart;
    private @Nullable Instant nextWave;
    private final boolean hasTakenOver;
    private @Nullable PlacementRequest lastGood;

    SystemGroupReconciler(ReconcileContext context, TaskGroup group, List<Allocation> allocations) {
        this.context = context;
        this.job = context.state().jobs().requireStored(context.job().key());
        this.group = group;
        this.result = context.result().group(group.name());
        this.pacer = new SystemUpdatePacer(context, group, allocations);
        this.hasTakenOver = allocations.stream()
                .anyMatch(it ->
                        it.release() == context.release() && !it.canary() && AllocationStatusPredicates.present(it));
        if (group.count() == 0) {
            allocations.forEach(allocation -> context.result()
                    .stop(allocation, AllocationChange.ChangeKind.TRIM, AllocationStopReasons.NOT_NEEDED, job.type()));
            return;
        }
        AllocationSlotHolderResolver resolver = new AllocationSlotHolderResolver(context, group);
        allocations.stream()
                .collect(Collectors.groupingBy(Allocation::nodeId, TreeMap::new, Collectors.toList()))
                .forEach((nodeId, onNode) -> slots.put(nodeId, resolver.resolve(onNode)));
        addEmptySlots(context.release());
    }

    @Override
    public String name() {
        return group.name();
    }

    /** A stable version needs no more proof, so a node that joins or returns later starts no deployment. */
    @Override
    public Optional<GroupRollout> rollout() {
        UpdateStrategy strategy = pacer.strategy();
        if (strategy == null || job.current().stable() || context.state().featureVersion() < 2) {
            return Optional.empty();
        }
        List<AllocationSlot> reached = slots.entrySet().stream()
                .filter(slot -> slot.getValue() instanceof AllocationSlot.Held held
                        ? held.releaseMatch() != AllocationSlot.ReleaseMatch.OUTDATED || isSchedulable(slot.getKey())
                        : suits(current(slot.getKey())))
                .map(Map.Entry::getValue)
                .toList();
        boolean retries = DeploymentRules.retriesAfterFailure(context.state(), job);
        if (reached.stream().noneMatch(slot -> retries || slot.needsRollout(context.release()))) {
            return Optional.empty();
        }
        // A rollback that only replaces failed canaries must not wait for a promotion itself.
        boolean replacesAny = reached.stream()
                .anyMatch(slot -> slot instanceof AllocationSlot.Held held
                        && held.releaseMatch() == AllocationSlot.ReleaseMatch.OUTDATED
                        && !(held.holder().canary() && rollsBack()));
        GroupRollout begun = DeploymentRules.begin(group, strategy, replacesAny, context.now());
        return Optional.of(DeploymentRules.withFreshDeadline(
                DeploymentRules.onNodes(begun, reached.size()).withProgressDeadline(pacer.progressDeadline(strategy)),
                context.now()));
    }

    @Override
    public void reconcile(GroupDeploymentAllowance ofDeployment) {
        gate = ofDeployment;
        if (gate.holdsBack() && group.count() > 0) {
            addEmptySlots(lastGood("").release());
        }
        GroupReconcileResult.UpdatePace pace = pacer.pace(gate);
        canariesToStart = gate.stage() == GateStage.CANARIES ? pace.budget() : 0;
        nextWave = pace.nextWave();
        slots.forEach((nodeId, slot) -> {
            switch (slot) {
                case AllocationSlot.Closed _ -> context.ignore(group);
                case AllocationSlot.Held held -> keepOrReplace(held);
                case AllocationSlot.Vacant vacant -> fill(nodeId, vacant.previous());
            }
        });
        result.updates().sort(Comparator.comparing(GroupReconciler::replacesHealthy));
        result.pace(pace);
        if (gate.stage() != GateStage.FREE
                && context.result().stopping().stream()
                        .anyMatch(it -> it.group().equals(group.name()))) {
            // A stop may free the pace, change which release is the last good one, or empty a node that it suits.
            context.result().wakeAt(context.now(), Trigger.ROLLING_UPDATE);
        }
    }

    private boolean rollsBack() {
        return !DestructiveUpdateDetector.isDestructive(lastGood("").job(), context.job(), group.name());
    }

    private void addEmptySlots(long release) {
        context.feasibility().nodesOf(release).stream()
                .filter(Node::schedulable)
                .forEach(node -> slots.putIfAbsent(node.id(), new AllocationSlot.Vacant(null)));
    }

    private void keepOrReplace(AllocationSlot.Held slot) {
        Allocation holder = slot.holder();
        PlacementRequest update = current(holder.nodeId());
        boolean outdated = slot.releaseMatch() == AllocationSlot.ReleaseMatch.OUTDATED;
        boolean heldBack = slot.releaseMatch() != AllocationSlot.ReleaseMatch.CURRENT
                && (gate.holdsBack() || (outdated && !isMeantFor(update)));
        boolean awaitsVerdict = heldBack && gate.stage() != GateStage.FREE;
        Optional<String> violatedRule =
                heldBack && (awaitsVerdict || slot.violatedRule().isEmpty())
                        ? context.feasibility().violatedRuleWhileHeldBack(holder)
                        : slot.violatedRule();

        if (violatedRule.isPresent()) {
            context.stop(holder, AllocationStopReasons.nodeInfeasible(violatedRule.get()));
        } else if (holder.transition().migrate()) {
            successor(holder.nodeId(), holder)
                    .filter(_ -> !context.mayStillFinish(holder))
                    .map(request -> request.withAction(AllocationAction.MIGRATE)
                            .withHandover(PlacementRequest.Handover.migrating(holder)))
                    .ifPresentOrElse(this::request, () -> context.stop(holder, AllocationStopReasons.MIGRATING));
        } else if (holder.canary() && !gate.awaitsPromotionOf(holder)) {
            context.stop(holder, AllocationStopReasons.CANARY);
            successor(holder.nodeId(), holder)
                    .ifPresent(it -> request(it.withHandover(PlacementRequest.Handover.succeeding(holder))));
        } else if (gate.stage() == GateStage.CANARIES && !holder.canary() && suits(update)) {
            result.updates().add(replacing(holder, asCanary(update)));
        } else if (heldBack) {
            context.ignore(group);
        } else if (outdated) {
            result.updates().add(replacing(holder, update.withAction(AllocationAction.REPLACE)));
        } else if (slot.releaseMatch() == AllocationSlot.ReleaseMatch.UPDATABLE
                || (gate.canaries() == 0 && gate.mustEnrol(holder))) {
            context.updateInPlace(holder, gate.deploymentId());
        } else {
            context.ignore(group);
        }
    }

    private void fill(String nodeId, @Nullable Allocation previous) {
        successor(nodeId, previous).ifPresent(request -> {
            if (previous == null) {
                request(request);
            } else if (previous.status() == ClientStatus.UNKNOWN || failsTheDeployment(previous)) {
                context.ignore(group);
            } else if (context.failed(previous)
                    && (previous.release() != request.release()
                            || !request.deploymentId().isEmpty())) {
                // Another release or deployment is a fresh start, so no delay applies.
                request(replacing(previous, request));
            } else {
                context.handoverFrom(previous)
                        .map(request::withHandover)
                        .ifPresentOrElse(this::request, () -> context.ignore(group));
            }
        });
    }

    /** Such an allocation is left for the deployment watcher to find. */
    private boolean failsTheDeployment(Allocation previous) {
        return (gate.stage() == GateStage.ROLLING || gate.stage() == GateStage.CANARIES)
                && previous.deploymentId().equals(gate.deploymentId())
                && context.failed(previous);
    }

    /** What a node should run next, now that it has lost {@code previous} or has nothing. */
    private Optional<PlacementRequest> successor(String nodeId, @Nullable Allocation previous) {
        PlacementRequest current = current(nodeId);
        if (!gate.holdsBack()) {
            return Optional.of(current).filter(this::covers);
        }
        if (gate.stage() == GateStage.CANARIES && suits(current)) {
            if (canariesToStart > 0) {
                return Optional.of(asCanary(current));
            }
            if (nextWave != null) {
                context.result().wakeAt(nextWave, Trigger.ROLLING_UPDATE);
            }
        }
        PlacementRequest fallback = lastGood(nodeId);
        long ranHere = previous == null ? 0 : previous.release();
        if (gate.stage() == GateStage.FAILED
                || (fallback.release() != context.release()
                        && (fallback.release() == ranHere || mayStandIn(fallback)))) {
            return Optional.of(fallback).filter(this::covers);
        }
        // The release may not spread, but it keeps the nodes that it has.
        return Optional.of(gate.canaries() == 0 ? current : current.withDeploymentId(""))
                .filter(it -> ranHere == context.release() && covers(it));
    }

    /**
     * An older release that failed gains no node. Nor does one that never proved itself, in a pause or once the current
     * one has taken any.
     */
    private boolean mayStandIn(PlacementRequest older) {
        if (new FallbackJobSpecFinder(context.state(), job, group.name()).hasFailed(older.release())) {
            return false;
        }
        return older.group().update() == null
                || job.history().stream().anyMatch(it -> it.stable() && it.release() == older.release())
                || (gate.stage() != GateStage.PAUSED && !hasTakenOver);
    }

    private void request(PlacementRequest request) {
        canariesToStart -= request.canary() ? 1 : 0;
        result.requests().add(request);
    }

    private PlacementRequest current(String nodeId) {
        return context.request(group, 0).withNodeId(nodeId).withDeploymentId(gate.deploymentId());
    }

    private PlacementRequest lastGood(String nodeId) {
        if (lastGood == null) {
            FallbackJobSpecFinder finder = new FallbackJobSpecFinder(context.state(), job, group.name());
            // What still runs comes first, so that collecting an old deployment does not change the choice.
            long running = finder.release();
            PlacementRequest found = context.request(
                    finder, running == context.release() ? finder.lastGood().orElse(running) : running);
            // Room that it won by a higher priority would be lost by the canary that follows it, and won again for
            // ever.
            lastGood = found.withJob(found.job()
                    .withPriority(Math.min(found.job().priority(), context.job().priority())));
        }
        return lastGood.withNodeId(nodeId);
    }

    private static PlacementRequest asCanary(PlacementRequest request) {
        return request.withAction(AllocationAction.CANARY).withCanary(true);
    }

    private static PlacementRequest replacing(Allocation previous, PlacementRequest request) {
        return request.withHandover(PlacementRequest.Handover.replacing(previous, AllocationStopReasons.UPDATED));
    }

    /** Outside a deployment the placer applies the constraints, and tells the user which of them rule a node out. */
    private boolean isMeantFor(PlacementRequest update) {
        return gate.stage() == GateStage.FREE ? covers(update) : suits(update);
    }

    private boolean covers(PlacementRequest request) {
        return isSchedulable(request.nodeId())
                && context.feasibility().placerOf(request.release()).covers(nodeOf(request));
    }

    private boolean suits(PlacementRequest request) {
        return isSchedulable(request.nodeId())
                && context.feasibility().placerOf(request.release()).suits(request.group(), nodeOf(request));
    }

    private boolean isSchedulable(String nodeId) {
        return context.state().nodes().find(nodeId).filter(Node::schedulable).isPresent();
    }

    private Node nodeOf(PlacementRequest request) {
        return context.state().nodes().require(request.nodeId());
    }
}
