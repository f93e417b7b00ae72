package dev.steppe.scheduler.scheduling.reconcile.rules;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What reconciling and the deployment watcher both need to know about deployments. */
public final class DeploymentRules {
    private DeploymentRules() {}

    /**
     * Whether a deployment still governs its job. A scale supersedes a deployment that is under way. But a failed
     * deployment, or one that has finished in this region and waits for the others, stays current until the job is
     * submitted or stopped.
     */
    public static boolean isCurrent(Deployment deployment, StoredJob job) {
        if (deployment.jobCreateIndex() == job.createIndex()
                && deployment.jobVersion() == job.current().number()) {
            return true;
        }
        // A failed scale of a stable release does not show that the release is bad.
        boolean provenBefore = job.current().stable()
                && deployment.jobVersion()
                        > JobVersionWriter.lastSubmission(job).number();
        return onlyScaledSince(deployment, job)
                && (deployment.status() == Deployment.Status.BLOCKED
                        || (deployment.status() == Deployment.Status.FAILED && !provenBefore));
    }

    /** Whether the job has been neither submitted, reverted nor stopped since the deployment began. */
    public static boolean onlyScaledSince(Deployment deployment, StoredJob job) {
        return deployment.jobCreateIndex() == job.createIndex()
                && !job.current().stop()
                && deployment.jobVersion()
                        >= JobVersionWriter.lastSubmission(job).number();
    }

    /** The failed deployment that holds the job's release back. */
    public static Optional<Deployment> failureOf(StateTableReadAccess state, JobKey key) {
        return state.jobs()
                .stored(key)
                .map(job -> currentOf(state, job))
                .filter(it -> it.status() == Deployment.Status.FAILED);
    }

    /** Makes {@code job} the current version. The same spec gets a new version only to try again after a failure. */
    public static Job submit(Transaction tx, Job job) {
        return failureOf(tx, job.key()).isPresent()
                ? JobVersionWriter.resubmit(tx, job)
                : JobVersionWriter.submit(tx, job);
    }

    /** Whether the job was submitted after a failure, and no deployment has taken that submission up yet. */
    public static boolean retriesAfterFailure(StateTableReadAccess state, StoredJob job) {
        return state.deployments().ofJob(job.key()).stream()
                .filter(it -> it.jobCreateIndex() == job.createIndex() && it.status() != Deployment.Status.INITIALIZING)
                .max(Comparator.comparingLong(Deployment::createIndex))
                .filter(it -> it.status() == Deployment.Status.FAILED && !onlyScaledSince(it, job))
                .isPresent();
    }

    /**
     * Whether the deployment's turn among the regions is yet to come, or another region's failure ended it before it
     * began.
     */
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

    /**
     * Whether a group's count is yet to apply in this region. A count that a scale has set since a failure does apply.
     */
    public static boolean countAwaitsTurn(StateTableReadAccess state, StoredJob job, String group) {
        return awaitsTurn(currentOf(state, job)) && !job.current().serving().containsKey(group);
    }

    /** How many allocations are kept up: the group's count or, until that applies, as many as it had before. */
    public static int countInForce(StateTableReadAccess state, StoredJob job, TaskGroup group) {
        if (!countAwaitsTurn(state, job, group.name())) {
            return group.count();
        }
        return state.allocations().ofJob(job.key()).stream()
                .filter(it -> job.owns(it) && it.group().equals(group.name()) && !it.canary())
                .filter(it -> it.desired() == DesiredStatus.RUN
                        || (it.lineage().nextId().isEmpty()
                                && (it.transition().migrate()
                                        || it.status() == ClientStatus.LOST
                                        || it.desired() == DesiredStatus.EVICT)))
                .mapToInt(it -> it.index() + 1)
                .max()
                .orElse(0);
    }

    /** The deployment that governs the job, if there is one. */
    public static @Nullable Deployment currentOf(StateTableReadAccess state, StoredJob job) {
        return state.deployments()
                .latestOf(job.key())
                .filter(latest -> isCurrent(latest, job))
                .orElse(null);
    }

