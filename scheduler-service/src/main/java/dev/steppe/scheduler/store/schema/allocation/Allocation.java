package dev.steppe.scheduler.store.schema.allocation;

import dev.steppe.model.Ids;
import dev.steppe.model.Withers;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.job.JobTable;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One instance of a group on one node. Siblings share whatever is equal between them; the API's larger allocation is
 * assembled only when asked for.
 *
 * @param release names the spec that it runs
 * @param jobVersion the version that it was placed or last updated for; see {@link JobTable#versionOf}
 * @param index its number within the group, as in {@code web[3]}
 * @param stray found on its node after the state was restored or lost. It is known only from the node's report, until
 *     an evaluation adopts it.
 * @param allocModifyIndex advanced by every change except a client report, so an agent never pulls its own updates
 */
@Withers
public record Allocation(
        String id,
        JobKey job,
        long release,
        long jobVersion,
        String group,
        int index,
        String nodeId,
        String evalId,
        Grant grant,
        PlacementMetrics metrics,
        DesiredStatus desired,
        String desiredDescription,
        DesiredTransition transition,
        String deploymentId,
        boolean canary,
        boolean stray,
        AllocationLineage lineage,
        AllocationReport report,
        long createIndex,
        long modifyIndex,
        long allocModifyIndex,
        Instant createTime,
        Instant modifyTime)
        implements AllocationBuilder.With {

    /** A new allocation that should run, before a transaction stamps it. */
    public static Allocation placed(
            String id,
            Job job,
            long release,
            String group,
            int index,
            String nodeId,
            String evalId,
            Grant grant,
            PlacementMetrics metrics) {
        return new Allocation(
                id,
                job.key(),
                release,
                job.version(),
                group,
                index,
                nodeId,
                evalId,
                grant,
                metrics,
                DesiredStatus.RUN,
                "",
                DesiredTransition.NONE,
                "",
                false,
                false,
                AllocationLineage.NONE,
                AllocationReport.NONE,
                0,
                0,
                0,
                Instant.EPOCH,
                Instant.EPOCH);
    }

    public String name() {
        return job.id() + "." + group + "[" + index + "]";
    }

    public ClientStatus status() {
        return report.status();
    }

    /** Whether the allocation should run and has not ended. Exactly these allocations hold resources. */
    public boolean live() {
        return desired == DesiredStatus.RUN && !status().ended();
    }

    public boolean hasRestarted() {
        for (TaskState task : report.taskStates().values()) {
            if (task.restarts() > 0) {
                return true;
            }
        }
        return false;
    }

    /** Whether the allocation was told to stop, and its tasks may still run. */
    public boolean stopping() {
        return desired != DesiredStatus.RUN && !status().ended();
    }

    /** Whether the allocation is to be replaced on another node, and to run until that replacement is healthy. */
    public boolean surging() {
        return transition.surge() != null && !transition.migrate() && live();
    }

    /** The allocation at a stage of its surge or, with none, no longer surging. */
    public Allocation withSurge(DesiredTransition.@Nullable SurgeStage stage) {
        return transition.surge() == stage
                ? this
                : withTransition(transition.withSurge(stage))
                        .withDesiredDescription(stage == null ? "" : stage.description());
    }

    /** Whether the allocation is still withheld from its agent; see {@code ReplacementAllocationStartGate}. */
    public boolean waiting() {
        return live() && !lineage.waitsFor().isEmpty();
    }

    /**
     * Whether the spec was reported by the node and matches none of the job's releases. Nothing is ever placed from
     * such a spec.
     */
    public boolean foreignRelease() {
        return release < 0;
    }

    /** The health reported for the allocation's current deployment or, if it has none, for a migration. */
    public Optional<Health> health() {
        return Optional.ofNullable(report.health())
                .filter(health -> health.deploymentId().equals(deploymentId));
    }

    public Allocation stopped(String why) {
        return with().desired(DesiredStatus.STOP).desiredDescription(why).build();
    }

    /** Also cuts short a stop that is under way. */
    public Allocation withoutShutdownDelay() {
        return status().ended() ? this : withTransition(transition.withNoShutdownDelay(true));
    }

    /** The allocation stopped and marked as lost, because its node will not report how it ended. */
    public Allocation lost(String why) {
        return (desired == DesiredStatus.RUN ? stopped(why) : this)
                .withReport(report.withStatus(ClientStatus.LOST).withDescription(why));
    }

    public Allocation waitingFor(String earlierId) {
        String why = earlierId.isEmpty() ? "" : "waiting for allocation " + Ids.shorten(earlierId) + " to end";
        return withLineage(lineage.withWaitsFor(earlierId)).withDesiredDescription(why);
    }

    public Allocation reported(AllocationReport newReport, long at, Instant now) {
        return with().report(newReport).modifyIndex(at).modifyTime(now).build();
    }
}
