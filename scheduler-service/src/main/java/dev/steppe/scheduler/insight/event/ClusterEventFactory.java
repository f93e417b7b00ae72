package dev.steppe.scheduler.insight.event;

import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.wire.EvaluationView;
import dev.steppe.scheduler.fleet.node.NodeViews;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.config.NodePool;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.workload.allocation.AllocationViews;
import dev.steppe.scheduler.workload.job.JobViews;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns row edits into events, with the event types that Nomad's clients know. */
final class ClusterEventFactory {
    static final String NODE_DRAIN = "NodeDrain";

    private static final String PLAN_RESULT = "PlanResult";
    private static final String DEPLOYMENT_STATUS_UPDATE = "DeploymentStatusUpdate";
    private static final String ALLOCATION_UPDATED = "AllocationUpdated";
    private static final String EVALUATION_UPDATED = "EvaluationUpdated";

    private ClusterEventFactory() {}

    static ClusterEvent ofPool(RowEdit<String, NodePool> edit) {
        String type = edit.after() == null ? "NodePoolDeleted" : "NodePoolUpserted";
        return new ClusterEvent(EventTopic.NODE_POOL, type, edit.key(), "", List.of(), edit::latest);
    }

    static ClusterEvent ofQuota(RowEdit<String, Quota> edit) {
        String type = edit.after() == null ? "QuotaDeleted" : "QuotaUpserted";
        return new ClusterEvent(EventTopic.QUOTA, type, edit.key(), "", List.of(), edit::latest);
    }

    static ClusterEvent ofRebalance(RowEdit<String, Rebalance> edit) {
        Rebalance before = edit.before();
        Rebalance after = edit.latest();
        String type = before != null && before.id().equals(after.id()) && before.status() == after.status()
                ? "RebalanceProgress"
                : switch (after.status()) {
                    case RUNNING -> "RebalanceStarted";
                    case COMPLETE -> "RebalanceComplete";
                    case CANCELED -> "RebalanceCanceled";
                };
        return new ClusterEvent(EventTopic.REBALANCE, type, after.id(), "", List.of(), () -> after);
    }

    static ClusterEvent ofAcl(EventTopic topic, RowEdit<?, ?> edit, List<String> filterKeys, Supplier<Object> subject) {
        String type = topic.wireName() + (edit.after() == null ? "Deleted" : "Upserted");
        return new ClusterEvent(topic, type, edit.key().toString(), "", filterKeys, subject);
    }

    static ClusterEvent ofNode(RowEdit<String, Node> edit) {
        return new ClusterEvent(
                EventTopic.NODE,
                typeOf(edit.before(), edit.after()),
                edit.key(),
                "",
                List.of(),
                () -> NodeViews.full(edit.latest()));
    }

    /**
     * An event for each job that changed, and for each dead job whose evaluation ended. Clients wait for the latter to
     * learn that a stop is complete, though the job's status changed earlier. A job that a failed deployment reverts gets a second event, which says so.
     */
    static Stream<ClusterEvent> ofJobs(StateCommit commit) {
        ClusterState after = commit.after();
        List<RowEdit<JobKey, StoredJob>> edits = commit.edits(JobTable.TABLE);
        String cause = edits.isEmpty() ? "" : causeOfJobUpdates(commit);
        Stream<ClusterEvent> changed = edits.stream().map(edit -> {
            JobVersion version = edit.latest().latest();
            if (edit.after() == null) {
                return ofJob("JobDeregistered", edit.latest(), commit.before());
            }
            String submission = version.stop() ? "JobDeregistered" : "JobRegistered";
            return ofJob(version.index() == commit.index() ? submission : cause, edit.latest(), after);
        });
        Stream<ClusterEvent> settled = commit.edits(EvaluationTable.TABLE).stream()
                .filter(edit -> edit.after() != null && edit.latest().ended())
                .map(edit -> edit.latest().jobKey())
                .distinct()
                .flatMap(key -> after.jobs().stored(key).stream())
                .filter(job -> job.status() == JobStatus.DEAD && job.modifyIndex() != commit.index())
                .map(job -> ofJob(EVALUATION_UPDATED, job, after));
        Stream<ClusterEvent> reverted = commit.edits(DeploymentTable.TABLE).stream()
                .filter(edit -> edit.after() != null && edit.latest().status() == Deployment.Status.FAILED)
                .flatMap(edit -> after.jobs().stored(edit.latest().jobKey()).stream())
                .filter(job -> job.current().index() == commit.index())
                .map(job -> ofJob(DEPLOYMENT_STATUS_UPDATE, job, after));
        Stream<ClusterEvent> waits = edits.stream()
                .flatMap(edit -> typeOfWait(edit).map(type -> ofJob(type, edit.latest(), after)).stream());
        return Stream.of(changed, settled, reverted, waits).flatMap(events -> events);
    }

