package dev.steppe.model.deployment;

import dev.steppe.model.Withers;
import dev.steppe.model.job.JobKey;
import java.util.Map;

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
        Status status,
        String statusDescription,
        Map<String, GroupRollout> taskGroups,
        long createIndex,
        long modifyIndex)
        implements DeploymentBuilder.With {

    public enum Status {
        RUNNING,
        PAUSED,
        SUCCESSFUL,
        FAILED,
        CANCELLED
    }

    public JobKey jobKey() {
        return new JobKey(namespace, jobId);
    }

    public boolean active() {
        return status == Status.RUNNING || status == Status.PAUSED;
    }
}
