package dev.steppe.scheduler.autoscaling.sizing;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.schema.usage.SizedResource;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.job.SubmittedJobParserAndValidator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Stores a recommendation from outside, in the place of any other for that resource of that task. */
record SubmitRecommendationCommand(
        String id,
        String region,
        String namespace,
        String jobId,
        String group,
        String task,
        @Nullable SizedResource resource,
        int value,
        Map<String, Object> meta,
        Map<String, Double> stats,
        boolean enforceVersion)
        implements Command<Recommendation> {
    private static final int MAX_EVIDENCE_BYTES = 16 * 1024;

    /** Other fields are skipped, since clients send back the whole recommendation that they read. */
    static SubmitRecommendationCommand read(JsonNode body, String defaultNamespace) {
        Problems problems = new Problems();
        SubmitRecommendationCommand it = JsonInput.read(body, SubmitRecommendationCommand.class, problems);
        problems.require(!it.jobId.isEmpty(), "JobID", "is missing");
        problems.require(it.resource != null, "Resource", "is missing; it is CPU or MemoryMB");
        problems.require(
                Json.bytes(List.of(it.meta, it.stats)).length <= MAX_EVIDENCE_BYTES,
                "Meta",
                "together with Stats, may hold at most " + MAX_EVIDENCE_BYTES + " bytes");
        problems.refuseIfAny("invalid recommendation");
        String namespace = it.namespace.isEmpty() ? defaultNamespace : it.namespace;
        return new SubmitRecommendationCommand(
                it.id,
                it.region,
                namespace,
                it.jobId,
                it.group,
                it.task,
                it.resource,
                it.value,
                it.meta,
                it.stats,
                it.enforceVersion);
    }

    @Override
    public Recommendation decide(Transaction tx) {
        Job job = tx.jobs().require(new JobKey(namespace, jobId));
        if (!List.of("", SubmittedJobParserAndValidator.ANY_REGION, job.region())
                .contains(region)) {
            throw Refusal.invalid("this is the region " + job.region() + "; to reach " + Problems.quote(region)
                    + ", name it in ?region=");
        }
        ResizeJobCommand.NewSize size = new ResizeJobCommand.NewSize(group, task, resource, value);
        size.require(job);
        TaskKey key = new TaskKey(job.key(), group, task);
        String storedId = Recommendation.find(tx, key, size.requireResource())
                .map(Recommendation::id)
                .orElseGet(tx::newId);
        if (!id.isEmpty() && !id.equals(storedId)) {
            throw Refusal.invalid("this task has no recommendation " + Problems.quote(id)
                    + " for this resource; leave out the ID to make one");
        }
        return tx.put(Recommendation.of(storedId, job, key, size.requireResource(), value, tx.now())
                .withMeta(meta)
                .withStats(stats)
                .withEnforceVersion(enforceVersion));
    }

    @Override
    public boolean sheddable() {
        return true;
    }
}
