package dev.steppe.scheduler.insight.overview;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.api.wire.EvaluationView;
import dev.steppe.scheduler.insight.explain.report.JobHealth;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A summary of the cluster's jobs, nodes and pending work.
 *
 * @param hiddenJobs how many jobs the caller may not read, and so finds in no other field
 * @param attention the worst of the jobs that need attention
 * @param waiting the blocked evaluations of the highest priority
 * @param rollouts the newest active deployments
 */
@JsonTypeName("Overview")
record ClusterOverview(
        JobCounts jobs,
        Stream<NodeUtilization> nodes,
        List<EvaluationView> waiting,
        int waitingTotal,
        List<Deployment> rollouts,
        int rolloutsTotal,
        long hiddenJobs,
        Map<String, Long> conditions,
        List<JobHealth> attention,
        int attentionTotal) {
    private static final int MAX_LISTED = 10;

    /** A larger cluster is shown by its totals alone, so that the reply does not grow with its allocations. */
    private static final int MAX_NODES_IN_DETAIL = 48;

    @JsonTypeName("OverviewJobCounts")
    record JobCounts(long pending, long running, long dead) {}

    /** {@code shows} says which namespaces the caller may see. */
    static ClusterOverview of(StateTableReadAccess state, List<JobHealth> health, Predicate<String> shows) {
        List<JobHealth> shown =
                health.stream().filter(it -> shows.test(it.namespace())).toList();
        List<JobHealth> attention =
                shown.stream().filter(it -> it.condition().needsAttention()).toList();
        Map<JobStatus, Long> jobs = state.jobs().all().stream()
                .filter(job -> shows.test(job.key().namespace()))
                .collect(Collectors.groupingBy(StoredJob::status, Collectors.counting()));
        List<Evaluation> waiting = state.evaluations().blocked().stream()
                .filter(it -> shows.test(it.namespace()))
                .sorted(Comparator.comparingInt(Evaluation::priority).reversed().thenComparing(Evaluation::jobId))
                .toList();
        List<Deployment> rollouts = state.deployments().active().stream()
                .filter(it -> shows.test(it.namespace()))
                .sorted(Comparator.comparingLong(Deployment::createIndex).reversed())
                .toList();
        boolean inDetail = state.nodes().all().size() <= MAX_NODES_IN_DETAIL;
        return new ClusterOverview(
                new JobCounts(
                        jobs.getOrDefault(JobStatus.PENDING, 0L),
                        jobs.getOrDefault(JobStatus.RUNNING, 0L),
                        jobs.getOrDefault(JobStatus.DEAD, 0L)),
                state.nodes().all().stream()
                        .map(node -> NodeUtilization.of(
                                state, node, inDetail ? NodeUtilization.workOn(state, node, shows) : null)),
                waiting.stream()
                        .limit(MAX_LISTED)
                        .map(it -> EvaluationView.of(state, it))
                        .toList(),
                waiting.size(),
                rollouts.stream().limit(MAX_LISTED).toList(),
                rollouts.size(),
                state.jobs().all().size()
                        - jobs.values().stream().mapToLong(Long::longValue).sum(),
                shown.stream().collect(Collectors.groupingBy(it -> Json.name(it.condition()), Collectors.counting())),
                attention.stream().limit(MAX_LISTED).toList(),
                attention.size());
    }
}
