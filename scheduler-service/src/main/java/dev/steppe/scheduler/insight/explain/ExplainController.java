package dev.steppe.scheduler.insight.explain;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.SchedulerCallLatencyMetrics;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.autoscaling.sizing.JobSizer;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.sandbox.SimulationConcurrencyLimiter;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import java.time.InstantSource;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** The route behind {@code steppe job explain}. */
@RestController
final class ExplainController {
    private final SimulationConcurrencyLimiter limiter;
    private final InstantSource clock;
    private final AclMode acl;
    private final JobSizer sizer;
    private final SchedulerCallLatencyMetrics timers;
    private final AgentDiagnosticsFetcher diagnostics;

    ExplainController(
            SimulationConcurrencyLimiter limiter,
            InstantSource clock,
            SchedulerCallLatencyMetrics timers,
            AgentDiagnosticsFetcher diagnostics,
            JobSizer sizer,
            AclMode acl) {
        this.sizer = sizer;
        this.acl = acl;
        this.diagnostics = diagnostics;
        this.limiter = limiter;
        this.clock = clock;
        this.timers = timers;
    }

    @GetMapping("/v1/steppe/job/{id}/explain")
    JobExplanation explain(@PathVariable String id, ApiRequest query) throws InterruptedException {
        JobKey job = query.job(id);
        String allocation = query.text("alloc");
        ClusterState state = query.await(
                BlockingQueryWatchScope.of(JobTable.TABLE, job),
                AllocationTable.scopeOfJob(job),
                EvaluationTable.scopeOfJob(job));
        CallerPermissions rights = query.rights();
        JobExplanation explanation = timers.timed(
                "job.explain",
                () -> limiter.run(budget -> new JobExplainer(
                                state, clock.instant(), rights, acl.on(), new SplittableRandom(), budget)
                        .explain(job, allocation)));
        List<String> notes = Stream.concat(explanation.notes().stream(), sizer.notes(state, job).stream())
                .toList();
        return diagnostics.addTo(explanation.withNotes(notes), state, rights);
    }
}
