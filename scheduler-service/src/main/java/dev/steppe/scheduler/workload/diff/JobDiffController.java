package dev.steppe.scheduler.workload.diff;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.SchedulerCallLatencyMetrics;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.workload.job.JobViews;
import dev.steppe.scheduler.workload.job.SubmittedJobParserAndValidator;
import java.time.InstantSource;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** The routes behind {@code job plan} and {@code job history}. */
@RestController
final class JobDiffController {
    private final SubmittedJobParserAndValidator validator;
    private final InstantSource clock;
    private final SchedulerCallLatencyMetrics timers;

    record PlanRequest(
            @Nullable JsonNode job,
            boolean diff,
            boolean policyOverride,
            String region,
            String namespace,
            String secretId) {}

    /** Newest first. Each diff leads from the next version in the list to the one at its own position. */
    @JsonTypeName("DiffControllerHistory")
    record History(
            List<JobViews.JobView> versions, @Nullable List<JobDiff> diffs, long index) {}

    JobDiffController(
            SubmittedJobParserAndValidator validator, InstantSource clock, SchedulerCallLatencyMetrics timers) {
        this.validator = validator;
        this.clock = clock;
        this.timers = timers;
    }

    @RequestMapping(
            path = "/v1/job/{id}/plan",
            method = {POST, PUT})
    JobPlanDryRun plan(@PathVariable String id, @RequestBody JsonNode body, ApiRequest query) {
        Problems problems = new Problems();
        PlanRequest planRequest = JsonInput.read(body, PlanRequest.class, problems);
        Job job = validator.read(planRequest.job(), query, problems);
        problems.require(id.equals(job.id()), "ID", "Job ID does not match name in the URL");
        problems.refuseIfAny("invalid job");
        JobPlanDryRun.DryRunRequest request = new JobPlanDryRun.DryRunRequest(
                job, planRequest.diff(), validator.admission(query, planRequest.policyOverride()), problems);
        JobPlanDryRun run = timers.timed(
                "job.plan", () -> JobPlanDryRun.of(request, query.state(), clock.instant(), new SplittableRandom()));
        query.setWriteIndex(run.index());
        return run;
    }

    @GetMapping("/v1/job/{id}/versions")
    History versions(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(JobTable.TABLE, query.job(id)));
        StoredJob job =
                state.jobs().stored(query.job(id)).orElseThrow(() -> Refusal.notFound("job versions", query.job(id)));
        List<Job> versions = job.versions().stream()
                .map(version -> state.jobs().at(job, version))
                .toList();
        List<JobDiff> diffs = IntStream.range(1, query.flag("diffs") ? versions.size() : 0)
                .mapToObj(older -> JobDiffer.between(versions.get(older), versions.get(older - 1)))
                .toList();
        return new History(
                versions.stream().map(version -> JobViews.full(state, version)).toList(),
                JobDiff.orNull(diffs),
                job.modifyIndex());
    }
}
