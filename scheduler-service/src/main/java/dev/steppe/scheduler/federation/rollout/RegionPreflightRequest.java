package dev.steppe.scheduler.federation.rollout;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Multiregion;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks a region whether it would accept a change to a job, and what it has now. It changes nothing.
 *
 * @param spec the job as that region would run it, or null if it would be stopped there
 */
public record RegionPreflightRequest(@Nullable Job spec, boolean preserveCounts, boolean policyOverride) {

    /**
     * @param version the highest version that the job has had in this region, or -1
     * @param regions the regions that the current job names; empty if it is stopped
     * @param accepted the job as it would be stored, counts preserved; null for a stop
     * @param index of the state that was checked
     */
    @JsonTypeName("OfferReply")
    public record PreflightResponse(
            long version,
            boolean changes,
            List<String> regions,
            @Nullable Job accepted,
            List<String> warnings,
            long index) {}

    /** Refuses what a registration in this region would refuse. */
    public PreflightResponse check(ClusterState state, JobKey key, JobAdmissionCheck admission) {
        Job current = state.jobs().stored(key).map(state.jobs()::latest).orElse(null);
        long version = Math.max(
                current == null ? -1 : current.version(),
                AcceptedRegionRollout.of(state, key)
                        .map(AcceptedRegionRollout::version)
                        .orElse(-1L));
        Multiregion multiregion = current == null || current.stop() ? null : current.multiregion();
        List<String> regions = multiregion == null ? List.of() : multiregion.names();
        if (spec == null) {
            return new PreflightResponse(
                    version, current != null && !current.stop(), regions, null, List.of(), state.index());
        }
        Job submitted = current == null
                ? spec
                : RegisterJobCommand.inheritingFrom(state.jobs().require(key), spec, preserveCounts);
        Problems problems = new Problems();
        Job admitted = admission.admit(state, submitted, problems);
        problems.refuseIfAny("invalid job");
        boolean changes = current == null
                || current.stop() != admitted.stop()
                || !current.spec().equals(admitted.spec())
                || DeploymentRules.failureOf(state, key).isPresent();
        return new PreflightResponse(version, changes, regions, admitted, problems.warnings(), state.index());
    }
}
