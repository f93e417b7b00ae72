package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationAction;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.PlacementRequest;
import dev.steppe.scheduler.scheduling.reconcile.result.ReconcileResult;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.FallbackJobSpecFinder;
import dev.steppe.scheduler.scheduling.reconcile.rules.RescheduleCalculator;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.time.Instant;
import java.util.Optional;

/** The inputs and helpers that all group reconcilers share during one evaluation of a job that should run. */
record ReconcileContext(
        StateTableReadAccess state,
        Evaluation evaluation,
        Job job,
        long release,
        Instant now,
        ReconcileResult result,
        ExistingAllocationFeasibility feasibility) {

    boolean failed(Allocation allocation) {
        return AllocationStatusPredicates.failed(allocation, job.type());
    }

    /**
     * Whether a batch allocation may finish before a stop reaches it. It is replaced only once it is known not to have
     * finished.
     */
    boolean mayStillFinish(Allocation allocation) {
        return job.type().runsToCompletion()
                && allocation.release() == release
                && (allocation.status() == ClientStatus.RUNNING || mayHaveStartedUnreported(allocation));
    }

    /** A short task can start and finish before its agent's first report arrives. A passive node runs nothing. */
    private boolean mayHaveStartedUnreported(Allocation allocation) {
        return allocation.status() == ClientStatus.PENDING
                && allocation.transition().migrate()
                && !allocation.waiting()
                && state.nodeCredentials()
                        .find(allocation.nodeId())
                        .filter(node -> !node.passive())
                        .isPresent();
    }

    void stop(Allocation allocation, String reason) {
        result.stop(allocation, AllocationChange.ChangeKind.STOP, reason, job.type());
    }

    void ignore(TaskGroup group) {
        result.group(group.name()).count(AllocationAction.IGNORE, 1);
    }

    void updateInPlace(Allocation holder, String deploymentId) {
        AllocationChange.UpdateTarget target =
                new AllocationChange.UpdateTarget(release, job.version(), deploymentId, evaluation.id());
        result.amend(holder, AllocationChange.update(holder, target));
        result.group(holder.group()).count(AllocationAction.UPDATE_IN_PLACE, 1);
    }

    /** A new allocation of the current release, on any node. */
    PlacementRequest request(TaskGroup group, int index) {
        return new PlacementRequest(AllocationAction.PLACE, job, release, group, index, "", "", false, null);
    }

    /** A new allocation of the release that {@code finder} has found. */
    PlacementRequest request(FallbackJobSpecFinder finder, long found) {
        Job spec = finder.jobAt(found);
        return request(spec.group(finder.group()).orElseThrow(), 0)
                .withJob(spec)
                .withRelease(found);
    }

    /**
     * The same request for the release that {@code original} runs, or for the fallback release if only its node knows
     * that release.
     */
    PlacementRequest withReleaseOf(Allocation original, PlacementRequest request) {
        if (original.foreignRelease()) {
            long serving = finder(original).lastGood().orElseThrow();
            Job spec = finder(original).jobAt(serving);
            return request.with()
                    .job(spec)
                    .release(serving)
                    .group(spec.group(original.group()).orElseThrow())
                    .deploymentId(serving == release ? request.deploymentId() : "")
                    .build();
        }
        if (original.release() == release) {
            return request;
        }
        return request.with()
                .job(state.jobs().of(original))
                .release(original.release())
                .group(state.releases().groupOf(original))
                .deploymentId("")
                .build();
    }

    /** Whether the allocation runs a release that the state lacks, and no known release can replace it yet. */
    boolean hasNoReplacementRelease(Allocation allocation) {
        return allocation.foreignRelease() && finder(allocation).lastGood().isEmpty();
    }

    /** How to replace an allocation that is gone. Empty if it is to be replaced later, or never. */
    Optional<PlacementRequest.Handover> handoverFrom(Allocation previous) {
        if (failed(previous)) {
            return reschedule(previous);
        }
        Instant graceEnds = previous.lineage().graceEnds();
        boolean mayStillRun = previous.status() == ClientStatus.LOST
                && state.releases().groupOf(previous).stopOnClientAfter() != null;
        if (mayStillRun && graceEnds != null && now.isBefore(graceEnds)) {
            result.wakeAt(graceEnds, Trigger.NODE_UPDATE);
            return Optional.empty();
        }
        return Optional.of(PlacementRequest.Handover.succeeding(previous));
    }

    private FallbackJobSpecFinder finder(Allocation allocation) {
        return new FallbackJobSpecFinder(state, state.jobs().requireStored(job.key()), allocation.group());
    }

    private Optional<PlacementRequest.Handover> reschedule(Allocation failed) {
        RescheduleCalculator rescheduling = new RescheduleCalculator(state, failed);
        // An allocation that its agent stopped after losing contact did not fail by itself, so no delay applies.
        boolean forced = failed.transition().forceReschedule()
                || failed.transition().migrate()
                || failed.status() == ClientStatus.LOST;
        Optional<Instant> due = forced ? Optional.of(now) : rescheduling.due();
        if (due.isPresent() && now.isBefore(due.get())) {
            AllocationChange.WakeUp wakeUp = result.wakeAt(due.get(), Trigger.ALLOC_FAILURE);
            if (failed.lineage().rescheduleAt() == null) {
                result.amend(failed, AllocationChange.postpone(failed, wakeUp));
            }
            return Optional.empty();
        }
        return due.map(_ -> PlacementRequest.Handover.rescheduling(failed, rescheduling.historyAt(now)));
    }
}
