package dev.steppe.scheduler.replication.monitoring;

import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSummary;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * How each job fares, reported by the leader. Every value is computed from the state, so it survives a change of
 * leader, and a failure shows even if it came before the job's first scrape. A dispatched or periodic job counts under
 * its parent.
 */
@Component
final class WorkloadGauges implements GaugeSource {
    private static final Duration RECENT_FAILURE = Duration.ofMinutes(15);
    private static final Duration RECENT_RESTART = Duration.ofMinutes(5);

    private final StateReplica replica;
    private final InstantSource clock;

    WorkloadGauges(StateReplica replica, InstantSource clock) {
        this.replica = replica;
        this.clock = clock;
    }

    @Override
    public void read(Sink sink) {
        if (replica.leads()) {
            read(replica.state(), clock.instant(), sink);
        }
    }

    static void read(ClusterState state, Instant now, Sink sink) {
        JobGauge jobs = new JobGauge(state, sink);
        jobs.report("steppe.job.allocations.running", Long::sum, job -> total(state, job, JobSummary.Counts::running));
        jobs.report("steppe.job.allocations.missing", Long::sum, job -> missing(state, job));
        jobs.report("steppe.job.allocations.failed", Long::sum, job -> recentlyFailed(state, job, now));
        jobs.report("steppe.job.tasks.restarting", Long::sum, job -> recentlyRestarted(state, job, now));
        jobs.report("steppe.job.deployment.failed", Math::max, job -> hasFailedDeployment(state, job) ? 1 : 0);
        jobs.report("steppe.job.wait.seconds", Math::max, job -> longestWait(state, job, now));
    }

    private record JobGauge(ClusterState state, Sink sink) {
        /** The highest values go first, so that jobs in trouble keep their names when there are too many series. */
        void report(String name, BinaryOperator<Long> combineChildren, ToLongFunction<StoredJob> measure) {
            Map<JobKey, Long> values = new LinkedHashMap<>();
            for (StoredJob job : state.jobs().all()) {
                values.merge(
                        Objects.requireNonNullElse(job.parent(), job.key()),
                        job.current().stop() ? 0 : measure.applyAsLong(job),
                        combineChildren);
            }
            values.entrySet().stream()
                    .sorted(Map.Entry.<JobKey, Long>comparingByValue().reversed())
                    .forEach(it -> sink.gauge(
                            name,
                            it.getValue().doubleValue(),
                            "namespace",
                            it.getKey().namespace(),
                            "task_job",
                            it.getKey().id()));
        }
    }

    private static long total(ClusterState state, StoredJob job, ToLongFunction<JobSummary.Counts> count) {
        return state.summaries().find(job.key()).stream()
                .flatMap(summary -> summary.summary().values().stream())
                .mapToLong(count)
                .sum();
    }

    private static long missing(ClusterState state, StoredJob job) {
        return switch (job.type()) {
            case BATCH, SYSBATCH -> 0;
            case SERVICE ->
                state.summaries().find(job.key()).stream()
                        .flatMap(summary -> state.jobs().current(job).taskGroups().stream()
                                .map(group ->
                                        group.count() - summary.of(group.name()).running()))
                        .mapToLong(lacking -> Math.max(0, lacking))
                        .sum();
            case SYSTEM -> total(state, job, counts -> counts.queued() + counts.starting()) + leftFailed(state, job);
        };
    }

    /** A system job's failed allocation is not replaced, so its node goes without until something else changes. */
    private static long leftFailed(ClusterState state, StoredJob job) {
        return troubled(state, job)
                .filter(it -> it.status() == ClientStatus.FAILED && it.desired() == DesiredStatus.RUN)
                .filter(it -> it.release() == job.current().release())
                .filter(it -> state.nodes()
                        .find(it.nodeId())
                        .filter(Node::schedulable)
                        .isPresent())
                .filter(it -> state.allocations().onNode(it.nodeId()).stream()
                        .noneMatch(other -> other.live()
                                && other.job().equals(it.job())
                                && other.group().equals(it.group())))
                .map(it -> List.of(it.nodeId(), it.group()))
                .distinct()
                .count();
    }

    private static long recentlyFailed(ClusterState state, StoredJob job, Instant now) {
        return troubled(state, job)
                .filter(it -> it.status() == ClientStatus.FAILED)
                .map(it -> it.report().taskStates().values().stream()
                        .flatMap(task -> Stream.ofNullable(task.finishedAt()))
                        .max(Comparator.naturalOrder())
                        .orElse(it.modifyTime()))
                .filter(now.minus(RECENT_FAILURE)::isBefore)
                .count();
    }

    private static long recentlyRestarted(ClusterState state, StoredJob job, Instant now) {
        return troubled(state, job)
                .filter(Allocation::live)
                .flatMap(it -> it.report().taskStates().values().stream())
                .filter(task -> task.lastRestart() != null
                        && (task.state() == TaskState.Phase.PENDING
                                || task.lastRestart().isAfter(now.minus(RECENT_RESTART))))
                .count();
    }

    /** An automatic revert shares its index with the failure, so the failure shows until somebody changes the job. */
    private static boolean hasFailedDeployment(ClusterState state, StoredJob job) {
        long lastSubmission = JobVersionWriter.lastSubmission(job).index();
        Collection<Deployment> deployments = state.deployments().ofJob(job.key());
        return deployments.stream()
                .filter(it -> it.status() == Deployment.Status.FAILED && it.modifyIndex() >= lastSubmission)
                .anyMatch(it -> it.modifyIndex() == lastSubmission
                        || deployments.stream().noneMatch(later -> later.createIndex() > it.createIndex()));
    }

    /** For room in the cluster, or for a placed allocation's first start. */
    private static long longestWait(ClusterState state, StoredJob job, Instant now) {
        Stream<Instant> unplaced = state.evaluations().openOf(job.key()).stream()
                .filter(it -> it.status() == Evaluation.Status.BLOCKED)
                .map(Evaluation::createTime);
        Stream<Instant> unstarted = total(state, job, JobSummary.Counts::starting) == 0
                ? Stream.empty()
                : state.allocations().ofJob(job.key()).stream()
                        .filter(it -> it.live() && it.status() == ClientStatus.PENDING && !it.hasRestarted())
                        .map(Allocation::createTime);
        return Stream.concat(unplaced, unstarted)
                .mapToLong(since -> Duration.between(since, now).toSeconds())
                .reduce(0, Math::max);
    }

    private static Stream<Allocation> troubled(ClusterState state, StoredJob job) {
        return state.allocations().failedOrRestartedOf(job.key()).stream().filter(job::owns);
    }
}
