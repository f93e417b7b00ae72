package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import dev.steppe.model.json.UnixNanos;
import dev.steppe.model.version.SinceFeatureVersion;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A job: the user's spec, and the fields that the scheduler sets ({@code stop} to {@code jobModifyIndex}). */
@Withers
public record Job(
        String id,
        String name,
        @Default("default") String namespace,
        @Default("global") String region,
        @Default("service") JobType type,
        @Default("50") int priority,
        boolean allAtOnce,
        List<String> datacenters,
        String nodePool,
        List<Constraint> constraints,
        List<Affinity> affinities,
        List<Spread> spreads,
        List<TaskGroup> taskGroups,
        @Nullable UpdateStrategy update,
        @Nullable Multiregion multiregion,
        @Nullable Periodic periodic,
        @Nullable ParameterizedJob parameterizedJob,
        Map<String, String> meta,
        String parentId,
        boolean dispatched,
        String dispatchIdempotencyToken,
        @Nullable String payload,
        String consulNamespace,
        String vaultNamespace,
        boolean stop,
        @Default("pending") JobStatus status,
        String statusDescription,
        boolean stable,
        long version,
        @UnixNanos Instant submitTime,
        long createIndex,
        long modifyIndex,
        long jobModifyIndex,

        @SinceFeatureVersion(2) @JsonProperty("UI") @Nullable
        JobUi ui,

        @SinceFeatureVersion(2) List<JobDependency> dependsOn)
        implements JobBuilder.With {

    public Job(
            String id,
            String name,
            String namespace,
            String region,
            JobType type,
            int priority,
            boolean allAtOnce,
            List<String> datacenters,
            String nodePool,
            List<Constraint> constraints,
            List<Affinity> affinities,
            List<Spread> spreads,
            List<TaskGroup> taskGroups,
            @Nullable UpdateStrategy update,
            @Nullable Multiregion multiregion,
            @Nullable Periodic periodic,
            @Nullable ParameterizedJob parameterizedJob,
            Map<String, String> meta,
            String parentId,
            boolean dispatched,
            String dispatchIdempotencyToken,
            @Nullable String payload,
            String consulNamespace,
            String vaultNamespace,
            boolean stop,
            JobStatus status,
            String statusDescription,
            boolean stable,
            long version,
            Instant submitTime,
            long createIndex,
            long modifyIndex,
            long jobModifyIndex) {
        this(
                id,
                name,
                namespace,
                region,
                type,
                priority,
                allAtOnce,
                datacenters,
                nodePool,
                constraints,
                affinities,
                spreads,
                taskGroups,
                update,
                multiregion,
                periodic,
                parameterizedJob,
                meta,
                parentId,
                dispatched,
                dispatchIdempotencyToken,
                payload,
                consulNamespace,
                vaultNamespace,
                stop,
                status,
                statusDescription,
                stable,
                version,
                submitTime,
                createIndex,
                modifyIndex,
                jobModifyIndex,
                null,
                List.of());
    }

    public Job {
        payload = payload == null || payload.isEmpty() ? null : payload;
    }

    public JobKey key() {
        return new JobKey(namespace, id);
    }

    public Optional<TaskGroup> group(String groupName) {
        for (TaskGroup group : taskGroups) {
            if (group.name().equals(groupName)) {
                return Optional.of(group);
            }
        }
        return Optional.empty();
    }

    /**
     * Whether the job is periodic or parameterized. Such a job runs nothing itself, and is the template for its
     * children.
     */
    public boolean launchesChildren() {
        return periodic != null || (parameterizedJob != null && !dispatched);
    }

    /** How many of the job's dispatched children may run at a time, or 0 for any number. */
    public int maxConcurrent() {
        return parameterizedJob == null ? 0 : parameterizedJob.maxConcurrent();
    }

    /** The job without the fields that the scheduler sets. Two versions have the same spec when these are equal. */
    public Job spec() {
        return with().stop(false)
                .status(JobStatus.PENDING)
                .statusDescription("")
                .stable(false)
                .version(0)
                .submitTime(Instant.EPOCH)
                .createIndex(0)
                .modifyIndex(0)
                .jobModifyIndex(0)
                .build();
    }

    /** This job with other counts for the named groups. All else is shared, not copied. */
    public Job withCounts(Map<String, Integer> counts) {
        return counts.isEmpty()
                ? this
                : mapGroups(group -> group.withCount(counts.getOrDefault(group.name(), group.count())));
    }

    public Job mapGroups(UnaryOperator<TaskGroup> change) {
        return withTaskGroups(taskGroups.stream().map(change).toList());
    }
}
