package dev.steppe.scheduler.autoscaling.sizing;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.store.schema.usage.StoredUsageHistory;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.SubmittedJobParserAndValidator;
import dev.steppe.scheduler.workload.usage.UsageSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** The routes behind {@code steppe job recommend}, and the series for a chart of a job's tasks. */
@RestController
final class JobSizingController {
    private final JobSizer sizer;
    private final UsageSettings settings;
    private final SubmittedJobParserAndValidator validator;
    private final StateCommandSubmitter commands;

    record JobSizing(
            String namespace,
            String jobId,
            long jobModifyIndex,
            List<SizeProposal> proposals,
            FreedCapacity freed,
            List<String> notes) {}

    record ResizeRequest(long jobModifyIndex, List<ResizeJobCommand.NewSize> sizes, boolean policyOverride) {}

    record JobUsageSeries(String namespace, String jobId, List<TaskUsageSeries> tasks) {}

    /** {@code cpu} and {@code memoryMb} are what the task reserves; the CPU is 0 if it reserves cores. */
    record TaskUsageSeries(
            String group,
            String task,
            int cpu,
            int memoryMb,
            int memoryMaxMb,
            List<SizeProposal> proposals,
            List<UsageHistory.Point> points) {}

    JobSizingController(
            JobSizer sizer,
            UsageSettings settings,
            SubmittedJobParserAndValidator validator,
            StateCommandSubmitter commands) {
        this.sizer = sizer;
        this.settings = settings;
        this.validator = validator;
        this.commands = commands;
    }

    @GetMapping("/v1/steppe/job/{id}/recommend")
    JobSizing recommend(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.state();
        Job job = JobSizer.measuredAs(state, state.jobs().require(query.job(id)));
        List<SizeProposal> proposals = taskSizer(query).propose(job, sizer.histories(job));
        List<String> notes = new ArrayList<>();
        if (!job.id().equals(id)) {
            notes.add("This job's tasks count as those of its parent, " + Problems.quote(job.id()));
        }
        if (job.multiregion() != null) {
            notes.add("This is the use in this region alone; a multi-region job is resized in its file");
        }
        if (state.featureVersion() < 2) {
            notes.add(
                    "History is not stored, and a new leader has little of it, until you run `steppe cluster upgrade`");
        }
        if (state.rows(StoredUsageHistory.TABLE).all().size() >= StoredUsageHistory.MAX_ROWS) {
            notes.add("The region keeps the history of " + StoredUsageHistory.MAX_ROWS
                    + " tasks, and stores none for more");
        }
        FreedCapacity freed =
                FreedCapacity.of(state, job, proposals, query.rights().has(AclCapability.READ_NODES));
        return new JobSizing(job.namespace(), job.id(), job.jobModifyIndex(), proposals, freed, notes);
    }

    @RequestMapping(
            path = "/v1/steppe/job/{id}/resize",
            method = {POST, PUT})
    JobWriteResponse resize(@PathVariable String id, @RequestBody JsonNode body, ApiRequest query) {
        Problems problems = new Problems();
        ResizeRequest request = JsonInput.read(body, ResizeRequest.class, problems);
        problems.warnings().forEach(problems::error);
        problems.require(
                request.jobModifyIndex() > 0,
                "JobModifyIndex",
                "is missing; give the one that came with the proposals");
        problems.require(!request.sizes().isEmpty(), "Sizes", "is empty");
        problems.refuseIfAny("invalid resize request");
        JobWriteResponse response = commands.run(new ResizeJobCommand(
                query.job(id),
                request.sizes(),
                new IndexCheck(true, request.jobModifyIndex()),
                validator.admission(query, request.policyOverride()),
                query.rights().accessorId()));
        query.setWriteIndex(response.index());
        return response;
    }

    @GetMapping("/v1/steppe/job/{id}/usage")
    JobUsageSeries usage(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.state();
        Job job = JobSizer.measuredAs(state, state.jobs().require(query.job(id)));
        Function<TaskKey, UsageHistory> histories = sizer.histories(job);
        TaskSizer taskSizer = taskSizer(query);
        List<TaskUsageSeries> tasks = new ArrayList<>();
        for (TaskGroup group : job.taskGroups()) {
            for (Task task : group.tasks()) {
                UsageHistory history = histories.apply(new TaskKey(job.key(), group.name(), task.name()));
                Resources reserved = task.resources();
                tasks.add(new TaskUsageSeries(
                        group.name(),
                        task.name(),
                        reserved.cpu(),
                        reserved.memoryMb(),
                        reserved.memoryMaxMb(),
                        taskSizer.propose(group.name(), task, history),
                        history.points()));
            }
        }
        return new JobUsageSeries(job.namespace(), job.id(), tasks);
    }

    private TaskSizer taskSizer(ApiRequest query) {
        String given = query.text("min_history");
        return new TaskSizer(
                given.isEmpty()
                        ? settings.minHistory()
                        : Durations.parse(given)
                                .filter(it -> it.isPositive() && it.compareTo(UsageSettings.LONGEST_MIN_HISTORY) <= 0)
                                .orElseThrow(() -> Refusal.invalid(
                                        "min_history must be a duration such as 30m, and at most 144h, but is "
                                                + Problems.quote(given))));
    }
}
