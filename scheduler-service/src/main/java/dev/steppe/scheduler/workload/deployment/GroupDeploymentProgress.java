package dev.steppe.scheduler.workload.deployment;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.scheduling.reconcile.rules.RescheduleCalculator;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The progress of one group's allocations in the deployment of their job's current version.
 *
 * @param allocations the job's allocations in the group, except a system job's that the deployment cannot reach
 * @param perNode whether the slots are nodes, as for a system job, and not indexes
 */
record GroupDeploymentProgress(
        StateTableReadAccess state,
        String deploymentId,
        long release,
        GroupRollout stored,
        List<Allocation> allocations,
        boolean perNode) {

    static Map<String, GroupDeploymentProgress> of(StateTableReadAccess state, Deployment deployment, StoredJob job) {
        Map<String, List<Allocation>> byGroup = state.allocations().ofJob(job.key()).stream()
                .filter(it -> job.owns(it) && !state.allocations().isSurgeReplacement(it))
                .collect(Collectors.groupingBy(Allocation::group));
        Map<String, GroupDeploymentProgress> groups = new TreeMap<>();
        deployment.taskGroups().forEach((name, stored) -> {
            List<Allocation> allocations = byGroup.getOrDefault(name, List.of());
            GroupDeploymentProgress group = new GroupDeploymentProgress(
                    state, deployment.id(), job.current().release(), stored, allocations, false);
            groups.put(
                    name,
                    job.type().runsOnEveryNode() ? group.onNodesOf(state.jobs().current(job), name) : group);
        });
        return groups;
    }

    /**
     * Nodes come and go, so a system job's target is whatever its allocations show. A node that has none, or that takes
     * no new one, does not hold the deployment up.
     */
    private GroupDeploymentProgress onNodesOf(Job job, String name) {
        JobPlacer placer = new JobPlacer(state, job, new SplittableRandom(0));
        TaskGroup group = job.group(name).orElseThrow();
        List<Allocation> reached = allocations.stream()
                .filter(it -> it.release() == release
                        || (it.live()
                                && state.nodes()
                                        .find(it.nodeId())
                                        .filter(node -> node.schedulable() && placer.suits(group, node))
                                        .isPresent()))
                .toList();
        long nodes = reached.stream()
                .filter(it -> AllocationStatusPredicates.present(it)
                        || (isEnrolled(it) && AllocationStatusPredicates.failed(it, job.type())))
                .map(Allocation::nodeId)
                .distinct()
                .count();
        return new GroupDeploymentProgress(
                state, deploymentId, release, DeploymentRules.onNodes(stored, (int) nodes), reached, true);
    }

    /** The stored counts brought up to date, with a fresh deadline if there has been progress. */
    GroupRollout recounted(Instant now) {
        int healthy = healthy();
        List<String> canaries = Stream.concat(
                        stored.placedCanaries().stream(),
                        enrolled().filter(Allocation::canary).map(Allocation::id))
                .distinct()
                .toList();
        long carriedOver = onCurrentRelease().filter(it -> !isEnrolled(it)).count();
        GroupRollout counted = stored.with()
                .placedCanaries(canaries)
                .placedAllocs((int) (enrolled().count() + carriedOver))
                .healthyAllocs(healthy)
                .unhealthyAllocs((int)
                        enrolled().filter(GroupDeploymentProgress::unhealthy).count())
                .build();
        // No deadline applied while the group was fully healthy, so losing an allocation starts a fresh deadline.
        boolean regressed = stored.healthyAllocs() >= target() && healthy < target();
        return healthy > stored.mostHealthyAllocs() || regressed
                ? DeploymentRules.withFreshDeadline(counted.withMostHealthyAllocs(healthy), now)
                : counted;
    }

    /** The number of slots that have a healthy allocation. Before promotion, only canaries count. */
    int healthy() {
        return (int) onCurrentRelease()
                .filter(it -> AllocationStatusPredicates.healthy(it)
                        && (awaitsPromotion() ? it.canary() : it.index() < stored.desiredTotal()))
                .map(it -> perNode ? it.nodeId() : Integer.toString(it.index()))
                .distinct()
                .count();
    }

    boolean awaitsPromotion() {
        return DeploymentRules.awaitsPromotion(stored);
    }

    /**
     * Whether the group has all the healthy allocations that it can have for now. No progress deadline applies then.
     */
    boolean isFullyHealthy() {
        return healthy() >= target();
    }

    /** Each slot is held by one healthy allocation of the release, and nothing else is left. */
    boolean finished() {
        return !awaitsPromotion()
                && isFullyHealthy()
                && allocations.stream()
                                .filter(AllocationStatusPredicates::present)
                                .count()
                        == stored.desiredTotal();
    }

    /**
     * Whether an allocation is unhealthy and either will never be rescheduled or has no progress deadline to wait for.
     * A system allocation has no other node to try.
     */
    boolean hasUnrecoverableFailure() {
        return enrolled()
                .filter(it -> it.desired() == DesiredStatus.RUN && unhealthy(it))
                .anyMatch(it -> perNode
                        || !stored.progressDeadline().isPositive()
                        || new RescheduleCalculator(state, it).due().isEmpty());
    }

    /** Whether an evaluation could now replace more of the older allocations than the last one did. */
    boolean canAdvance() {
        if (perNode && awaitsPromotion()) {
            return !isFullyHealthy();
        }
        return !awaitsPromotion()
                && allocations.stream()
                        .anyMatch(it -> AllocationStatusPredicates.present(it) && it.release() != release)
                && (healthy() > stored.healthyAllocs()
                        || onCurrentRelease().allMatch(AllocationStatusPredicates::healthy));
    }

    /**
     * Whether an allocation that was carried over as healthy no longer is. An evaluation must then add it to this
     * deployment, so that its agent checks its health again.
     */
    boolean needsEnrolling() {
        return onCurrentRelease().anyMatch(it -> !isEnrolled(it) && !AllocationStatusPredicates.healthy(it));
    }

    Stream<Allocation> liveCanaries() {
        return enrolled().filter(it -> it.canary() && it.live());
    }

    /** A system job's release that runs nowhere has proved nothing. */
    private int target() {
        return awaitsPromotion() ? stored.desiredCanaries() : Math.max(perNode ? 1 : 0, stored.desiredTotal());
    }

    /**
     * The allocations on the current release: placed or updated by this deployment, or carried over from before a
     * scale.
     */
    private Stream<Allocation> onCurrentRelease() {
        return allocations.stream()
                .filter(it -> AllocationStatusPredicates.present(it)
                        && it.release() == release
                        && (isEnrolled(it) || !it.canary()));
    }

    private Stream<Allocation> enrolled() {
        return allocations.stream().filter(this::isEnrolled);
    }

    private boolean isEnrolled(Allocation allocation) {
        return allocation.deploymentId().equals(deploymentId);
    }

    private static boolean unhealthy(Allocation allocation) {
        return AllocationStatusPredicates.foundUnhealthy(allocation)
                || allocation.status() == ClientStatus.FAILED
                || AllocationStatusPredicates.failed(allocation, JobType.SERVICE);
    }
}
