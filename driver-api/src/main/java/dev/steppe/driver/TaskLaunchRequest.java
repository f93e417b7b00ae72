package dev.steppe.driver;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Withers;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.Assignment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a driver is told about one run of a task. The components from {@code mounts} on are what the agent
 * has prepared for the run, whatever its driver.
 *
 * @param runId unique to this run, and safe in a file's or a container's name
 * @param config the task's driver configuration, interpolated
 * @param mounts the host's files that the task is to see, such as its volumes
 * @param devices the host's devices that the task is to see
 * @param networkNamespace the file of the group's network namespace, if the task is to join one
 * @param resolver the name servers that the task is to ask, if not those that it would have anyway
 */
@Withers
public record TaskLaunchRequest(
        String runId,
        Assignment allocation,
        Task task,
        Map<String, Object> config,
        TaskEnvironment environment,
        TaskFiles directory,
        List<Mount> mounts,
        List<Device> devices,
        @Nullable Path networkNamespace,
        Network.@Nullable Dns resolver)
        implements TaskLaunchRequestBuilder.With {

    /** @param propagation {@code private} or empty, {@code host-to-task} or {@code bidirectional} */
    public record Mount(Path source, String destination, boolean readOnly, String propagation, String selinuxLabel) {}

    /** @param permissions some of {@code rwm}, as in a device cgroup */
    public record Device(Path source, String destination, String permissions) {}

    /** A request with nothing prepared for it. */
    public static TaskLaunchRequest of(
            String runId, Assignment allocation, Task task, TaskEnvironment environment, TaskFiles directory) {
        Map<String, Object> config = environment.interpolate(task.config());
        return new TaskLaunchRequest(
                runId, allocation, task, config, environment, directory, List.of(), List.of(), null, null);
    }

    public Grant.TaskShare share() {
        return requireNonNull(allocation.grant().tasks().get(task.name()));
    }

    @Override
    public String toString() {
        return "TaskLaunchRequest[" + runId + "]";
    }
}
