package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.node.SurgeRules;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationAction;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationStopReasons;
import dev.steppe.scheduler.scheduling.reconcile.result.PlacementRequest;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Keeps one replacement beside each surging allocation of a group. The replacement is a copy of the original, and
 * joins no deployment unless that still awaits the original. Whoever began the surge stops the original once that copy is healthy.
 *
 * <p>If the original ends or stops surging in any other way, the two are rivals for one slot like any others.
 */
final class SurgeReconciler {
    /** So that a replacement that fails at once is not placed again in a tight loop. */
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(30);

    private final ReconcileContext context;

    /** By the ID of their original. */
    private final Map<String, Allocation> replacements = new TreeMap<>();

    SurgeReconciler(ReconcileContext context) {
        this.context = context;
    }

    /** Takes the replacement of a surging allocation out of its slot, and returns the rest. */
    List<Allocation> setAsideReplacement(List<Allocation> slot) {
        if (slot.size() < 2) {
            return slot;
        }
        Set<String> originals =
                slot.stream().filter(Allocation::surging).map(Allocation::id).collect(Collectors.toSet());
        List<Allocation> rest = new ArrayList<>();
        for (Allocation allocation : slot) {
            String original = allocation.lineage().previousId();
            if (allocation.desired() != DesiredStatus.RUN
                    || !originals.contains(original)
                    || replacements.putIfAbsent(original, allocation) != null) {
                rest.add(allocation);
            }
        }
        return rest;
    }

    /** @param request for a replacement, should the original have none that may yet become healthy */
    void keepReplacementOf(Allocation original, PlacementRequest request) {
        Allocation replacement = replacements.remove(original.id());
        if (replacement != null && mayStay(replacement, original)) {
            context.ignore(request.group());
            return;
        }
        if (replacement != null) {
            abandon(replacement);
        }
        // Outside a deployment, whatever runs counts as healthy. A rollout must not advance on a copy of what has not
        // been.
        boolean unproven = !original.foreignRelease() && !AllocationStatusPredicates.healthy(original);
        // An update in place may just have taken `surge` out of the job.
        if (SurgeRules.applies(
                request.group(),
                context.state().nodes().require(original.nodeId()).drainStrategy())) {
            context.result()
                    .group(original.group())
                    .requests()
                    .add(request.withAction(AllocationAction.MIGRATE)
                            .withDeploymentId(unproven ? request.deploymentId() : "")
                            .withHandover(PlacementRequest.Handover.succeeding(original)));
        }
    }

    /** Stops the replacements whose original is being updated or stopped instead. */
    void stopTheRest() {
        replacements.values().forEach(this::abandon);
        if (!replacements.isEmpty()) {
            // They still counted when this pass checked the distinct constraints.
            context.result().wakeAt(context.now(), Trigger.ROLLING_UPDATE);
        }
    }

    /** It gives way, so that the slot still counts as its original's if that is later displaced. */
    private void abandon(Allocation replacement) {
        context.result()
                .stop(
                        replacement,
                        AllocationChange.ChangeKind.GIVE_WAY,
                        AllocationStopReasons.SURGE_ABANDONED,
                        context.job().type());
    }

    private boolean mayStay(Allocation replacement, Allocation original) {
        if (replacement.transition().migrate()
                || replacement.status() == ClientStatus.UNKNOWN
                || (replacement.release() != original.release() && !original.foreignRelease())) {
            return false;
        }
        if (replacement.live() && !AllocationStatusPredicates.foundUnhealthy(replacement)) {
            return true;
        }
        Instant retry = replacement.createTime().plus(RETRY_INTERVAL);
        if (context.now().isBefore(retry)) {
            context.result().wakeAt(retry, Trigger.ALLOC_FAILURE);
        }
        return context.now().isBefore(retry);
    }
}
