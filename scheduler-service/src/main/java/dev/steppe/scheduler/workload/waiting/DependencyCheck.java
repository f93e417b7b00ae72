package dev.steppe.scheduler.workload.waiting;

import dev.steppe.model.Problems;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobDependency;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.BatchProgress;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Whether a job's dependencies are met. Only a dependency's latest version counts, so one that completed earlier and is
 * running a new release, or is waiting to, is not complete.
 */
public record DependencyCheck(StateTableReadAccess state, StoredJob job) {
    /** What {@code spec} would have to wait for now. */
    public static Optional<JobWait> unmet(StateTableReadAccess state, Job spec) {
        List<String> reasons = new ArrayList<>();
        boolean stuck = false;
        for (JobDependency dependency : spec.dependsOn()) {
            StoredJob job = state.jobs().rows().get(new JobKey(spec.namespace(), dependency.job()));
            JobWait why = job == null
                    ? new JobWait("it is missing: the namespace has no such job", true)
                    : new DependencyCheck(state, job).whyNot(dependency.status());
            if (why != null) {
                reasons.add("%s (%s)".formatted(describe(dependency), why.reason()));
                stuck |= why.stuck();
            }
        }
        return reasons.isEmpty()
                ? Optional.empty()
                : Optional.of(new JobWait("waiting for " + String.join(" and ", reasons), stuck));
    }

    /** Whether the job is of a kind that ends. */
    public static boolean canComplete(StoredJob job) {
        return job.type().runsToCompletion() && !job.launchesChildren();
    }

    static String describe(JobDependency dependency) {
        return "job %s to be %s".formatted(Problems.quote(dependency.job()), Json.name(dependency.status()));
    }

    private @Nullable JobWait whyNot(JobDependency.Status wanted) {
        if (job.current().stop()) {
            return new JobWait("it is stopped", true);
        }
        if (wanted == JobDependency.Status.COMPLETE && !canComplete(job)) {
            return new JobWait("it is a job that never completes", true);
        }
        if (job.latestWaits()) {
            return new JobWait("it is waiting too", false);
        }
        if (job.launchesChildren() || (canComplete(job) && isComplete())) {
            return null;
        }
        if (canComplete(job) && job.status() == JobStatus.DEAD) {
            return new JobWait("it has failed", true);
        }
        return wanted == JobDependency.Status.COMPLETE ? new JobWait("it has not finished", false) : whyUnhealthy();
    }

    private boolean isComplete() {
        if (job.type() == JobType.BATCH) {
            return new BatchProgress(state, job).isComplete();
        }
        List<Allocation> members = onEveryNode();
        return job.status() == JobStatus.DEAD
                && !members.isEmpty()
                && members.stream().allMatch(AllocationStatusPredicates::succeeded);
    }

    private @Nullable JobWait whyUnhealthy() {
        Deployment deployment = DeploymentRules.currentOf(state, job);
        if (deployment != null && deployment.status() == Deployment.Status.FAILED) {
            return new JobWait("its deployment has failed", true);
        }
        // A blocked deployment is done here. Waiting for its other regions could wait for this very release.
        if (deployment != null && deployment.active() && deployment.status() != Deployment.Status.BLOCKED) {
            return new JobWait("its deployment has not finished", false);
        }
        long wanted;
        long healthy;
        if (job.type().runsOnEveryNode()) {
            List<Allocation> members = onEveryNode();
            wanted = members.size();
            healthy = members.stream().filter(this::isHealthy).count();
        } else {
            Map<String, Integer> counts = state.jobs().current(job).taskGroups().stream()
                    .collect(Collectors.toMap(TaskGroup::name, TaskGroup::count));
            wanted = counts.values().stream().mapToLong(count -> count).sum();
            healthy = state.allocations().ofJob(job.key()).stream()
                    .filter(it -> isHealthy(it) && it.index() < counts.getOrDefault(it.group(), 0))
                    .map(Allocation::name)
                    .distinct()
                    .count();
        }
        if (wanted == 0) {
            return new JobWait("it runs nothing", false);
        }
        return healthy == wanted ? null : new JobWait("%d of its %d allocations are".formatted(healthy, wanted), false);
    }

    private boolean isHealthy(Allocation allocation) {
        return allocation.release() == job.current().release()
                && (AllocationStatusPredicates.healthy(allocation)
                        || (job.type().runsToCompletion() && AllocationStatusPredicates.succeeded(allocation)));
    }

    /** The allocations that speak for a system or sysbatch job. A failure on a node that is out of service does not. */
    private List<Allocation> onEveryNode() {
        return state.allocations().ofJob(job.key()).stream()
                .filter(it -> it.live()
                        || (it.release() == job.current().release()
                                && it.lineage().nextId().isEmpty()
                                && (AllocationStatusPredicates.failed(it, job.type())
                                        ? state.nodes()
                                                .find(it.nodeId())
                                                .filter(Node::schedulable)
                                                .isPresent()
                                        : job.type().runsToCompletion() && AllocationStatusPredicates.succeeded(it))))
                .toList();
    }
}
