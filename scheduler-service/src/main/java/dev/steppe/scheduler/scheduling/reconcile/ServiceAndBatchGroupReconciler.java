package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationAction;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationStopReasons;
import dev.steppe.scheduler.scheduling.reconcile.result.GroupReconcileResult;
import dev.steppe.scheduler.scheduling.reconcile.result.PlacementRequest;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.scheduling.reconcile.rules.FallbackJobSpecFinder;
import dev.steppe.scheduler.scheduling.reconcile.rules.GroupDeploymentAllowance;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reconciles one group of a service or batch job, whose slots are the indexes below its count. */
final class ServiceAndBatchGroupReconciler implements GroupReconciler {
    private final ReconcileContext context;
    private final StoredJob job;
    private final TaskGroup group;
    private final GroupReconcileResult result;
    private final AllocationSlotHolderResolver slotResolver;
    private final SurgeReconciler surges;
    private final List<AllocationSlot> slots = new ArrayList<>();
    private final List<Allocation> canaries = new ArrayList<>();

    /** A request for the fallback release. It is set only while the current release's deployment has failed. */
    private @Nullable PlacementRequest fallback;

    /** Sorts the allocations into slots, and stops those that have no slot however the deployment goes. */
    ServiceAndBatchGroupReconciler(ReconcileContext context, TaskGroup group, List<Allocation> allocations) {
        this.context = context;
        this.job = context.state().jobs().requireStored(context.job().key());
        this.group = group;
        this.result = context.result().group(group.name());
        this.slotResolver = new AllocationSlotHolderResolver(context, group);
        this.surges = new SurgeReconciler(context);
        GroupDeploymentAllowance gate = GroupDeploymentAllowance.of(
                        context.result().deployment().orElse(null), group.name())
                .afterScales(job.current(), group.name());
        Map<Integer, List<Allocation>> byIndex = new HashMap<>();
        for (Allocation allocation : allocations) {
            if (gate.awaitsPromotionOf(allocation)) {
                canaries.add(allocation);
            } else if (allocation.canary()) {
                context.stop(allocation, AllocationStopReasons.CANARY);
            } else if (allocation.index() >= group.count()
                    && gate.stage() != GroupDeploymentAllowance.GateStage.WAITING) {
                context.result()
                        .stop(
                                allocation,
                                AllocationChange.ChangeKind.TRIM,
                                AllocationStopReasons.NOT_NEEDED,
                                context.job().type());
            } else {
                byIndex.computeIfAbsent(allocation.index(), _ -> new ArrayList<>(1))
                        .add(allocation);
            }
        }
        byIndex.replaceAll((_, slot) -> surges.setAsideReplacement(slot));
        for (int index = 0; index < group.count(); index++) {
            slots.add(slotResolver.resolve(byIndex.getOrDefault(index, List.of())));
        }
        if (gate.stage() == GroupDeploymentAllowance.GateStage.WAITING) {
            // Until the lower count applies, allocations beyond it are reconciled like the rest.
            byIndex.keySet().stream()
                    .filter(index -> index >= group.count())
                    .sorted()
                    .map(index -> slotResolver.resolve(byIndex.getOrDefault(index, List.of())))
                    .forEach(slots::add);
            // Nor does a higher count apply yet, so a slot that was given up stays empty, even if its task is then
            // lost.
            slots.replaceAll(slot -> slot instanceof AllocationSlot.Vacant(Allocation previous)
                            && previous != null
                            && wasCountedOut(previous, allocations)
                    ? new AllocationSlot.Vacant(null)
                    : slot);
        }
    }

    /** Whether a later version, which applied here, already did without the allocation's slot. */
    private boolean wasCountedOut(Allocation gone, List<Allocation> allocations) {
        boolean hadSlot = false;
        for (JobVersion version : job.history().reversed()) {
            Job spec = context.state().jobs().at(job, version);
            boolean hasSlot = spec.group(group.name())
                    .filter(it -> it.count() > gone.index())
                    .isPresent();
            if (!hasSlot
                    && !gone.live()
                    && version.index() > gone.createIndex()
                    && ((hadSlot && version.cause() == JobVersion.Cause.SCALING)
                            || !DeploymentRules.takesTurns(spec)
                            || allocations.stream().anyMatch(it -> isDeployedAt(it, version)))) {
                return true;
            }
            hadSlot = hasSlot;
        }
        return false;
    }

    private static boolean isDeployedAt(Allocation allocation, JobVersion version) {
        return allocation.live()
                && allocation.jobVersion() == version.number()
                && !allocation.deploymentId().isEmpty();
    }

