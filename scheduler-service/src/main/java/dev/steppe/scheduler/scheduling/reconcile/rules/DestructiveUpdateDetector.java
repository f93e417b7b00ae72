package dev.steppe.scheduler.scheduling.reconcile.rules;

import dev.steppe.model.job.Artifact;
import dev.steppe.model.job.CsiPlugin;
import dev.steppe.model.job.EphemeralDisk;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Lifecycle;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Template;
import dev.steppe.model.job.Volume;
import dev.steppe.model.job.VolumeMount;
import dev.steppe.model.node.AgentFeature;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells a destructive update, which running tasks would notice and must restart for, from an in-place update. */
public final class DestructiveUpdateDetector {
    private DestructiveUpdateDetector() {}

    /** Both jobs must have the group. */
    public static boolean isDestructive(Job before, Job after, String group) {
        return !GroupRuntimeSpec.of(before, group).equals(GroupRuntimeSpec.of(after, group));
    }

    private record GroupRuntimeSpec(
            String jobName,
            @Nullable String payload,
            List<Network> networks,
            Map<String, Volume> volumes,
            EphemeralDisk disk,
            TaskGroup.Consul consul,
            boolean needsIpv6Address,
            List<Sidecar> sidecars,
            Map<String, TaskRuntimeSpec> tasks) {

        static GroupRuntimeSpec of(Job job, String groupName) {
            TaskGroup group = job.group(groupName).orElseThrow();
            Map<String, TaskRuntimeSpec> tasks = new HashMap<>();
            group.tasks().forEach(task -> tasks.put(task.name(), TaskRuntimeSpec.of(job, group, task)));
            return new GroupRuntimeSpec(
                    job.name(),
                    job.payload(),
                    group.networks(),
                    group.volumes(),
                    group.ephemeralDisk(),
                    group.consul(),
                    AgentFeature.ALLOC_IPV6.usedBy(group),
                    Sidecar.allOf(group),
                    tasks);
        }
    }

    private record TaskRuntimeSpec(
            String driver,
            String user,
            Map<String, Object> config,
            Map<String, String> env,
            Map<String, String> meta,
            Resources resources,
            boolean logsDisabled,
            @Nullable Lifecycle lifecycle,
            boolean leader,
            List<Artifact> artifacts,
            List<Template> templates,
            List<VolumeMount> volumeMounts,
            Task.@Nullable DispatchPayload dispatchPayload,
            Task.@Nullable Identity identity,
            List<Task.Identity> identities,
            TaskGroup.@Nullable Consul consul,
            Map<String, Object> vault,
            Optional<CsiPlugin> csiPlugin) {

        static TaskRuntimeSpec of(Job job, TaskGroup group, Task task) {
            Map<String, String> meta = new HashMap<>(job.meta());
            meta.putAll(group.meta());
            meta.putAll(task.meta());
            return new TaskRuntimeSpec(
                    task.driver(),
                    task.user(),
                    task.config(),
                    task.env(),
                    meta,
                    task.resources(),
                    task.logConfig().disabled(),
                    task.lifecycle(),
                    task.leader(),
                    task.artifacts(),
                    task.templates(),
                    task.volumeMounts(),
                    task.dispatchPayload(),
                    task.identity(),
                    task.identities(),
                    task.consul(),
                    task.vault(),
                    CsiPlugin.of(task));
        }
    }
}
