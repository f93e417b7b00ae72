package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.holdsItsName;
import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import java.util.List;

/** A system job's new release takes over no more nodes than it has earned. */
final class SystemRolloutInvariants {
    private SystemRolloutInvariants() {}

    static void checkPlacement(StateCommit commit, Allocation placed) {
        ClusterState state = commit.after();
        UpdateStrategy update = state.releases().groupOf(placed).update();
        if (update == null
                || state.featureVersion() < 2
                || state.releases().specOf(placed).type() != JobType.SYSTEM) {
            return;
        }
        GroupRollout rollout = state.deployments()
                .find(placed.deploymentId())
                .map(it -> it.taskGroups().get(placed.group()))
                .orElse(null);
        require(
                rollout == null || rollout.promoted() || rollout.desiredCanaries() == 0 || placed.canary(),
                "a system release spreads before its promotion",
                placed);
        if (rollout != null && takesDown(commit, placed)) {
            // By the verdicts so far. One that a lost report leaves unknown is not counted.
            long unproven = state.allocations().ofJob(placed.job()).stream()
                    .filter(it -> it.deploymentId().equals(placed.deploymentId())
                            && it.group().equals(placed.group())
                            && it.createIndex() > it.release()
                            && !isUpdatedInPlace(commit, it)
                            && holdsItsName(it)
                            && !it.transition().migrate()
                            && it.health().filter(Health::healthy).isEmpty())
                    .count();
            require(unproven <= update.maxParallel(), "a system rollout passes max_parallel", placed);
        }
    }

    /** A release whose deployment is under way or has failed takes no healthy work off a node for good. */
    static void checkStop(StateCommit commit, Allocation before, Allocation after) {
        ClusterState state = commit.after();
        StoredJob job = state.jobs().stored(after.job()).orElse(null);
        if (job == null || job.type() != JobType.SYSTEM || job.current().stop() || !job.owns(after)) {
            return;
        }
        boolean unproven = state.deployments()
                .latestOf(job.key())
                .filter(it -> it.jobVersion() == job.current().number()
                        && it.taskGroups().containsKey(after.group()))
                .filter(it -> it.jobCreateIndex() == job.createIndex() && it.status() != Deployment.Status.SUCCESSFUL)
                .isPresent();
        boolean leftEmpty = holdsItsName(before)
                && after.desired() == DesiredStatus.STOP
                && !after.status().ended()
                && !after.canary()
                && !after.transition().migrate()
                && state.allocations().onNode(after.nodeId()).stream()
                        .noneMatch(
                                it -> it.job().equals(job.key()) && it.group().equals(after.group()) && it.live());
        boolean couldStay = state.nodes()
                .find(after.nodeId())
                .filter(node ->
                        CommitInvariants.suits(commit.before().releases().groupOf(before), node))
                .isPresent();
        require(!(unproven && leftEmpty && couldStay), "an unproven system release empties a node", after);
    }

    static void checkSuccess(ClusterState state, StoredJob job, Deployment deployment) {
        for (String name : deployment.taskGroups().keySet()) {
            List<Allocation> holders = state.allocations().ofJob(job.key()).stream()
                    .filter(it -> job.owns(it) && it.group().equals(name) && holdsItsName(it))
                    .toList();
            require(
                    holders.stream()
                                    .anyMatch(
                                            it -> it.release() == job.current().release())
                            && holders.stream()
                                    .filter(it -> it.release() == job.current().release())
                                    .noneMatch(it -> it.canary()
                                            || it.health()
                                                    .filter(health -> !health.healthy())
                                                    .isPresent()),
                    "a system deployment succeeded unproven",
                    holders);
            TaskGroup group = state.jobs().current(job).group(name).orElseThrow();
            boolean needsDevices =
                    !group.tasks().getFirst().resources().devices().isEmpty();
            holders.stream()
                    .filter(it -> it.release() != job.current().release() && !needsDevices)
                    .forEach(it -> require(
                            state.nodes()
                                    .find(it.nodeId())
                                    .filter(node -> node.schedulable() && CommitInvariants.suits(group, node))
                                    .filter(node -> node.agentRelease().featureVersion() >= 2)
                                    .isEmpty(),
                            "a system deployment succeeded before it reached a node",
                            it));
        }
    }

    /** It may be younger than the release, if it was placed from an older one meanwhile, but nothing went down for it. */
    private static boolean isUpdatedInPlace(StateCommit commit, Allocation it) {
        return commit.before()
                .allocations()
                .find(it.id())
                .filter(before -> before.release() != it.release())
                .isPresent();
    }

    private static boolean takesDown(StateCommit commit, Allocation placed) {
        return commit.before()
                .allocations()
                .find(placed.lineage().previousId())
                .filter(it ->
                        holdsItsName(it) && !it.canary() && !it.transition().migrate())
                .filter(it ->
                        !commit.after().allocations().require(it.id()).status().ended())
                .isPresent();
    }
}
