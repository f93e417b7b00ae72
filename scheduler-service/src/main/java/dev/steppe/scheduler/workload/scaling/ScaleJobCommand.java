package dev.steppe.scheduler.workload.scaling;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.Spelling;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.Json;
import dev.steppe.model.scaling.ScalingEvent;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.scheduling.reconcile.rules.FallbackJobSpecFinder;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.ScalingEventTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.policy.SubmitPolicyEnforcer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Changes the count of one task group or, if the request has no count, only records a scaling event. Scales from the
 * API, the autoscaler and what-if questions all go through this command.
 *
 * <p>{@link #decide} runs on the writer's thread against the newest state, so nothing can change between its checks and
 * its writes. It checks the caller's {@code JobModifyIndex}, the group's bounds, the submit policies, and that no
 * deployment blocks the scale. The gateway checks the index too, but only this check is final: of several requests that
 * carry the same index, at most one changes the count.
 *
 * <p>The new job version, its evaluation and the scaling event are committed together or not at all. The command places
 * and stops nothing. The {@code EvaluationBroker} delivers the evaluation to a {@code SchedulingWorker}, whose plan
 * changes the allocations, and agents then learn of them through {@code AgentProtocolController}.
 */
public record ScaleJobCommand(JobKey key, ScalingRequest request, CallerPermissions rights)
        implements Command<JobWriteResponse> {
    public static final int EVENTS_KEPT = 20;

    /** For a scale by Steppe itself, which must pass the submit policies like any other. */
    public ScaleJobCommand(JobKey key, ScalingRequest request) {
        this(key, request, CallerPermissions.CLUSTER);
    }

    @Override
    public JobWriteResponse decide(Transaction tx) {
        SubmitPolicyEnforcer enforcer = new SubmitPolicyEnforcer(rights, request.policyOverride());
        enforcer.checkRegistrationAllowed(tx);
        Job job = tx.jobs().require(key);
        request.indexCheck().verify(job.jobModifyIndex());
        TaskGroup group = job.group(request.group()).orElseThrow(() -> noSuchGroup(job));
        StoredJob stored = tx.jobs().requireStored(key);
        int previousCount = DeploymentRules.countInForce(tx, stored, group);
        Integer count = request.count();
        if (count == null) {
            recordEvent(tx, group, previousCount, null);
            return new JobWriteResponse("", 0, job.jobModifyIndex(), "", tx.index());
        }
        checkBounds(job, group, count);
        Problems warnings = new Problems();
        FallbackJobSpecFinder finder = new FallbackJobSpecFinder(tx, stored, group.name());
        Long serving = DeploymentRules.failureOf(tx, key)
                .map(failure -> releaseAfterFailure(failure, finder, warnings))
                .orElse(null);
        enforcer.checkPolicies(
                tx,
                key.namespace(),
                () -> (serving == null ? job : finder.jobAt(serving)).withCounts(countsAfter(job, count)),
                warnings);
        if (isBlockedByDeployment(tx, stored)) {
            throw new Refusal(
                    ErrorCode.DEPLOYMENT_ACTIVE,
                    "job scaling blocked due to active deployment; wait for it to end, or fail it");
        }
        JobWriteResponse response = JobWriteResponse.createEvaluation(
                tx, JobVersionWriter.scale(tx, key, group.name(), count, serving), Trigger.JOB_SCALING, 0);
        if (stored.held() != null) {
            holdWithNewCount(tx, stored, enforcer, warnings);
        }
        recordEvent(tx, group, previousCount, response.evalId());
        return response.withWarnings(warnings);
    }

    @Override
    public boolean sheddable() {
        return true;
    }

    /**
     * Whether an active deployment blocks scaling. A deployment that only rolls out an earlier scale does not, because
     * the next scale's deployment takes over its work. Nor does a multi-region deployment that is complete in this
     * region.
     */
    public static boolean isBlockedByDeployment(StateTableReadAccess state, StoredJob job) {
        return state.deployments()
                .latestOf(job.key())
                .filter(it -> it.active() && it.jobCreateIndex() == job.createIndex())
                .filter(it -> it.status() != Deployment.Status.BLOCKED && !isScaleOnly(state, job, it))
                .isPresent();
    }

    /**
     * Whether the deployment only changes counts. The version's cause is not enough: a scale may have taken over a
     * release that had not started yet, and an operator's pause must be respected.
     */
    private static boolean isScaleOnly(StateTableReadAccess state, StoredJob job, Deployment deployment) {
        JobVersion version = job.current();
        return version.cause() == JobVersion.Cause.SCALING
                && deployment.status() == Deployment.Status.RUNNING
                && deployment.taskGroups().values().stream().allMatch(group -> group.desiredCanaries() == 0)
                && state.allocations().ofJob(job.key()).stream()
                        .noneMatch(it -> it.live() && job.owns(it) && it.release() != version.release());
    }

    /** The release that new allocations run after a failed deployment, with a warning if it is not the current one. */
    private static long releaseAfterFailure(Deployment failure, FallbackJobSpecFinder finder, Problems warnings) {
        String cause = "the deployment of version %d failed".formatted(failure.jobVersion());
        long current = finder.job().current().release();
        Optional<Long> serving = finder.forScale();
        if (serving.isEmpty() && DeploymentRules.awaitsTurn(failure)) {
            throw Refusal.invalid(
                    "cannot scale group %s: %s before the group ever ran in this region; run the job again"
                            .formatted(Problems.quote(finder.group()), cause));
        }
        serving.filter(release -> release != current)
                .ifPresent(release ->
                        warnings.warn("%s, so new allocations run version %d; run the job again to retry the release"
                                .formatted(cause, finder.jobAt(release).version())));
        return serving.orElse(current);
    }

    /** A scale outlasts the held version's release, as it would if that had not had to wait. */
    private void holdWithNewCount(Transaction tx, StoredJob before, SubmitPolicyEnforcer enforcer, Problems warnings) {
        Job held = RegisterJobCommand.keepingCounts(
                tx.jobs().require(key), tx.jobs().latest(before), request.group()::equals);
        enforcer.checkPolicies(tx, key.namespace(), () -> held, warnings);
        Map<String, Integer> counts = new TreeMap<>(before.latest().counts());
        held.group(request.group()).ifPresent(group -> counts.put(group.name(), group.count()));
        JobVersionWriter.holdAgain(tx, key, before.latest().withCounts(Collections.unmodifiableMap(counts)));
    }

    private Map<String, Integer> countsAfter(Job job, int count) {
        return job.taskGroups().stream()
                .collect(Collectors.toMap(
                        TaskGroup::name, it -> it.name().equals(request.group()) ? count : it.count()));
    }

    private static void checkBounds(Job job, TaskGroup group, int count) {
        if (job.type() == JobType.SYSTEM || (job.type() == JobType.SYSBATCH && count > 1)) {
            throw Refusal.invalid(
                    "cannot scale jobs of type \"" + Json.name(job.type()) + "\": they run once on every node");
        }
        ScalingPolicy policy = group.scaling();
        if (policy != null && count < policy.min()) {
            throw Refusal.invalid(
                    "group count was less than scaling policy minimum: %d < %d".formatted(count, policy.min()));
        }
        Long max = policy == null ? null : policy.max();
        if (max != null && count > max) {
            throw Refusal.invalid("group count was greater than scaling policy maximum: %d > %d".formatted(count, max));
        }
        long total = job.taskGroups().stream().mapToLong(TaskGroup::count).sum() - group.count() + count;
        if (total > Limits.ALLOCATIONS_PER_JOB) {
            throw Refusal.invalid("the job's counts would add up to %d, above the limit of %d"
                    .formatted(total, Limits.ALLOCATIONS_PER_JOB));
        }
    }

    private void recordEvent(Transaction tx, TaskGroup group, int previousCount, @Nullable String evalId) {
        ScalingEvent event = new ScalingEvent(
                tx.now(),
                request.count(),
                previousCount,
                request.message(),
                request.error(),
                request.meta(),
                evalId,
                tx.index());
        tx.put(new ScalingEventTable.ScalingEventRow(key, group.name(), event));
        tx.scalingEvents().ofGroup(key, group.name()).stream().skip(EVENTS_KEPT).forEach(tx::delete);
    }

    private Refusal noSuchGroup(Job job) {
        List<String> names = job.taskGroups().stream().map(TaskGroup::name).toList();
        String suggestion = Spelling.didYouMean(request.group(), names);
        return Refusal.invalid(
                "task group " + Problems.quote(request.group()) + " specified for scaling does not exist in job"
                        + (suggestion.isEmpty() ? "; it has " + Problems.quote(String.join(", ", names)) : suggestion));
    }
}
