package dev.steppe.scheduler.insight.overview;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.insight.explain.JobHealthSummarizer;
import dev.steppe.scheduler.insight.explain.report.JobHealth;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.workload.job.LostJobPlaceholderViews;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import org.springframework.stereotype.Component;

/**
 * The health of every job, for the overview and the metrics. That takes a pass over all allocations, so an answer is
 * used again for some times as long as it took, and a large cluster spends a bounded share of one core on it.
 */
@Component
final class JobHealthCensus implements GaugeSource {
    private static final int REUSE_FACTOR = 10;

    private final StateReplica replica;
    private final InstantSource clock;
    private final AclMode acl;
    private List<JobHealth> jobs = List.of();
    private long staleAt = System.nanoTime();

    JobHealthCensus(StateReplica replica, InstantSource clock, AclMode acl) {
        this.replica = replica;
        this.clock = clock;
        this.acl = acl;
    }

    JobHealthSummarizer summarizer(ClusterState state) {
        return new JobHealthSummarizer(state, clock.instant(), acl.on());
    }

    /** The worst first. A launch that has ended is left out, since its parent answers for it. */
    synchronized List<JobHealth> all() {
        long began = System.nanoTime();
        if (began - staleAt >= 0) {
            ClusterState state = LostJobPlaceholderViews.shownIn(replica.state(), _ -> true);
            jobs = state.jobs().all().stream()
                    .filter(job -> job.parentId().isEmpty() || job.status() != JobStatus.DEAD)
                    .map(summarizer(state)::of)
                    .sorted(Comparator.comparing(JobHealth::condition).thenComparingInt(job -> -job.priority()))
                    .toList();
            staleAt = began + (System.nanoTime() - began) * REUSE_FACTOR;
        }
        return jobs;
    }

    @Override
    public void read(Sink sink) {
        if (!replica.leads()) {
            return;
        }
        List<JobHealth> all = all();
        for (JobHealth.JobCondition condition : JobHealth.JobCondition.values()) {
            long count =
                    all.stream().filter(job -> job.condition() == condition).count();
            sink.gauge("steppe.cluster.jobs.by.condition", (double) count, "condition", Json.name(condition));
        }
        all.stream()
                .filter(job -> job.parentId().isEmpty())
                .forEach(job -> sink.gauge(
                        "steppe.job.needs.attention",
                        job.condition().needsAttention() ? 1 : 0,
                        "namespace",
                        job.namespace(),
                        "task_job",
                        job.id()));
    }
}
