package dev.steppe.scheduler.fleet.rebalance;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.node.SurgeRules;
import dev.steppe.scheduler.fleet.drain.DrainMigrationBudget;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.scheduling.reconcile.JobReconciler;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A service group that has allocations.
 *
 * @param obstacle why a rebalance leaves it alone, or empty
 */
public record MovableGroup(Job job, TaskGroup group, List<Allocation> allocations, String obstacle) {
    static List<MovableGroup> allOf(ClusterState state) {
        List<MovableGroup> groups = new ArrayList<>();
        for (StoredJob stored : state.jobs().all()) {
            if (stored.type() == JobType.SERVICE && JobReconciler.releaseToRun(stored) != 0) {
                Job job = state.jobs().current(stored);
                state.allocations().ofJob(job.key()).stream()
                        .filter(Allocation::live)
                        .collect(Collectors.groupingBy(Allocation::group, TreeMap::new, Collectors.toList()))
                        .forEach((name, live) -> job.group(name)
                                .ifPresent(group -> groups.add(
                                        new MovableGroup(job, group, live, obstacleOf(state, stored, group, live)))));
            }
        }
        return groups;
    }

    /** Whether moving the allocation would run another release than it does, or one that must not spread. */
    static boolean awaitsRollout(StateTableReadAccess state, StoredJob job, Allocation allocation) {
        Deployment deployment = DeploymentRules.currentOf(state, job);
        return allocation.release() != JobReconciler.releaseToRun(job)
                || allocation.canary()
                || DeploymentRules.awaitsTurn(deployment)
                || (deployment != null && deployment.status() == Deployment.Status.FAILED);
    }

    static boolean isUndisturbed(StateTableReadAccess state, Allocation allocation) {
        return AllocationStatusPredicates.present(allocation)
                && !allocation.stray()
                && !allocation.surging()
                && !allocation.transition().migrate()
                && state.nodes()
                        .find(allocation.nodeId())
                        .filter(node -> node.status() == NodeStatus.READY && node.drainStrategy() == null)
                        .isPresent();
    }

    /** Whether the node would take the allocation's replacement. If the group surges, the original counts meanwhile. */
    static boolean fits(JobPlacer placer, TaskGroup group, Allocation original, Node to) {
        if (!SurgeRules.applies(group, null)) {
            placer.release(original);
        }
        boolean fits = placer.fits(group, original.index(), to);
        placer.keep(original);
        return fits;
    }

    /** Names the group among all. */
    static List<Object> keyOf(JobKey job, String group) {
        return List.of(job, group);
    }

    List<Object> key() {
        return keyOf(job.key(), group.name());
    }

    boolean surges() {
        return SurgeRules.applies(group, null);
    }

    /** False if no node could be better for any of its allocations, which spares most groups a look at every node. */
    boolean mayBeUnbalanced() {
        return allocations.stream().map(Allocation::nodeId).distinct().count() < allocations.size()
                || Stream.of(job.spreads(), job.affinities(), group.spreads(), group.affinities())
                        .anyMatch(rules -> !rules.isEmpty())
                || group.tasks().stream()
                        .anyMatch(task -> !task.affinities().isEmpty()
                                || !task.resources().deviceRequests().isEmpty());
    }

    private static String obstacleOf(ClusterState state, StoredJob job, TaskGroup group, List<Allocation> live) {
        if (group.volumes().values().stream().anyMatch(it -> !it.readOnly() || it.perAlloc() || it.sticky())) {
            return "it has a volume that is writable or belongs to one allocation";
        }
        if (group.ephemeralDisk().sticky() && !group.ephemeralDisk().migrate()) {
            return "its sticky disk would stay behind";
        }
        if (live.stream().anyMatch(it -> awaitsRollout(state, job, it))) {
            return "its rollout is unfinished or has failed";
        }
        if (!SurgeRules.applies(group, null)
                && group.count() - live.size()
                        >= Math.max(1, DrainMigrationBudget.strategyOf(group).maxParallel())) {
            return "so much of it is missing that its max_parallel lets no more go down";
        }
        boolean settled = live.stream().allMatch(it -> isUndisturbed(state, it) && it.index() < group.count())
                && live.stream().map(Allocation::index).distinct().count() == live.size();
        return settled ? "" : "some of it is moving or stopping, or on a node that is draining or out of reach";
    }
}
