package dev.steppe.scheduler.replication.monitoring;

import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.kit.monitoring.NomadMetricSource;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.springframework.stereotype.Component;

/** Jobs and blocked evaluations under Nomad's names. Only the leader reports them, so that sums over replicas are right. */
@Component
final class NomadServerMetrics implements NomadMetricSource {
    private final StateReplica replica;

    NomadServerMetrics(StateReplica replica) {
        this.replica = replica;
    }

    @Override
    public void readNomadMetrics(GaugeSource.Sink sink) {
        if (!replica.leads()) {
            return;
        }
        ClusterState state = replica.state();
        for (JobStatus status : JobStatus.values()) {
            sink.gauge("nomad.job_status." + Json.name(status), 0);
        }
        state.jobs().all().forEach(job -> sink.gauge("nomad.job_status." + Json.name(job.status()), 1));
        // Dead jobs go last, so that they are the ones that the limit on series leaves out.
        state.jobs().all().stream()
                .sorted(Comparator.comparing(job -> job.status() == JobStatus.DEAD))
                .forEach(job -> readSummary(state, job, sink));

        sink.gauge(
                "nomad.blocked_evals.total_blocked",
                state.evaluations().blocked().size());
        sink.gauge("nomad.blocked_evals.total_quota_limit", (double) state.evaluations().blocked().stream()
                .filter(it -> it.failedTgAllocs().values().stream().anyMatch(NomadServerMetrics::waitsForQuota))
                .count());
        // Every blocked evaluation is tried against the nodes that gain room.
        sink.gauge("nomad.blocked_evals.total_escaped", 0);
        state.evaluations()
                .blocked()
                .forEach(blocked ->
                        state.jobs().find(blocked.jobKey()).ifPresent(job -> readBlocked(job, blocked, sink)));
    }

    private static boolean waitsForQuota(PlacementMetrics failure) {
        return !failure.quotaExhausted().isEmpty();
    }

    private static void readSummary(ClusterState state, StoredJob job, GaugeSource.Sink sink) {
        state.summaries().require(job.key()).summary().forEach((group, counts) -> {
            String[] labels =
                    NomadMetricSource.jobLabels(job.key(), job.key().id(), job.parentId(), "task_group", group);
            sink.gauge("nomad.job_summary.queued", counts.queued(), labels);
            sink.gauge("nomad.job_summary.starting", counts.starting(), labels);
            sink.gauge("nomad.job_summary.running", counts.running(), labels);
            sink.gauge("nomad.job_summary.complete", counts.complete(), labels);
            sink.gauge("nomad.job_summary.failed", counts.failed(), labels);
            sink.gauge("nomad.job_summary.lost", counts.lost(), labels);
            sink.gauge("nomad.job_summary.unknown", counts.unknown(), labels);
        });
    }

    /** What the waiting allocations ask for: once for their job, and once for each kind of node that could take them. */
    private static void readBlocked(Job job, Evaluation blocked, GaugeSource.Sink sink) {
        blocked.failedTgAllocs().forEach((group, failure) -> {
            if (waitsForQuota(failure)) {
                return; // These gauges tell an autoscaler to add nodes, which would not help.
            }
            List<Task> tasks = job.group(group).map(TaskGroup::tasks).orElse(List.of());
            double waiting = failure.coalescedFailures() + 1;
            double cpu = waiting
                    * tasks.stream().mapToLong(task -> task.resources().cpu()).sum();
            double memory = waiting
                    * tasks.stream()
                            .mapToLong(task -> task.resources().memoryMb())
                            .sum();
            sink.gauge("nomad.blocked_evals.job.cpu", cpu, "namespace", job.namespace(), "job", job.id());
            sink.gauge("nomad.blocked_evals.job.memory", memory, "namespace", job.namespace(), "job", job.id());
            Set<String> classes = failure.classExhausted().isEmpty()
                    ? Set.of("")
                    : failure.classExhausted().keySet();
            for (String datacenter : failure.nodesAvailable().keySet()) {
                for (String nodeClass : classes) {
                    sink.gauge("nomad.blocked_evals.cpu", cpu, "datacenter", datacenter, "node_class", nodeClass);
                    sink.gauge("nomad.blocked_evals.memory", memory, "datacenter", datacenter, "node_class", nodeClass);
                }
            }
        });
    }
}
