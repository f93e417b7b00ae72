package dev.steppe.agent.driver.process.launch;

import dev.steppe.agent.driver.process.linux.HostProgramRunner;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.LogConfig;
import dev.steppe.model.job.Network;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that a process driver needs to start a run, whether of a task or of its own probe. */
public record ProcessLaunchSpec(
        String runId,
        String user,
        Map<String, Object> config,
        Map<String, String> variables,
        TaskDirectory directory,
        LogConfig logConfig,
        Grant.TaskShare share,
        List<TaskLaunchRequest.Mount> mounts,
        List<TaskLaunchRequest.Device> devices,
        @Nullable Path networkNamespace,
        Network.@Nullable Dns resolver) {

    public static ProcessLaunchSpec of(TaskLaunchRequest launch) {
        return new ProcessLaunchSpec(
                launch.runId(),
                launch.task().user(),
                launch.config(),
                launch.environment().variables(),
                TaskDirectory.of(launch.directory()),
                launch.task().logConfig(),
                launch.share(),
                launch.mounts(),
                launch.devices(),
                launch.networkNamespace(),
                launch.resolver());
    }

    /** What to put before a command so that it runs in the group's network namespace, if there is one. */
    public List<String> networkPrefix() {
        return networkNamespace == null
                ? List.of()
                : List.of(
                        HostProgramRunner.find("nsenter").map(Path::toString).orElse("nsenter"),
                        "--net=" + networkNamespace,
                        "--");
    }

    public String text(String key) {
        return String.valueOf(config.getOrDefault(key, ""));
    }

    /** Where the command starts. {@code root} is the task's directory as the task sees it. */
    public Path workDir(Path root) {
        return root.resolve(text("work_dir"));
    }

    public List<String> texts(String key) {
        return config.get(key) instanceof List<?> items
                ? items.stream().map(String::valueOf).toList()
                : List.of();
    }

    /** The config and the variables may hold secrets. */
    @Override
    public String toString() {
        return "ProcessLaunchSpec[" + runId + "]";
    }
}
