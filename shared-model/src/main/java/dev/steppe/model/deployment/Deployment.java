package dev.steppe.model.deployment;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Withers;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rollout of one job version.
 *
 * @param cancelledBy null unless the deployment is cancelled
 */
@Withers
public record Deployment(
        String id,
        String namespace,
        String jobId,
        long jobVersion,
        long jobCreateIndex,
        long jobModifyIndex,
        long jobSpecModifyIndex,
        int evalPriority,
        @JsonProperty("IsMultiregion") boolean multiregion,
        Status status,
        String statusDescription,
        Map<String, GroupRollout> taskGroups,
        long createIndex,
        long modifyIndex,
        @SinceFeatureVersion(2) @Nullable Canceller cancelledBy)
        implements DeploymentBuilder.With {

    /** The change to the job that cancelled a deployment. */
    public enum Canceller {
        /** Only counts changed, so a later scale has taken over. */
        SCALE,
        /** The job was run again or reverted. */
        SUBMISSION,
        /** The job was stopped or purged. */
        STOP
    }

    public enum Status {
        /** Created with a multi-region job; the scheduler has yet to work out its groups. */
        INITIALIZING,
        /** Waiting for its turn among the regions. */
        PENDING,
        RUNNING,
        PAUSED,
        /** Complete here, and waiting for the other regions. */
        BLOCKED,
        SUCCESSFUL,
        FAILED,
        CANCELLED
    }

    public Deployment(
            String id,
            String namespace,
            String jobId,
            long jobVersion,
            long jobCreateIndex,
            long jobModifyIndex,
            long jobSpecModifyIndex,
            int evalPriority,
            boolean multiregion,
            Status status,
            String statusDescription,
            Map<String, GroupRollout> taskGroups,
            long createIndex,
            long modifyIndex) {
        this(
                id,
                namespace,
                jobId,
                jobVersion,
                jobCreateIndex,
                jobModifyIndex,
                jobSpecModifyIndex,
                evalPriority,
                multiregion,
                status,
                statusDescription,
                taskGroups,
                createIndex,
                modifyIndex,
                null);
    }

    public JobKey jobKey() {
        return new JobKey(namespace, jobId);
    }

    public boolean active() {
        return status != Status.SUCCESSFUL && status != Status.FAILED && status != Status.CANCELLED;
    }

    /** Whether the deployment is active, but cannot advance until other regions do. */
    public boolean waitsForRegions() {
        return status == Status.INITIALIZING || status == Status.PENDING || status == Status.BLOCKED;
    }
}