    /** Keeps a group running that a new version removes, until that version's turn comes in this region. */
    static void keepUntilRegionTurn(ReconcileContext context, List<Allocation> allocations) {
        Allocation newest = Collections.max(allocations, Comparator.comparingLong(Allocation::release));
        ReconcileContext older = new ReconcileContext(
                context.state(),
                context.evaluation(),
                context.state().jobs().of(newest),
                newest.release(),
                context.now(),
                context.result(),
                context.feasibility());
        // While a version waits, every slot beyond the count is kept up and no new one is filled.
        TaskGroup group = context.state().releases().groupOf(newest).withCount(0);
        new ServiceAndBatchGroupReconciler(older, group, allocations).reconcile(GroupDeploymentAllowance.AWAITING_TURN);
    }

    @Override
    public String name() {
        return group.name();
    }

    @Override
    public Optional<GroupRollout> rollout() {
        boolean retriesAfterFailure = DeploymentRules.retriesAfterFailure(context.state(), job);
        UpdateStrategy strategy = group.update();
        if (strategy == null
                || strategy.maxParallel() <= 0
                || slots.stream().noneMatch(slot -> retriesAfterFailure || slot.needsRollout(context.release()))) {
            return Optional.empty();
        }
        return Optional.of(
                DeploymentRules.begin(group, strategy, outdated().findAny().isPresent(), context.now()));
    }

    @Override
    public void reconcile(GroupDeploymentAllowance ofDeployment) {
        GroupDeploymentAllowance gate = ofDeployment.afterScales(job.current(), group.name());
        UpdateStrategy strategy = group.update();
        if (gate.stage() == GroupDeploymentAllowance.GateStage.FAILED
                && (strategy == null || strategy.maxParallel() <= 0)
                && isDeploymentOfAScale()) {
            gate = GroupDeploymentAllowance.OPEN; // No deployment covers this group, so its update may still lack room.
        }
        fallback = gate.stage() == GroupDeploymentAllowance.GateStage.FAILED ? fallbackRequest() : null;
        boolean shrunk = shrankSinceFailure();
        for (int index = 0; index < slots.size(); index++) {
            switch (slots.get(index)) {
                case AllocationSlot.Closed _ -> context.ignore(group);
                case AllocationSlot.Held held
                when shrunk && isBroken(held.holder()) -> replaceWithFallback(held.holder(), gate);
                case AllocationSlot.Vacant(Allocation previous)
                when shrunk && previous != null && isBroken(previous) -> replaceWithFallback(previous, gate);
                case AllocationSlot.Held held -> keepOrReplace(held, gate);
                case AllocationSlot.Vacant(Allocation previous) when previous != null -> replaceVacated(previous, gate);
                case AllocationSlot.Vacant _ -> fill(index, gate);
            }
        }
        surges.stopTheRest();
        reconcileCanaries(gate);
        result.updates().sort(Comparator.comparing(GroupReconciler::replacesHealthy));
        if (!result.updates().isEmpty()) {
            result.pace(pace(gate));
        }
    }

    private PlacementRequest fallbackRequest() {
        FallbackJobSpecFinder finder = new FallbackJobSpecFinder(context.state(), job, group.name());
        return context.request(finder, isDeploymentOfAScale() ? context.release() : finder.release());
    }

    /** If that fails, the stable release is as good as it was, whatever older one is still about. */
    private boolean isDeploymentOfAScale() {
        return job.current().stable()
                && context.result()
                        .deployment()
                        .filter(it -> it.jobVersion()
                                > JobVersionWriter.lastSubmission(job).number())
                        .isPresent();
    }

    /** A rollout starts at the lowest indexes and a scale stops the highest, which could leave only what is broken. */
    private boolean shrankSinceFailure() {
        return fallback != null
                && fallback.release() != context.release()
                && context.result()
                        .deployment()
                        .map(it -> it.taskGroups().get(group.name()))
                        .filter(it -> group.count() < it.desiredTotal())
                        .isPresent();
    }

    private boolean isBroken(Allocation allocation) {
        return allocation.release() == context.release()
                && (context.failed(allocation)
                        || (AllocationStatusPredicates.present(allocation)
                                && AllocationStatusPredicates.foundUnhealthy(allocation)));
    }

    private void replaceWithFallback(Allocation broken, GroupDeploymentAllowance gate) {
        result.requests()
                .add(withHeldBackRelease(
                        broken,
                        successorOf(broken, gate)
                                .withHandover(
                                        PlacementRequest.Handover.replacing(broken, AllocationStopReasons.UPDATED))));
    }

