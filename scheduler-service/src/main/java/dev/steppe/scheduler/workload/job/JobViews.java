package dev.steppe.scheduler.workload.job;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.job.JobSummary;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.json.UnixNanos;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.store.schema.job.ReleaseSubmitter;
import dev.steppe.scheduler.store.schema.job.ScalingPolicyTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.waiting.JobWait;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Jobs as the API shows them. */
public final class JobViews {

    private JobViews() {}

    /**
     * @param nomadTokenId the accessor of the token that first submitted this spec, or empty
     * @param waiting why this version is not scheduled yet, if it is not
     */
    @JsonTypeName("Job")
    public record JobView(
            @JsonUnwrapped Job job,
            String nomadTokenId,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            JobWait waiting) {}

    /** A job in a list. {@code meta} is left out unless it was asked for. */
    @JsonTypeName("JobViewsStub")
    public record JobListStub(
            String id,
            String parentId,
            String name,
            String namespace,
            List<String> datacenters,
            String nodePool,
            JobType type,
            int priority,
            boolean periodic,
            boolean parameterizedJob,
            boolean stop,
            JobStatus status,
            String statusDescription,
            JobSummary jobSummary,
            long createIndex,
            long modifyIndex,
            long jobModifyIndex,
            @UnixNanos Instant submitTime,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> meta) {}

    public static JobListStub stub(StateTableReadAccess state, StoredJob stored, boolean withMeta) {
        Job job = state.jobs().latest(stored);
        return new JobListStub(
                job.id(),
                job.parentId(),
                job.name(),
                job.namespace(),
                job.datacenters(),
                job.nodePool(),
                job.type(),
                job.priority(),
                job.periodic() != null,
                job.parameterizedJob() != null && !job.dispatched(),
                job.stop(),
                job.status(),
                stored.latestWaits() ? JobWait.summaryOf(state, stored) : job.statusDescription(),
                state.summaries().require(job.key()),
                job.createIndex(),
                job.modifyIndex(),
                job.jobModifyIndex(),
                job.submitTime(),
                withMeta ? job.meta() : Map.of());
    }

    /** A version in the job's history, or its held version. */
    public static JobView full(StateTableReadAccess state, Job job) {
        StoredJob stored = state.jobs().requireStored(job.key());
        JobVersion version = stored.version(job.version()).orElse(stored.latest());
        JobView view = full(state, job, version.release());
        JobWait wait =
                version.equals(stored.latest()) ? JobWait.of(state, stored).orElse(null) : null;
        return wait == null
                ? view
                : new JobView(view.job().withStatusDescription(wait.reason()), view.nomadTokenId(), wait);
    }

    public static JobView full(StateTableReadAccess state, Job job, long release) {
        Job shown = withScalingPolicyIds(state, job, release);
        String submitter = ReleaseSubmitter.of(state, job.key(), release)
                .or(() -> state.jobs()
                        .stored(new JobKey(job.namespace(), job.parentId()))
                        .flatMap(parent -> ReleaseSubmitter.of(
                                state, parent.key(), parent.current().release())))
                .map(ReleaseSubmitter::accessorId)
                .orElse("");
        return new JobView(ImpliedBlocks.add(shown), submitter, null);
    }

    private static Job withScalingPolicyIds(StateTableReadAccess state, Job job, long release) {
        if (job.taskGroups().stream().allMatch(group -> group.scaling() == null)) {
            return job;
        }
        return job.mapGroups(group -> {
            ScalingPolicy own = group.scaling();
            if (own == null) {
                return group;
            }
            return group.withScaling(state.scalingPolicies()
                    .ofGroup(job.key(), group.name())
                    .map(stored -> stored.spec().equals(own)
                            ? stored
                            : own.withId(stored.id()).withTarget(stored.target()))
                    .orElseGet(() -> own.with()
                            .id(ScalingPolicyTable.idOf(job.key(), group.name()))
                            .target(ScalingPolicyTable.targetOf(job.key(), group.name()))
                            .createIndex(release)
                            .modifyIndex(release)
                            .build()));
        });
    }
}
