package dev.steppe.agent.runtime.task;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Volume;
import dev.steppe.model.job.VolumeMount;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** Builds the request that a driver gets for one run of a task. */
final class TaskLaunchRequestFactory {
    private TaskLaunchRequestFactory() {}

    static String newRunId(TaskHookContext task) {
        return Ids.shorten(task.group().assignment().id()) + "-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    static TaskLaunchRequest forNewRun(TaskHookContext task, String runId) throws TaskStartException {
        TaskLaunchRequest launch = forExistingRun(task, runId);
        List<TaskLaunchRequest.Mount> mounts = new ArrayList<>();
        for (VolumeMount mount : task.task().volumeMounts()) {
            mounts.add(resolve(mount, task.group(), launch.environment()));
        }
        return launch.withMounts(mounts);
    }

    /**
     * Leaves out the mounts: an existing run has them already, and must be found even if the node has since lost a
     * volume.
     */
    static TaskLaunchRequest forExistingRun(TaskHookContext task, String runId) {
        return TaskLaunchRequest.of(runId, task.group().assignment(), task.task(), task.environment(), task.directory())
                .withNetworkNamespace(
                        task.network().map(GroupNetwork::namespace).orElse(null));
    }

    private static TaskLaunchRequest.Mount resolve(
            VolumeMount mount, GroupHookContext group, TaskEnvironment environment) throws TaskStartException {
        Assignment allocation = group.assignment();
        Volume volume = requireNonNull(allocation.group().volumes().get(mount.volume()));
        String source = volume.source() + (volume.perAlloc() ? "[" + allocation.index() + "]" : "");
        Node.HostVolume onHost = group.node().hostVolumes().get(source);
        if (onHost == null) {
            throw TaskStartException.fatal(
                    TaskStartException.SETUP, "this node has no host volume " + Problems.quote(source));
        }
        return new TaskLaunchRequest.Mount(
                Path.of(onHost.path()),
                environment.interpolate(mount.destination()),
                mount.readOnly() || volume.readOnly() || onHost.readOnly(),
                mount.propagationMode(),
                mount.selinuxLabel());
    }
}
