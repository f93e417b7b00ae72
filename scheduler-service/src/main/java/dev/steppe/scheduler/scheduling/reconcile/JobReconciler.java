package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.Ids;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationChange;
import dev.steppe.scheduler.scheduling.reconcile.result.AllocationStopReasons;
import dev.steppe.scheduler.scheduling.reconcile.result.DelayedEvaluations;
import dev.steppe.scheduler.scheduling.reconcile.result.ReconcileResult;
import dev.steppe.scheduler.scheduling.reconcile.rules.BatchProgress;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.scheduling.reconcile.rules.GroupDeploymentAllowance;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The reconciler: compares a job with its allocations and decides what must stop, change and start, but not where.
 *
 * <p>It first accounts for down and disconnected nodes ({@link DisconnectedAllocationMarker}), and then hands each group to
 * a {@link ServiceAndBatchGroupReconciler} or a {@link SystemGroupReconciler}. These sort the allocations into {@linkplain
 * AllocationSlot slots}, one for each index or node, and keep at most one holder in each. Canaries have slots of their
 * own. The job's deployment limits how many outdated allocations are replaced at a time.
 *
 * <p>The result depends on the state and not on what triggered the evaluation, so one evaluation of a job can do the
 * work of several. An instance serves one call on one thread, and changes nothing but its {@link ReconcileResult}.
 */
public final class JobReconciler {
    private final StateTableReadAccess state;
    private final Evaluation evaluation;
    private final Instant now;
    private final RandomGenerator random;
    private final ReconcileResult result;
    private final DisconnectedAllocationMarker disconnected;

    /** The allocations of groups that the job's version drops, while its turn has not come in this region. */
    private final Map<String, List<Allocation>> removedGroups = new TreeMap<>();

    private JobReconciler(StateTableReadAccess state, Evaluation evaluation, Instant now, RandomGenerator random) {
        this.state = state;
        this.evaluation = evaluation;
        this.now = now;
        this.random = random;
        this.result = new ReconcileResult(new DelayedEvaluations(state, evaluation, now, random));
        this.disconnected = new DisconnectedAllocationMarker(state, now, result);
    }

    public static ReconcileResult reconcile(
            StateTableReadAccess state, Evaluation evaluation, Instant now, RandomGenerator random) {
        return new JobReconciler(state, evaluation, now, random).run();
    }

    /** The release that a job should run, or 0 if it should run nothing. */
    public static long releaseToRun(@Nullable StoredJob job) {
        return job == null || job.current().stop() || job.launchesChildren() || job.waiting()
                ? 0
                : job.current().release();
    }

    private ReconcileResult run() {
        StoredJob stored = state.jobs().rows().get(evaluation.jobKey());
        Job job = stored == null ? null : state.jobs().current(stored);
        Map<String, List<Allocation>> allocations = new HashMap<>();
        if (job != null) {
            job.taskGroups().forEach(group -> result.group(group.name()));
        }
        boolean shouldRun = releaseToRun(stored) != 0;
        if (job != null && shouldRun) {
            job.taskGroups().forEach(group -> allocations.put(group.name(), new ArrayList<>()));
        }
        for (Allocation allocation : state.allocations().ofJob(evaluation.jobKey())) {
            List<Allocation> group =
                    stored != null && stored.owns(allocation) ? allocations.get(allocation.group()) : null;

            if (stored == null
                    ? allocation.stray() && isUndisturbed(allocation)
                    : stored.waiting() && outlastsWait(allocation)) {
                continue;
            }
            if (group == null
                    && shouldRun
                    && stored != null
                    && stored.owns(allocation)
                    && DeploymentRules.awaitsTurn(DeploymentRules.currentOf(state, stored))) {
                removedGroups
                        .computeIfAbsent(allocation.group(), _ -> new ArrayList<>())
                        .add(disconnected.review(allocation));
            } else if (group == null) {
                stopOrMarkLost(
                        allocation, shouldRun ? AllocationStopReasons.NOT_NEEDED : AllocationStopReasons.JOB_STOPPED);
            } else {
                group.add(disconnected.review(allocation));
            }
        }
        if (stored != null && job != null && shouldRun) {
            reconcileGroups(stored, job, allocations);
            disconnected.scheduleTimeouts();
        }
        return result;
    }

