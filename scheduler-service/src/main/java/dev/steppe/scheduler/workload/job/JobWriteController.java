package dev.steppe.scheduler.workload.job;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobSubmission;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.SchedulerCallLatencyMetrics;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** The routes that register, validate, stop, revert and evaluate jobs. */
@RestController
final class JobWriteController {
    private final SubmittedJobParserAndValidator validator;
    private final StateCommandSubmitter commands;
    private final MultiregionJobHandler multiregion;
    private final SchedulerCallLatencyMetrics timers;

    record Registration(
            @Nullable JsonNode job,
            boolean enforceIndex,
            long jobModifyIndex,
            boolean preserveCounts,
            boolean policyOverride,
            int evalPriority,
            @Nullable JobSubmission submission,
            String region,
            String namespace,
            String secretId) {}

    record Validation(boolean driverConfigValidated, List<String> validationErrors, String error, String warnings) {}

    record Revert(String jobId, long jobVersion, @Nullable Long enforcePriorVersion, boolean policyOverride) {}

    record Stability(String jobId, long jobVersion, boolean stable) {}

    record Evaluate(String jobId, EvalOptions evalOptions) {}

    record EvalOptions(boolean forceReschedule) {}

    JobWriteController(
            SubmittedJobParserAndValidator validator,
            StateCommandSubmitter commands,
            MultiregionJobHandler multiregion,
            SchedulerCallLatencyMetrics timers) {
        this.multiregion = multiregion;
        this.validator = validator;
        this.commands = commands;
        this.timers = timers;
    }

    @RequestMapping(
            path = {"/v1/jobs", "/v1/job/{id}"},
            method = {POST, PUT})
    JobWriteResponse register(
            @PathVariable(required = false) @Nullable String id, @RequestBody JsonNode body, ApiRequest query) {
        Problems problems = new Problems();
        Registration request = JsonInput.read(body, Registration.class, problems);
        Job job = validator.readForEveryRegion(request.job(), query, problems);
        problems.require(id == null || id.equals(job.id()), "ID", "Job ID does not match name in the URL");
        problems.requireRange("EvalPriority", request.evalPriority(), 0, 100);
        problems.refuseIfAny("invalid job");

        IndexCheck check = new IndexCheck(request.enforceIndex(), request.jobModifyIndex());
        var options = new RegisterJobCommand.Options(
                check,
                request.preserveCounts(),
                request.evalPriority(),
                sourceIfWithinLimit(request.submission(), problems),
                query.rights().accessorId());
        RegisterJobCommand register =
                new RegisterJobCommand(job, options, validator.admission(query, request.policyOverride()), problems);
        return multiregion.isMultiregion(job, query.state())
                ? reply("job.register", () -> multiregion.register(register, request.policyOverride(), query), query)
                : write("job.register", register, query);
    }

    @RequestMapping(
            path = "/v1/validate/job",
            method = {POST, PUT})
    Validation validate(@RequestBody Registration request, ApiRequest query) {
        Problems problems = new Problems();
        validator.read(request.job(), query, problems);
        return new Validation(true, problems.errors(), problems.errorText(), problems.warningText());
    }

    @DeleteMapping("/v1/job/{id}")
    JobWriteResponse stop(@PathVariable String id, ApiRequest query) {
        long priority = query.number("eval_priority");
        if (priority > 100) {
            throw Refusal.invalid("eval_priority must be between 1 and 100, but is " + priority);
        }
        StopJobCommand stop =
                new StopJobCommand(query.job(id), query.flag("purge"), query.flag("no_shutdown_delay"), (int) priority);
        return query.flag("global")
                ? reply("job.deregister", () -> multiregion.stop(stop, query), query)
                : write("job.deregister", stop, query);
    }

    @RequestMapping(
            path = "/v1/job/{id}/revert",
            method = {POST, PUT})
    JobWriteResponse revert(@PathVariable String id, @RequestBody Revert request, ApiRequest query) {
        JobKey key = query.job(id, request.jobId());
        return write(
                "job.revert",
                new RevertJobCommand(
                        key,
                        request.jobVersion(),
                        request.enforcePriorVersion(),
                        validator.admission(query, request.policyOverride())),
                query);
    }

    @RequestMapping(
            path = "/v1/job/{id}/stable",
            method = {POST, PUT})
    JobWriteResponse markStable(@PathVariable String id, @RequestBody Stability request, ApiRequest query) {
        JobKey key = query.job(id, request.jobId());
        return write(
                "job.stable",
                tx -> {
                    JobVersionWriter.markStable(tx, key, request.jobVersion(), request.stable());
                    return new JobWriteResponse(
                            "",
                            0,
                            tx.jobs().modifyIndexOf(key),
                            "",
                            tx.jobs().requireStored(key).modifyIndex());
                },
                query);
    }

    @RequestMapping(
            path = "/v1/job/{id}/evaluate",
            method = {POST, PUT})
    JobWriteResponse evaluate(@PathVariable String id, @RequestBody Evaluate request, ApiRequest query) {
        return write(
                "job.evaluate",
                new EvaluateJobCommand(
                        query.job(id, request.jobId()), request.evalOptions().forceReschedule()),
                query);
    }

    @PutMapping("/v1/system/reconcile/summaries")
    void reconcileSummaries(ApiRequest query) {
        timers.run(
                "summaries.reconcile",
                () -> ReconcileSummariesCommand.covering(query.state()).forEach(commands::run));
    }

    private JobWriteResponse write(String call, Command<JobWriteResponse> command, ApiRequest query) {
        return reply(call, () -> commands.run(command), query);
    }

    private JobWriteResponse reply(String call, Supplier<JobWriteResponse> write, ApiRequest query) {
        JobWriteResponse response = timers.timed(call, write);
        query.setWriteIndex(response.index());
        return response;
    }

    static @Nullable JobSubmission sourceIfWithinLimit(@Nullable JobSubmission submission, Problems problems) {
        if (submission != null && Json.bytes(submission).length > Limits.JOB_SOURCE_BYTES) {
            problems.at("Submission")
                    .warn("the job's source is over " + Limits.JOB_SOURCE_BYTES
                            + " bytes, so it is not kept beside the job");
            return null;
        }
        return submission;
    }
}