    /**
     * The request with the release of {@code previous}, or with the fallback release if that release is the failed one.
     */
    private PlacementRequest withHeldBackRelease(Allocation previous, PlacementRequest request) {
        // When only a scale of a stable release has failed, an older release has no claim to its slot.
        return fallback != null
                        && (previous.release() == context.release()
                                || (job.current().stable() && !previous.foreignRelease()))
                ? request.withJob(fallback.job())
                        .withRelease(fallback.release())
                        .withGroup(fallback.group())
                : context.withReleaseOf(previous, request);
    }

    private void keepOrReplace(AllocationSlot.Held slot, GroupDeploymentAllowance gate) {
        Allocation holder = slot.holder();
        if (holder.transition().migrate()) {
            migrate(slot, gate);
        } else if (slot.releaseMatch() == AllocationSlot.ReleaseMatch.OUTDATED && !gate.holdsBack()) {
            result.updates()
                    .add(successorOf(holder, gate)
                            .withAction(AllocationAction.REPLACE)
                            .withHandover(PlacementRequest.Handover.replacing(holder, AllocationStopReasons.UPDATED)));
        } else if (slot.releaseMatch() != AllocationSlot.ReleaseMatch.CURRENT && gate.holdsBack()) {
            context.feasibility()
                    .violatedRuleWhileHeldBack(holder)
                    .ifPresentOrElse(rule -> moveOffUnsuitableNode(holder, rule, gate), () -> keep(holder, gate));
        } else if (slot.violatedRule().isPresent()) {
            moveOffUnsuitableNode(holder, slot.violatedRule().get(), gate);
        } else if (gate.stage() != GroupDeploymentAllowance.GateStage.WAITING
                && (slot.releaseMatch() == AllocationSlot.ReleaseMatch.UPDATABLE || gate.mustEnrol(holder))) {
            context.updateInPlace(holder, gate.deploymentId().isEmpty() ? holder.deploymentId() : gate.deploymentId());
            if (holder.surging()) {
                // Its replacement is a copy of what it has then become.
                context.result().wakeAt(context.now(), Trigger.ROLLING_UPDATE);
            }
        } else {
            keep(holder, gate);
        }
    }

    private void keep(Allocation holder, GroupDeploymentAllowance gate) {
        if (holder.surging() && !context.hasNoReplacementRelease(holder)) {
            PlacementRequest request = successorOf(holder, gate);
            surges.keepReplacementOf(
                    holder,
                    holder.foreignRelease()
                            ? withHeldBackRelease(holder, request)
                            : context.withReleaseOf(holder, request));
        } else {
            context.ignore(group);
        }
    }

    private void migrate(AllocationSlot.Held slot, GroupDeploymentAllowance gate) {
        Allocation holder = slot.holder();
        if (context.mayStillFinish(holder) || context.hasNoReplacementRelease(holder)) {
            stopWithoutReplacement(holder, AllocationStopReasons.MIGRATING);
            return;
        }
        PlacementRequest request = successorOf(holder, gate)
                .withAction(AllocationAction.MIGRATE)
                .withHandover(PlacementRequest.Handover.migrating(holder));
        // A drain must not carry a rollout further than its own pace allows.
        boolean keepsRelease = gate.holdsBack()
                || (slot.releaseMatch() == AllocationSlot.ReleaseMatch.OUTDATED
                        && gate.stage() == GroupDeploymentAllowance.GateStage.ROLLING);
        result.requests().add(keepsRelease ? withHeldBackRelease(holder, request) : request);
        if (keepsRelease && gate.stage() == GroupDeploymentAllowance.GateStage.ROLLING) {
            // The rollout may be able to update this allocation now, and no change of health may come to trigger it.
            context.result().wakeAt(context.now(), Trigger.ROLLING_UPDATE);
        }
    }

    private void stopWithoutReplacement(Allocation holder, String reason) {
        context.stop(holder, reason);
        if (holder.foreignRelease()) {
            // The vacant slot may owe a replacement to an earlier allocation, whose release the state does have.
            context.result().wakeAt(context.now(), Trigger.ALLOC_STOP);
        }
    }

    private void moveOffUnsuitableNode(Allocation holder, String violatedRule, GroupDeploymentAllowance gate) {
        if (context.mayStillFinish(holder) || context.hasNoReplacementRelease(holder)) {
            stopWithoutReplacement(holder, AllocationStopReasons.nodeInfeasible(violatedRule));
            return;
        }
        PlacementRequest request = successorOf(holder, gate)
                .withAction(AllocationAction.MIGRATE)
                .withHandover(PlacementRequest.Handover.replacing(
                        holder, AllocationStopReasons.nodeInfeasible(violatedRule)));
        result.requests().add(withHeldBackRelease(holder, request));
    }