    private static Optional<String> typeOfWait(RowEdit<JobKey, StoredJob> edit) {
        StoredJob before = edit.before();
        StoredJob after = edit.after();
        boolean waited = before != null && before.latestWaits();
        if (after == null || after.current().stop() || waited == after.latestWaits()) {
            return Optional.empty();
        }
        return Optional.of(waited ? "JobWaitEnded" : "JobWaiting");
    }

    /** Nomad marks a job stable with the plan that completes its deployment. */
    private static String causeOfJobUpdates(StateCommit commit) {
        List<RowEdit<String, Allocation>> allocations = commit.edits(AllocationTable.TABLE);
        if (allocations.stream()
                .anyMatch(edit -> typeOf(edit.before(), edit.latest()).equals(PLAN_RESULT))) {
            return PLAN_RESULT;
        }
        return !allocations.isEmpty()
                ? ALLOCATION_UPDATED
                : commit.touches(DeploymentTable.TABLE) ? PLAN_RESULT : EVALUATION_UPDATED;
    }

    private static ClusterEvent ofJob(String type, StoredJob job, ClusterState state) {
        return new ClusterEvent(
                EventTopic.JOB,
                type,
                job.key().id(),
                job.key().namespace(),
                List.of(),
                () -> JobViews.full(state, state.jobs().latest(job)));
    }

    static ClusterEvent ofService(RowEdit<String, ServiceInstance> edit) {
        ServiceInstance instance = edit.latest();
        String type = edit.after() == null ? "ServiceDeregistration" : "ServiceRegistration";
        return new ClusterEvent(
                EventTopic.SERVICE,
                type,
                instance.id(),
                instance.namespace(),
                List.of(instance.jobId(), instance.serviceName()),
                () -> instance);
    }

    static ClusterEvent ofRecommendation(RowEdit<String, Recommendation> edit) {
        Recommendation row = edit.latest();
        String type = edit.after() == null || row.dismissed() ? "RecommendationDeleted" : "RecommendationUpserted";
        return new ClusterEvent(
                EventTopic.RECOMMENDATION, type, row.id(), row.namespace(), List.of(row.jobId()), () -> row);
    }

    static ClusterEvent ofEvaluation(Evaluation evaluation, ClusterState state) {
        return new ClusterEvent(
                EventTopic.EVALUATION,
                EVALUATION_UPDATED,
                evaluation.id(),
                evaluation.namespace(),
                List.of(evaluation.jobId(), evaluation.deploymentId()),
                () -> EvaluationView.of(state, evaluation));
    }

    static ClusterEvent ofDeployment(RowEdit<String, Deployment> edit) {
        Deployment deployment = edit.latest();
        return new ClusterEvent(
                EventTopic.DEPLOYMENT,
                typeOf(edit.before(), deployment),
                deployment.id(),
                deployment.namespace(),
                List.of(deployment.jobId()),
                () -> deployment);
    }

    static ClusterEvent ofAllocation(RowEdit<String, Allocation> edit, ClusterState state) {
        Allocation allocation = edit.latest();
        return new ClusterEvent(
                EventTopic.ALLOCATION,
                typeOf(edit.before(), allocation),
                allocation.id(),
                allocation.job().namespace(),
                List.of(allocation.job().id(), allocation.deploymentId()),
                () -> AllocationViews.withoutJob(state, allocation));
    }

    private static String typeOf(@Nullable Node before, @Nullable Node after) {
        if (before == null || after == null) {
            return after == null ? "NodeDeregistration" : "NodeRegistration";
        }
        if (!Objects.equals(before.drainStrategy(), after.drainStrategy())) {
            return NODE_DRAIN;
        }
        if (before.effectiveEligibility() != after.effectiveEligibility()) {
            return "NodeEligibility";
        }
        return before.events().equals(after.events()) ? "NodeRegistration" : "NodeStreamEvent";
    }

    private static String typeOf(@Nullable Deployment before, Deployment after) {
        if (before == null) {
            return PLAN_RESULT;
        }
        if (sum(before, it -> it.promoted() ? 1 : 0) != sum(after, it -> it.promoted() ? 1 : 0)) {
            return "DeploymentPromotion";
        }
        if (before.status() != after.status() || !before.statusDescription().equals(after.statusDescription())) {
            return DEPLOYMENT_STATUS_UPDATE;
        }
        return sum(before, GroupRollout::placedAllocs) != sum(after, GroupRollout::placedAllocs)
                ? PLAN_RESULT
                : "DeploymentAllocHealth";
    }

    private static String typeOf(@Nullable Allocation before, Allocation after) {
        if (before != null && before.allocModifyIndex() == after.allocModifyIndex()) {
            return ALLOCATION_UPDATED;
        }
        return before == null || before.transition().equals(after.transition())
                ? PLAN_RESULT
                : "AllocationUpdateDesiredStatus";
    }

    private static int sum(Deployment deployment, ToIntFunction<GroupRollout> figure) {
        return deployment.taskGroups().values().stream().mapToInt(figure).sum();
    }
}
