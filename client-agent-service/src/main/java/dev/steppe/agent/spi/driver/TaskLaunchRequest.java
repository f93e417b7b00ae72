package dev.steppe.agent.spi.driver;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.agent.workspace.environment.TaskEnvironment;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.Assignment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Everything that a driver is told about one run of a task.
 *
 * @param runId unique to this run, and safe in a file's or a container's name
 * @param config the task's driver configuration, interpolated
 * @param mounts the host volumes that the task asked for
 */
public record TaskLaunchRequest(
        String runId,
        Assignment allocation,
        Task task,
        Map<String, Object> config,
        TaskEnvironment environment,
        TaskDirectory directory,
        List<Mount> mounts) {

    public record Mount(Path source, String destination, boolean readOnly, String propagation, String selinuxLabel) {}

    public Grant.TaskShare share() {
        return requireNonNull(allocation.grant().tasks().get(task.name()));
    }

    @Override
    public String toString() {
        return "TaskLaunchRequest[" + runId + "]";
    }
}
