package dev.steppe.scheduler.insight.explain;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.JobSummary;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.explain.report.JobHealth;
import dev.steppe.scheduler.insight.explain.report.JobHealth.GroupHealth;
import dev.steppe.scheduler.insight.explain.report.JobHealth.JobCondition;
import dev.steppe.scheduler.insight.explain.report.JobProblem;
import dev.steppe.scheduler.insight.explain.report.JobProblem.ProblemKind;
import dev.steppe.scheduler.insight.explain.report.NodeNameRedactor;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.workload.launch.CronSchedule;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives the verdict of {@code job explain} cheaply enough for lists and metrics. It takes what waits from the job's last
 * evaluation, and does not schedule the job again.
 */
public record JobHealthSummarizer(ClusterState state, Instant now, boolean aclsOn) {
    public JobHealth of(StoredJob stored) {
        Job job = state.jobs().current(stored);
        JobSummary summary = state.summaries().require(stored.key());
        Map<String, PlacementMetrics> failures = new HashMap<>();
        state.evaluations().openOf(stored.key()).stream()
                .filter(it -> it.status() == Evaluation.Status.BLOCKED)
                .forEach(it -> failures.putAll(it.failedTgAllocs()));
        JobHealthAssessor assessor = new JobHealthAssessor(
                state, stored, new AllocationProblemFinder(state, now, new NodeNameRedactor(false)));

        List<JobExplanation.GroupExplanation> groups = new ArrayList<>();
        Map<String, GroupHealth> counts = new LinkedHashMap<>();
        for (TaskGroup group : job.launchesChildren() ? List.<TaskGroup>of() : job.taskGroups()) {
            List<Allocation> members = assessor.membersOf(group.name());
            int queued = summary.of(group.name()).queued();
            boolean unplaced =
                    failures.containsKey(group.name()) || JobExplainer.hasNoNode(state, stored, group, members);
            int waiting = job.stop() ? 0 : unplaced ? Math.max(1, queued) : failures.isEmpty() ? 0 : queued;
            groups.add(JobExplainer.counted(state, stored, group, members, waiting));
            counts.put(group.name(), assessor.count(members, waiting));
        }
        JobHealthAssessor.HealthReport report =
                assessor.assess(groups, failures, new RefusedConnectionFinder(state, now, !aclsOn));
        return new JobHealth(
                job.id(),
                job.name(),
                job.namespace(),
                job.parentId(),
                kindOf(job),
                job.priority(),
                stored.current().submitTime(),
                conditionOf(stored, report, counts.values()),
                report.problems(),
                counts,
                summary.children(),
                job.stop() ? null : CronSchedule.nextLaunch(job, now).orElse(null));
    }

    public static String kindOf(Job job) {
        return !job.launchesChildren() ? Json.name(job.type()) : job.periodic() != null ? "periodic" : "parameterized";
    }

    private static JobCondition conditionOf(
            StoredJob job, JobHealthAssessor.HealthReport report, Collection<GroupHealth> groups) {
        return switch (report.health()) {
            case HEALTHY -> JobCondition.HEALTHY;
            case STARTING -> JobCondition.STARTING;
            case ROLLED_BACK -> JobCondition.ROLLED_BACK;
            case COMPLETE -> JobCondition.COMPLETE;
            case STOPPED -> JobCondition.STOPPED;
            case UNHEALTHY -> {
                if (groups.stream().allMatch(it -> it.failing() == 0)
                        && report.problems().stream().allMatch(it -> it.kind() == ProblemKind.FAILING_CHECKS)) {
                    yield JobCondition.STARTING;
                }
                if (groups.stream().anyMatch(it -> it.up() > 0)) {
                    yield JobCondition.DEGRADED;
                }
                if (report.problems().stream().map(JobProblem::kind).allMatch(ProblemKind::isWait)) {
                    yield JobCondition.WAITING;
                }
                boolean mayRecover =
                        job.type().runsToCompletion() && !job.launchesChildren() && job.status() != JobStatus.DEAD;
                yield mayRecover ? JobCondition.DEGRADED : JobCondition.FAILED;
            }
        };
    }
}
