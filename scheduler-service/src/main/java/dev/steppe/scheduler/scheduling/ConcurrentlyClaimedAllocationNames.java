package dev.steppe.scheduler.scheduling;

import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The allocation names of a job that were claimed after a plan was made, by allocations that have since reported as
 * running or finished. The plan must not place a second allocation under such a name.
 */
record ConcurrentlyClaimedAllocationNames(JobType type, Map<ClaimedName, Set<String>> claims) {
    /** A name that at most one allocation may hold. {@code slot} is an index or, for a system job, a node ID. */
    record ClaimedName(String group, String slot, boolean canary) {
        static ClaimedName of(Allocation allocation, JobType type) {
            return type.runsOnEveryNode()
                    ? new ClaimedName(allocation.group(), allocation.nodeId(), false)
                    : new ClaimedName(allocation.group(), Integer.toString(allocation.index()), allocation.canary());
        }
    }

    /**
     * Returns empty if the whole plan is stale: one of the job's allocations was created since, or has reconnected, and
     * the plan's distinct constraints did not count it.
     */
    static Optional<ConcurrentlyClaimedAllocationNames> since(StateTableReadAccess state, Plan.Basis basis) {
        StoredJob job = state.jobs().rows().get(basis.job());
        ConcurrentlyClaimedAllocationNames concurrent =
                new ConcurrentlyClaimedAllocationNames(job == null ? JobType.SERVICE : job.type(), new HashMap<>());
        if (job == null || AllocationTable.scopeOfJob(basis.job()).indexIn(state) <= basis.index()) {
            return Optional.of(concurrent);
        }
        for (Allocation allocation : state.allocations().ofJob(basis.job())) {
            if (allocation.modifyIndex() <= basis.index() || !job.owns(allocation)) {
                continue;
            }
            boolean reconnected = AllocationStatusPredicates.present(allocation)
                    && allocation.lineage().graceEnds() != null;
            // The plan may stop a surge's replacement as a spare, though it is all that the slot now has.
            boolean surgeEnded = allocation.transition().surge() != null
                    && allocation.desired() != DesiredStatus.RUN
                    && allocation.allocModifyIndex() > basis.index();
            if (allocation.createIndex() > basis.index() || reconnected || surgeEnded) {
                return Optional.empty();
            }
            boolean finished = job.type().runsToCompletion()
                    && allocation.release() == basis.release()
                    && AllocationStatusPredicates.succeeded(allocation);
            if (finished || AllocationStatusPredicates.present(allocation)) {
                concurrent
                        .claims
                        .computeIfAbsent(ClaimedName.of(allocation, job.type()), _ -> new HashSet<>())
                        .add(allocation.id());
            }
        }
        return Optional.of(concurrent);
    }

    /** Whether a new allocation's name is claimed by any allocation other than its predecessor. */
    boolean conflictsWith(Allocation placed) {
        return !claims.isEmpty()
                && claims.getOrDefault(ClaimedName.of(placed, type), Set.of()).stream()
                        .anyMatch(id -> !id.equals(placed.lineage().previousId()));
    }
}
