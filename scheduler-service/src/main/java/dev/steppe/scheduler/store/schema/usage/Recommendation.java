package dev.steppe.scheduler.store.schema.usage;

import dev.steppe.model.Refusal;
import dev.steppe.model.Withers;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.UnixNanos;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A proposed size for one resource of one task, in the shape that Nomad's clients know. A task has at most one for each
 * resource.
 *
 * @param enforceVersion whether any new version of the job ends it
 * @param automatic made by Steppe from the task's history, and not submitted through the API
 * @param dismissed kept, unlisted, so that Steppe does not propose the same again
 */
@Withers
@SinceFeatureVersion(2)
public record Recommendation(
        String id,
        String region,
        String namespace,
        String jobId,
        long jobVersion,
        String group,
        String task,
        SizedResource resource,
        int value,
        int current,
        Map<String, Object> meta,
        Map<String, Double> stats,
        boolean enforceVersion,
        boolean automatic,
        boolean dismissed,
        @UnixNanos Instant submitTime,
        long createIndex,
        long modifyIndex)
        implements RecommendationBuilder.With {
    private static final SecondaryIndex<JobKey, Recommendation, Integer> BY_JOB =
            SecondaryIndex.on(it -> it.taskKey().job());

    public static final Table<String, Recommendation> TABLE = new Table<>(
            "recommendation",
            String.class,
            Recommendation.class,
            Recommendation::id,
            Recommendation::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(BY_JOB));

    /** For a task of the job's current version, without evidence. */
    public static Recommendation of(String id, Job job, TaskKey task, SizedResource resource, int value, Instant now) {
        int current = resource.of(task.in(job).orElseThrow());
        return new Recommendation(
                id,
                job.region(),
                job.namespace(),
                job.id(),
                job.version(),
                task.group(),
                task.task(),
                resource,
                value,
                current,
                Map.of(),
                Map.of(),
                false,
                false,
                false,
                now,
                0,
                0);
    }

    public static Recommendation require(TableReader state, String id) {
        return state.rows(TABLE)
                .find(id)
                .filter(it -> !it.dismissed)
                .orElseThrow(() -> Refusal.notFound("recommendation", id));
    }

    /** Dismissed ones included. */
    public static Collection<Recommendation> ofJob(TableReader state, JobKey job) {
        return state.rows(TABLE).in(BY_JOB, job);
    }

    /** A dismissed one included. */
    public static Optional<Recommendation> find(TableReader state, TaskKey task, SizedResource resource) {
        return ofJob(state, task.job()).stream()
                .filter(it -> it.resource == resource && it.taskKey().equals(task))
                .findFirst();
    }

    public TaskKey taskKey() {
        return new TaskKey(new JobKey(namespace, jobId), group, task);
    }

    /** This recommendation for a new version of its job; empty if that version follows it, or outdates it. */
    public Optional<Recommendation> carriedTo(Job job) {
        return taskKey()
                .in(job)
                .filter(it -> !job.stop()
                        && !enforceVersion
                        && resource.obstacle(it, value).isEmpty())
                .map(resource::of)
                .filter(size -> size == current || (!automatic && size != value))
                .map(size -> size == current ? this : withCurrent(size).withJobVersion(job.version()));
    }
}
