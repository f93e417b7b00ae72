package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.scheduler.state.StoredJob;
import dev.steppe.scheduler.state.Tables;
import dev.steppe.scheduler.state.Transaction;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What reconciling and the deployment watcher both need to know about deployments. */
public final class Rollouts {
    private Rollouts() {}

    /** Whether a deployment is that of the job as it is now. */
    public static boolean isCurrent(Deployment deployment, StoredJob job) {
        return deployment.jobCreateIndex() == job.createIndex()
                && deployment.jobVersion() == job.current().number();
    }

    /** Whether its turn among the regions is yet to come, or another region's failure ended it before it began. */
    public static boolean awaitsTurn(@Nullable Deployment deployment) {
        return deployment != null
                && deployment.multiregion()
                && switch (deployment.status()) {
                    case INITIALIZING, PENDING -> true;
                    case FAILED ->
                        deployment.taskGroups().values().stream().allMatch(group -> group.placedAllocs() == 0);
                    default -> false;
                };
    }

    /** The deployment of the job as it is now, if there is one. */
    public static @Nullable Deployment currentOf(Tables state, StoredJob job) {
        return state.deployments()
                .latestOf(job.key())
                .filter(latest -> isCurrent(latest, job))
                .orElse(null);
    }

    public static boolean awaitsPromotion(GroupRollout group) {
        return group.desiredCanaries() > 0 && !group.promoted();
    }

    /** Promotion is automatic only if every group that waits for it says so. */
    public static boolean promotesItself(Collection<GroupRollout> groups) {
        return groups.stream().filter(Rollouts::awaitsPromotion).allMatch(GroupRollout::autoPromote);
    }

    public static String describeRunning(Collection<GroupRollout> groups) {
        if (groups.stream().noneMatch(Rollouts::awaitsPromotion)) {
            return "Deployment is running";
        }
        return promotesItself(groups)
                ? "Deployment is running pending automatic promotion"
                : "Deployment is running but requires manual promotion";
    }

    /** The same group, with its whole progress deadline ahead of it. */
    public static GroupRollout withFreshDeadline(GroupRollout group, Instant now) {
        return group.withRequireProgressBy(
                group.progressDeadline().isPositive() ? now.plus(group.progressDeadline()) : null);
    }

    public static Deployment cancelled(Deployment deployment, boolean jobRuns) {
        return deployment
                .withStatus(Deployment.Status.CANCELLED)
                .withStatusDescription(
                        jobRuns ? "Cancelled due to newer version of job" : "Cancelled because job is stopped");
    }

    /** Stores a deployment, and cancels any other of its job that is still active. */
    public static Deployment start(Transaction tx, Deployment deployment) {
        tx.deployments().ofJob(deployment.jobKey()).stream()
                .filter(earlier -> earlier.active() && !earlier.id().equals(deployment.id()))
                .forEach(earlier -> tx.put(cancelled(earlier, true)));
        return tx.put(deployment);
    }

    /** A multi-region deployment, as it is created with its job. */
    public static Deployment initializing(String id, Job job) {
        return begin(id, job, job.priority(), Map.of())
                .withMultiregion(true)
                .withStatus(Deployment.Status.INITIALIZING)
                .withStatusDescription("Deployment is initializing");
    }

    static Deployment pending(Deployment initializing, Map<String, GroupRollout> groups) {
        groups.replaceAll((_, group) -> group.withRequireProgressBy(null));
        return initializing
                .withTaskGroups(Collections.unmodifiableMap(groups))
                .withStatus(Deployment.Status.PENDING)
                .withStatusDescription("Deployment is pending");
    }

    static GroupRollout begin(TaskGroup group, UpdateStrategy strategy, boolean replacesAny, Instant now) {
        return withFreshDeadline(
                new GroupRollout(
                        group.count(),
                        replacesAny ? strategy.canary() : 0,
                        List.of(),
                        false,
                        strategy.autoPromote(),
                        strategy.autoRevert(),
                        0,
                        0,
                        0,
                        0,
                        strategy.progressDeadline(),
                        null),
                now);
    }

    static Deployment begin(String id, Job job, int priority, Map<String, GroupRollout> groups) {
        return new Deployment(
                id,
                job.namespace(),
                job.id(),
                job.version(),
                job.createIndex(),
                job.modifyIndex(),
                job.jobModifyIndex(),
                priority,
                false,
                Deployment.Status.RUNNING,
                describeRunning(groups.values()),
                Collections.unmodifiableMap(groups),
                0,
                0);
    }
}