    private void reconcileGroups(StoredJob stored, Job job, Map<String, List<Allocation>> allocations) {
        ExistingAllocationFeasibility feasibility = new ExistingAllocationFeasibility(state, job.key(), random, result);
        ReconcileContext context =
                new ReconcileContext(state, evaluation, job, releaseToRun(stored), now, result, feasibility);
        result.deployment(DeploymentRules.currentOf(state, stored));
        List<GroupReconciler> groups = new ArrayList<>();

        BatchProgress pipeline = BatchProgress.isOrdered(job) ? new BatchProgress(state, stored) : null;
        for (TaskGroup group : job.taskGroups()) {
            List<Allocation> groupAllocations = allocations.getOrDefault(group.name(), List.of());
            if (pipeline != null && !pipeline.awaitedBy(group).isEmpty()) {
                // These are of an older release. Updated in place, they would count as the new one's work.
                groupAllocations.forEach(allocation -> context.stop(allocation, AllocationStopReasons.UPDATED));
            } else if (job.type().runsOnEveryNode()) {
                groups.add(new SystemGroupReconciler(context, group, groupAllocations));
            } else {
                groups.add(new ServiceAndBatchGroupReconciler(context, group, groupAllocations));
            }
        }
        // Strays found after a restore are replaced by a deployment, like any other old release, and not all at once.
        boolean hasOutdatedStrays = state.allocations().straysOf(job.key()).stream()
                .anyMatch(it -> it.live() && it.release() != context.release());
        if (!job.type().runsToCompletion()
                && result.deployment()
                        .filter(it -> it.status() != Deployment.Status.INITIALIZING)
                        .filter(it -> !hasOutdatedStrays || it.status() != Deployment.Status.SUCCESSFUL)
                        .isEmpty()) {
            startDeployment(job, groups);
        }
        Deployment deployment = result.deployment().orElse(null);
        groups.forEach(group -> group.reconcile(GroupDeploymentAllowance.of(deployment, group.name())));
        removedGroups.forEach((name, groupAllocations) -> {
            if (wasInForce(stored, name, groupAllocations)) {
                ServiceAndBatchGroupReconciler.keepUntilRegionTurn(context, groupAllocations);
            }
        });
    }

    /** A group that an earlier version dropped may have left lost allocations behind, and those need no replacement. */
    private boolean wasInForce(StoredJob stored, String group, List<Allocation> allocations) {
        return allocations.stream().anyMatch(it -> it.desired() == DesiredStatus.RUN)
                || stored.history().stream()
                        .takeWhile(version -> !version.stop())
                        .filter(JobVersion::stable)
                        .findFirst()
                        .flatMap(version -> state.jobs().at(stored, version).group(group))
                        .isPresent();
    }

    private void startDeployment(Job job, List<GroupReconciler> groups) {
        Map<String, GroupRollout> rollouts = new TreeMap<>();
        groups.forEach(group -> group.rollout().ifPresent(rollout -> rollouts.put(group.name(), rollout)));
        if (result.deployment()
                .filter(it -> it.status() == Deployment.Status.INITIALIZING)
                .isPresent()) {
            result.deployment(DeploymentRules.pending(result.deployment().get(), rollouts));
        } else if (!rollouts.isEmpty()) {
            result.deployment(DeploymentRules.begin(Ids.next(random), job, evaluation.priority(), rollouts));
        }
    }

    /** A restored state may know less than the node does, so the lack of its job does not stop a stray. */
    private boolean isUndisturbed(Allocation stray) {
        return stray.live()
                && !stray.transition().migrate()
                && state.nodes().find(stray.nodeId()).isPresent();
    }

    /** A job that waits leaves its strays running, and keeps its failed allocations to reschedule them in its next turn. */
    private boolean outlastsWait(Allocation allocation) {
        return allocation.status().ended()
                || (allocation.stray() && isUndisturbed(allocation) && isOnReadyNode(allocation));
    }

    private boolean isOnReadyNode(Allocation allocation) {
        return state.nodes()
                .find(allocation.nodeId())
                .filter(node -> node.status() == NodeStatus.READY)
                .isPresent();
    }

    private void stopOrMarkLost(Allocation allocation, String reason) {
        if (isOnReadyNode(allocation) || allocation.status().ended()) {
            result.stop(allocation, AllocationChange.ChangeKind.STOP, reason, evaluation.type());
        } else {
            result.amend(
                    allocation,
                    AllocationChange.of(allocation, AllocationChange.ChangeKind.LOSE, AllocationStopReasons.LOST));
        }
    }
}
