package dev.steppe.scheduler.autoscaling.sizing;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.SubmittedJobParserAndValidator;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** Nomad's routes for recommendations. */
@RestController
final class RecommendationController {
    private static final int MAX_IDS = 1_000;

    private final SubmittedJobParserAndValidator validator;
    private final StateCommandSubmitter commands;

    record ApplyRequest(List<String> apply, List<String> dismiss, boolean policyOverride) {}

    record ApplyResult(List<UpdatedJob> updatedJobs, List<RefusedJob> errors, long lastIndex, long requestTime) {}

    record UpdatedJob(
            String namespace,
            String jobId,
            long jobModifyIndex,
            String evalId,
            long evalCreateIndex,
            String warnings,
            List<String> recommendations) {}

    record RefusedJob(String namespace, String jobId, List<String> recommendations, String error) {}

    RecommendationController(SubmittedJobParserAndValidator validator, StateCommandSubmitter commands) {
        this.validator = validator;
        this.commands = commands;
    }

    @GetMapping("/v1/recommendations")
    Stream<Recommendation> list(ApiRequest query) {
        String job = query.text("job");
        String group = query.text("group");
        String task = query.text("task");
        if ((job.isEmpty() && !group.isEmpty()) || (group.isEmpty() && !task.isEmpty())) {
            throw Refusal.invalid("the parameter group needs job, and task needs both");
        }
        return query.page(
                ResumableOrderedRows.byKey(
                                query.await(BlockingQueryWatchScope.of(Recommendation.TABLE))
                                        .rows(Recommendation.TABLE),
                                query.prefix())
                        .where(it -> !it.dismissed() && query.selectsNamespace(it.namespace()))
                        .where(it -> job.isEmpty() || job.equals(it.jobId()))
                        .where(it -> group.isEmpty() || group.equals(it.group()))
                        .where(it -> task.isEmpty() || task.equals(it.task())),
                it -> it);
    }

    @GetMapping("/v1/recommendation/{id}")
    Recommendation read(@PathVariable String id, ApiRequest query) {
        return Recommendation.require(query.await(BlockingQueryWatchScope.of(Recommendation.TABLE, id)), id);
    }

    @RequestMapping(
            path = "/v1/recommendation",
            method = {POST, PUT})
    Recommendation submit(@RequestBody JsonNode body, ApiRequest query) {
        SubmitRecommendationCommand command = SubmitRecommendationCommand.read(body, query.namespace());
        query.authorizeNamespace(command.namespace());
        Recommendation stored = commands.run(command);
        query.setWriteIndex(stored.modifyIndex());
        return stored;
    }

    /** An unknown or forbidden ID refuses the whole request. After that, each job changes or is refused by itself. */
    @RequestMapping(
            path = "/v1/recommendations/apply",
            method = {POST, PUT})
    ApplyResult apply(@RequestBody JsonNode body, ApiRequest query) {
        Problems problems = new Problems();
        ApplyRequest request = JsonInput.read(body, ApplyRequest.class, problems);
        int count = request.apply().size() + request.dismiss().size();
        problems.require(
                count > 0 && count <= MAX_IDS,
                "Apply",
                "together with Dismiss, must hold between 1 and " + MAX_IDS + " IDs");
        problems.refuseIfAny("invalid request");
        if (!Collections.disjoint(request.apply(), request.dismiss())) {
            throw Refusal.invalid("a recommendation cannot be both applied and dismissed");
        }
        Map<JobKey, List<String>> byJob = authorize(request.apply(), query);
        if (!authorize(request.dismiss(), query).isEmpty()) {
            commands.run(tx -> dismiss(tx, request.dismiss()));
        }
        List<UpdatedJob> updated = new ArrayList<>();
        List<RefusedJob> refused = new ArrayList<>();
        JobAdmissionCheck admission = validator.admission(query, request.policyOverride());
        String accessorId = query.rights().accessorId();
        byJob.forEach((job, ids) -> {
            try {
                JobWriteResponse written = commands.run(tx ->
                        new ResizeJobCommand(job, take(tx, ids), IndexCheck.NONE, admission, accessorId).decide(tx));
                updated.add(new UpdatedJob(
                        job.namespace(),
                        job.id(),
                        written.jobModifyIndex(),
                        written.evalId(),
                        written.evalCreateIndex(),
                        written.warnings(),
                        ids));
            } catch (Refusal refusal) {
                refused.add(new RefusedJob(job.namespace(), job.id(), ids, String.valueOf(refusal.getMessage())));
            }
        });
        long index = query.state().index();
        query.setWriteIndex(index);
        return new ApplyResult(updated, refused, index, 0);
    }

    /** The IDs by their jobs. */
    private static Map<JobKey, List<String>> authorize(List<String> ids, ApiRequest query) {
        Map<JobKey, List<String>> byJob = new TreeMap<>();
        for (String id : new LinkedHashSet<>(ids)) {
            JobKey job = Recommendation.require(query.state(), id).taskKey().job();
            query.authorizeNamespace(job.namespace());
            byJob.computeIfAbsent(job, _ -> new ArrayList<>()).add(id);
        }
        return byJob;
    }

    private static List<ResizeJobCommand.NewSize> take(Transaction tx, List<String> ids) {
        List<Recommendation> taken =
                ids.stream().map(id -> Recommendation.require(tx, id)).toList();
        taken.forEach(tx::delete);
        return taken.stream()
                .map(it -> new ResizeJobCommand.NewSize(it.group(), it.task(), it.resource(), it.value()))
                .toList();
    }

    private static long dismiss(Transaction tx, List<String> ids) {
        for (String id : new LinkedHashSet<>(ids)) {
            Recommendation recommendation = Recommendation.require(tx, id);
            if (recommendation.automatic()) {
                tx.put(recommendation.withDismissed(true));
            } else {
                tx.delete(recommendation);
            }
        }
        return tx.index();
    }
}