    public static boolean awaitsPromotion(GroupRollout group) {
        return group.desiredCanaries() > 0 && !group.promoted();
    }

    /** Promotion is automatic only if every group that waits for it says so. */
    public static boolean autoPromotes(Collection<GroupRollout> groups) {
        return groups.stream().filter(DeploymentRules::awaitsPromotion).allMatch(GroupRollout::autoPromote);
    }

    public static String describeRunning(Collection<GroupRollout> groups) {
        if (groups.stream().noneMatch(DeploymentRules::awaitsPromotion)) {
            return "Deployment is running";
        }
        return autoPromotes(groups)
                ? "Deployment is running pending automatic promotion"
                : "Deployment is running but requires manual promotion";
    }

    /** The same group, with its whole progress deadline ahead of it. */
    public static GroupRollout withFreshDeadline(GroupRollout group, Instant now) {
        return group.withRequireProgressBy(
                group.progressDeadline().isPositive() ? now.plus(group.progressDeadline()) : null);
    }

    /** The deployment, cancelled by whatever has become of its job. */
    public static Deployment cancelled(StateTableReadAccess state, Deployment deployment) {
        Deployment.Canceller cause = state.jobs()
                .stored(deployment.jobKey())
                .filter(job -> !job.current().stop())
                .map(job ->
                        onlyScaledSince(deployment, job) ? Deployment.Canceller.SCALE : Deployment.Canceller.SUBMISSION)
                .orElse(Deployment.Canceller.STOP);
        return deployment
                .withStatus(Deployment.Status.CANCELLED)
                .withCancelledBy(state.featureVersion() >= 2 ? cause : null)
                .withStatusDescription(
                        cause == Deployment.Canceller.STOP
                                ? "Cancelled because job is stopped"
                                : "Cancelled due to newer version of job");
    }

    /** Stores a deployment, and cancels any other of its job that is still active. */
    public static Deployment start(Transaction tx, Deployment deployment) {
        tx.deployments().ofJob(deployment.jobKey()).stream()
                .filter(earlier -> earlier.active() && !earlier.id().equals(deployment.id()))
                .forEach(earlier -> tx.put(cancelled(tx, earlier)));
        return tx.put(deployment);
    }

    /** Whether a submission of this job waits for its turn among the regions. Any other applies at once. */
    public static boolean takesTurns(Job job) {
        return job.multiregion() != null
                && job.type() == JobType.SERVICE
                && !job.stop()
                && job.taskGroups().stream()
                        .map(TaskGroup::update)
                        .anyMatch(update -> update != null && update.maxParallel() > 0);
    }

    /** A multi-region deployment, as it is created with its job. */
    public static Deployment initializing(String id, Job job) {
        return begin(id, job, job.priority(), Map.of())
                .withMultiregion(true)
                .withStatus(Deployment.Status.INITIALIZING)
                .withStatusDescription("Deployment is initializing");
    }

    public static Deployment pending(Deployment initializing, Map<String, GroupRollout> groups) {
        groups.replaceAll((_, group) -> group.withRequireProgressBy(null));
        return initializing
                .withTaskGroups(Collections.unmodifiableMap(groups))
                .withStatus(Deployment.Status.PENDING)
                .withStatusDescription("Deployment is pending");
    }

    public static GroupRollout begin(TaskGroup group, UpdateStrategy strategy, boolean replacesAny, Instant now) {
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

    /** A system group's part in a deployment, now that it reaches this many nodes. */
    public static GroupRollout onNodes(GroupRollout group, int nodes) {
        int gone = Math.max(0, group.desiredTotal() - nodes);
        return group.withDesiredTotal(nodes)
                .withDesiredCanaries(Math.min(group.desiredCanaries(), Math.max(1, nodes)))
                // Nodes that have left would otherwise hide later progress.
                .withMostHealthyAllocs(Math.max(0, group.mostHealthyAllocs() - gone));
    }

    public static Deployment begin(String id, Job job, int priority, Map<String, GroupRollout> groups) {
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
