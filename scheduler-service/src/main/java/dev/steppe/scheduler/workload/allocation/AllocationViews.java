package dev.steppe.scheduler.workload.allocation;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.model.json.UnixNanos;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.wire.PlacementMetricsView;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationLineage;
import dev.steppe.scheduler.store.schema.allocation.DesiredTransition;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.job.JobViews;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Allocations as the API shows them, assembled from their row, their job and their node. */
public final class AllocationViews {
    private AllocationViews() {}

    /** An allocation in a list. */
    @JsonTypeName("AllocationViewsStub")
    public record AllocationListStub(
            String id,
            String evalId,
            String name,
            String namespace,
            String nodeId,
            String nodeName,
            String jobId,
            JobType jobType,
            long jobVersion,
            String taskGroup,
            @JsonInclude(JsonInclude.Include.NON_NULL) AllocatedResourceViews.@Nullable Allocated allocatedResources,
            DesiredStatus desiredStatus,
            String desiredDescription,
            DesiredTransitionView desiredTransition,
            ClientStatus clientStatus,
            String clientDescription,
            @Nullable Map<String, TaskStateViews.TaskStateView> taskStates,
            @Nullable DeploymentStatus deploymentStatus,
            String followupEvalId,
            String nextAllocation,
            @Nullable RescheduleTracker rescheduleTracker,
            List<String> preemptedAllocations,
            String preemptedByAllocation,
            long createIndex,
            long modifyIndex,
            @UnixNanos Instant createTime,
            @UnixNanos Instant modifyTime) {}

    /**
     * An allocation in full. {@code job} is null in an event, which would otherwise repeat the job for every
     * allocation.
     */
    @JsonTypeName("AllocationViewsFull")
    public record AllocationView(
            @JsonUnwrapped AllocationListStub stub,
            JobViews.@Nullable JobView job,
            AllocatedResourceViews.Flat resources,
            AllocatedResourceViews.Flat sharedResources,
            Map<String, AllocatedResourceViews.Flat> taskResources,
            PlacementMetricsView metrics,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            NetworkStatus networkStatus,

            String deploymentId,
            String previousAllocation,
            long allocModifyIndex) {}

    /** Clients expect each flag to be true or null, never false. */
    @JsonTypeName("AllocationViewsDesiredTransition")
    public record DesiredTransitionView(
            @Nullable Boolean migrate,
            @Nullable Boolean reschedule,
            @Nullable Boolean forceReschedule,
            @Nullable Boolean noShutdownDelay,
            @JsonInclude(JsonInclude.Include.NON_NULL) DesiredTransition.@Nullable SurgeStage surge) {}

    /** The allocation's own network namespace. Both fields are empty unless CNI plug-ins connected it. */
    public record NetworkStatus(String interfaceName, String address) {
        static NetworkStatus of(String address) {
            return new NetworkStatus(address.isEmpty() ? "" : "eth0", address);
        }
    }

    public record DeploymentStatus(
            @Nullable Boolean healthy, @Nullable Instant timestamp, boolean canary, long modifyIndex) {}

    public record RescheduleTracker(List<AllocationLineage.Reschedule> events) {}

    public static AllocationListStub stub(StateTableReadAccess state, Allocation allocation) {
        return stub(state, allocation, false, true);
    }

    public static AllocationView full(StateTableReadAccess state, Allocation allocation) {
        return full(state, allocation, JobViews.full(state, state.jobs().of(allocation), allocation.release()));
    }

    public static AllocationView withoutJob(StateTableReadAccess state, Allocation allocation) {
        return full(state, allocation, null);
    }

    static AllocationListStub stub(
            StateTableReadAccess state, Allocation allocation, boolean withResources, boolean withTaskStates) {
        AllocationLineage lineage = allocation.lineage();
        DesiredTransition transition = allocation.transition();
        return new AllocationListStub(
                allocation.id(),
                allocation.evalId(),
                allocation.name(),
                allocation.job().namespace(),
                allocation.nodeId(),
                state.nodes().find(allocation.nodeId()).map(Node::name).orElse(""),
                allocation.job().id(),
                state.releases().specOf(allocation).type(),
                state.jobs().versionOf(allocation),
                allocation.group(),
                withResources
                        ? AllocatedResourceViews.allocated(
                                allocation.grant(), state.releases().groupOf(allocation))
                        : null,
                allocation.desired(),
                allocation.desiredDescription(),
                new DesiredTransitionView(
                        orNull(transition.migrate()),
                        orNull(transition.reschedule()),
                        orNull(transition.forceReschedule()),
                        orNull(transition.noShutdownDelay()),
                        allocation.surging() ? transition.surge() : null),
                allocation.status(),
                allocation.report().description(),
                withTaskStates && !allocation.report().taskStates().isEmpty()
                        ? TaskStateViews.of(allocation.report().taskStates())
                        : null,
                deploymentStatus(allocation),
                lineage.followUpEvalId(),
                lineage.nextId(),
                lineage.reschedules().isEmpty() ? null : new RescheduleTracker(lineage.reschedules()),
                lineage.preempted(),
                lineage.preemptedBy(),
                allocation.createIndex(),
                allocation.modifyIndex(),
                allocation.createTime(),
                allocation.modifyTime());
    }

    private static AllocationView full(
            StateTableReadAccess state, Allocation allocation, JobViews.@Nullable JobView job) {
        AllocationListStub stub = stub(state, allocation, true, true);
        AllocatedResourceViews.Allocated allocated = requireNonNull(stub.allocatedResources());
        AllocatedResourceViews.Flat shared = new AllocatedResourceViews.Flat(
                0, 0, 0, 0, allocated.shared().diskMb(), allocated.shared().networks());
        return new AllocationView(
                stub,
                job,
                AllocatedResourceViews.total(allocation.grant(), allocated),
                shared,
                AllocatedResourceViews.byTask(allocated),
                PlacementMetricsView.ofPlacement(
                        allocation.metrics(), state.evaluations().find(allocation.evalId()), allocation.createTime()),
                allocation.report().taskStates().isEmpty()
                        ? null
                        : NetworkStatus.of(allocation.report().networkAddress()),
                allocation.deploymentId(),
                allocation.lineage().previousId(),
                allocation.allocModifyIndex());
    }

    private static @Nullable DeploymentStatus deploymentStatus(Allocation allocation) {
        return allocation
                .health()
                .map(health -> new DeploymentStatus(
                        health.healthy(), health.timestamp(), allocation.canary(), allocation.modifyIndex()))
                .orElse(allocation.canary() ? new DeploymentStatus(null, null, true, allocation.modifyIndex()) : null);
    }

    private static @Nullable Boolean orNull(boolean set) {
        return set ? true : null;
    }
}
