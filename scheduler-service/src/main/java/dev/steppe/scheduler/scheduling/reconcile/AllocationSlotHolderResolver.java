package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationStopReasons;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DestructiveUpdateDetector;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Works out the state of a slot, and stops every allocation in the slot except its holder. */
final class AllocationSlotHolderResolver {
    private static final Comparator<Allocation> NEWEST_LAST =
            Comparator.comparingLong(Allocation::createIndex).thenComparing(Allocation::id);

    private static final AllocationSlot EMPTY = new AllocationSlot.Vacant(null);

    private final ReconcileContext context;
    private final TaskGroup group;
    private final Map<Long, Boolean> restartNeeded = new HashMap<>();

    AllocationSlotHolderResolver(ReconcileContext context, TaskGroup group) {
        this.context = context;
        this.group = group;
    }

    AllocationSlot resolve(List<Allocation> allocations) {
        if (allocations.isEmpty()) {
            return EMPTY;
        }
        if (allocations.size() == 1 && AllocationStatusPredicates.present(allocations.getFirst())) {
            return held(allocations.getFirst());
        }
        if (context.job().type().runsToCompletion()
                && allocations.stream()
                        .anyMatch(allocation -> allocation.release() == context.release()
                                && AllocationStatusPredicates.succeeded(allocation))) {
            allocations.forEach(allocation -> context.stop(allocation, AllocationStopReasons.FINISHED));
            return new AllocationSlot.Closed(null);
        }
        Optional<Allocation> holder = SlotHolderRanking.best(
                group,
                allocations.stream().filter(AllocationStatusPredicates::present).toList());
        Optional<Allocation> kept = holder.or(() -> allocationToReplace(allocations));
        for (Allocation allocation : allocations) {
            boolean isKept = kept.isPresent() && kept.get().id().equals(allocation.id());
            if (!isKept && allocation.status() != ClientStatus.UNKNOWN) {
                context.result()
                        .stop(
                                allocation,
                                context.state().featureVersion() >= 2
                                        ? AllocationChange.ChangeKind.GIVE_WAY
                                        : AllocationChange.ChangeKind.STOP,
                                AllocationStopReasons.DUPLICATE,
                                context.job().type());
            }
        }
        if (holder.isPresent()) {
            return held(holder.get());
        }
        Optional<Allocation> irreplaceable =
                allocations.stream().filter(this::isIrreplaceable).max(NEWEST_LAST);
        if (irreplaceable.isPresent()) {
            return new AllocationSlot.Closed(irreplaceable.get());
        }
        return allocations.stream().anyMatch(it -> context.mayStillFinish(it) || isAboutToReport(it))
                ? new AllocationSlot.Closed(null)
                : new AllocationSlot.Vacant(kept.orElse(null));
    }

    /**
     * Whether the allocation's node has reconnected but not yet reported it. An agent of Steppe's first release reports
     * only after it has registered.
     */
    private boolean isAboutToReport(Allocation allocation) {
        return allocation.status() == ClientStatus.UNKNOWN
                && context.state().nodes().require(allocation.nodeId()).status() == NodeStatus.READY;
    }

    private boolean isIrreplaceable(Allocation allocation) {
        return allocation.status() == ClientStatus.UNKNOWN
                && allocation.live()
                && !context.state().releases().groupOf(allocation).replacesDisconnected();
    }

    private Optional<Allocation> allocationToReplace(List<Allocation> allocations) {
        return allocations.stream()
                .filter(context::failed)
                .max(NEWEST_LAST)
                .or(() -> allocations.stream()
                        // A replacement that was stopped when the original reconnected is newer, but is ignored here.
                        .filter(it -> !it.lineage().gaveWay())
                        .max(NEWEST_LAST)
                        .filter(it -> displaced(it) && !outlivedItsSuccessor(it)));
    }

    /**
     * Whether the allocation was already replaced, and is the newest only because its replacement was garbage-collected
     * first.
     */
    private boolean outlivedItsSuccessor(Allocation allocation) {
        String next = allocation.lineage().nextId();
        return !next.isEmpty() && context.state().allocations().find(next).isEmpty();
    }

    private static boolean displaced(Allocation allocation) {
        return allocation.status() == ClientStatus.LOST
                || allocation.status() == ClientStatus.UNKNOWN
                || allocation.desired() == DesiredStatus.EVICT
                || allocation.transition().migrate();
    }

    private AllocationSlot held(Allocation found) {
        Optional<String> violatedRule = context.feasibility().violatedRule(found, context.release());
        // A stray gains the rights of its job's tasks only on a node where the job could have been placed.
        boolean adopted = found.stray() && !found.foreignRelease() && violatedRule.isEmpty();
        Allocation holder = adopted || found.lineage().graceEnds() != null
                ? context.result().amend(found, AllocationChange.of(found, AllocationChange.ChangeKind.RECONNECT, ""))
                : found;
        if (holder.release() == context.release()) {
            return new AllocationSlot.Held(holder, AllocationSlot.ReleaseMatch.CURRENT, violatedRule);
        }
        boolean restart = restartNeeded.computeIfAbsent(
                holder.release(),
                _ -> DestructiveUpdateDetector.isDestructive(
                        context.state().releases().specOf(holder), context.job(), group.name()));
        return new AllocationSlot.Held(
                holder,
                restart || violatedRule.isPresent()
                        ? AllocationSlot.ReleaseMatch.OUTDATED
                        : AllocationSlot.ReleaseMatch.UPDATABLE,
                violatedRule);
    }
}