    private void replaceVacated(Allocation previous, GroupDeploymentAllowance gate) {
        if (context.hasNoReplacementRelease(previous)) {
            context.ignore(group);
            return;
        }
        // A new release or deployment is a fresh start, whatever the reschedule policy says of the old failure.
        boolean freshStart = context.failed(previous)
                && !gate.holdsBack()
                && (previous.release() != context.release()
                        || (gate.stage() == GroupDeploymentAllowance.GateStage.ROLLING
                                && !previous.deploymentId().equals(gate.deploymentId())));
        Optional<PlacementRequest.Handover> handover = freshStart
                ? Optional.of(PlacementRequest.Handover.replacing(previous, AllocationStopReasons.UPDATED))
                : context.handoverFrom(previous);
        handover.map(successorOf(previous, gate)::withHandover)
                .map(request -> gate.holdsBack() ? withHeldBackRelease(previous, request) : request)
                .ifPresentOrElse(result.requests()::add, () -> context.ignore(group));
    }

    /** After a failed deployment empty slots are still filled, with the fallback release. */
    private void fill(int index, GroupDeploymentAllowance gate) {
        if (fallback != null) {
            result.requests().add(fallback.withIndex(index));
        } else if (!gate.holdsBack()) {
            result.requests().add(context.request(group, index).withDeploymentId(gate.deploymentId()));
        }
    }

    private void reconcileCanaries(GroupDeploymentAllowance gate) {
        Set<Integer> taken = new HashSet<>();
        canaries.stream()
                .collect(Collectors.groupingBy(Allocation::index, TreeMap::new, Collectors.toList()))
                .forEach((index, allocations) -> {
                    AllocationSlot slot = slotResolver.resolve(allocations);
                    if (slot instanceof AllocationSlot.Held held) {
                        taken.add(index);
                        keepOrReplace(held, gate);
                    } else if (slot instanceof AllocationSlot.Vacant(Allocation previous) && previous != null) {
                        taken.add(index);
                        replaceVacated(previous, gate);
                    } else if (slot instanceof AllocationSlot.Closed) {
                        taken.add(index);
                    }
                });
        if (gate.stage() == GroupDeploymentAllowance.GateStage.CANARIES) {
            // A canary takes the index of an allocation that it will replace, so promotion leaves no gap.
            IntStream.concat(outdated().mapToInt(Allocation::index), IntStream.range(0, gate.canaries()))
                    .distinct()
                    .filter(index -> !taken.contains(index))
                    .limit(Math.max(0, gate.canaries() - taken.size()))
                    .forEach(index -> result.requests()
                            .add(context.request(group, index)
                                    .withAction(AllocationAction.CANARY)
                                    .withCanary(true)
                                    .withDeploymentId(gate.deploymentId())));
        }
    }

    /** Each slot that the release has reached but not made healthy uses up one of {@code max_parallel}. */
    private GroupReconcileResult.UpdatePace pace(GroupDeploymentAllowance gate) {
        UpdateStrategy strategy = group.update();
        if (gate.stage() == GroupDeploymentAllowance.GateStage.FREE || strategy == null) {
            return GroupReconcileResult.UpdatePace.ALL_AT_ONCE;
        }
        int notYetHealthy = 0;
        for (AllocationSlot slot : slots) {
            Allocation latest = switch (slot) {
                case AllocationSlot.Held held -> held.holder();
                case AllocationSlot.Vacant vacant -> vacant.previous();
                case AllocationSlot.Closed closed -> closed.irreplaceable();
            };
            if (latest == null || latest.release() != context.release() || AllocationStatusPredicates.healthy(latest)) {
                continue;
            }
            // An unhealthy allocation from outside the deployment joins it in this plan, and is judged anew.
            if (context.failed(latest)
                    || (AllocationStatusPredicates.foundUnhealthy(latest)
                            && latest.deploymentId().equals(gate.deploymentId()))) {
                return GroupReconcileResult.UpdatePace.HALTED;
            }
            boolean onlyUpdatedInPlace =
                    latest.createIndex() < context.release() && AllocationStatusPredicates.present(latest);
            notYetHealthy += onlyUpdatedInPlace ? 0 : 1;
        }
        return new GroupReconcileResult.UpdatePace(Math.max(0, strategy.maxParallel() - notYetHealthy), null);
    }

    private PlacementRequest successorOf(Allocation previous, GroupDeploymentAllowance gate) {
        return context.request(group, previous.index())
                .withCanary(previous.canary())
                .withDeploymentId(gate.deploymentId());
    }

    private Stream<Allocation> outdated() {
        return slots.stream()
                .flatMap(slot -> slot instanceof AllocationSlot.Held held
                                && held.releaseMatch() == AllocationSlot.ReleaseMatch.OUTDATED
                        ? Stream.of(held.holder())
                        : Stream.empty());
    }
}
