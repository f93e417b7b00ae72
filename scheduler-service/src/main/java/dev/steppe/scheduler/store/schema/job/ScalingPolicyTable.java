package dev.steppe.scheduler.store.schema.job;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** The policies of each job's current spec, with the IDs that autoscalers know them by. */
public record ScalingPolicyTable(TableRows<String, ScalingPolicy> rows) {
    private static final SecondaryIndex<JobKey, ScalingPolicy, Integer> BY_JOB =
            SecondaryIndex.on(ScalingPolicyTable::jobOf);

    public static final Table<String, ScalingPolicy> TABLE = new Table<>(
            "scaling-policy",
            String.class,
            ScalingPolicy.class,
            ScalingPolicy::id,
            ScalingPolicy::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(BY_JOB));

    public ScalingPolicy require(String id) {
        return rows.find(id).orElseThrow(() -> Refusal.notFound("scaling policy", id));
    }

    public Stream<ScalingPolicy> withPrefix(String prefix) {
        return rows.range(prefix, id -> id.startsWith(prefix));
    }

    public Collection<ScalingPolicy> ofJob(JobKey job) {
        return rows.in(BY_JOB, job);
    }

    public Optional<ScalingPolicy> ofGroup(JobKey job, String group) {
        return ofJob(job).stream()
                .filter(policy -> group.equals(policy.target().get("Group")))
                .findFirst();
    }

    public static Map<String, String> targetOf(JobKey job, String group) {
        return Map.of("Namespace", job.namespace(), "Job", job.id(), "Group", group);
    }

    /** The ID of a new policy. It follows from the target, so an allocation can still show it once its job is purged. */
    public static String idOf(JobKey job, String group) {
        return UUID.nameUUIDFromBytes(Json.bytes(List.of(job.namespace(), job.id(), group)))
                .toString();
    }

    public static JobKey jobOf(ScalingPolicy policy) {
        return new JobKey(
                policy.target().getOrDefault("Namespace", ""), policy.target().getOrDefault("Job", ""));
    }
}
