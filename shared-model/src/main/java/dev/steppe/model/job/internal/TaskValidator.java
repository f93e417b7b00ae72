package dev.steppe.model.job.internal;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.EphemeralDisk;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.LogConfig;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.Signals;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.VariableReferences;
import dev.steppe.model.job.VolumeMount;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rules for a task. */
final class TaskValidator {
    private static final int MAX_ACTIONS = 256;
    private static final String NOT_IN_NAMES = "/\\";

    private TaskValidator() {}

    static void check(Job job, TaskGroup group, Task task, Problems here) {
        checkDirectoryName(task.name(), here.at("Name"));
        DriverValidator.check(group, task, here);
        checkResources(task.resources(), here.at("Resources"));
        here.at("Resources")
                .require(
                        task.resources().devices().isEmpty()
                                || group.tasks().stream()
                                                .mapToInt(it ->
                                                        it.resources().devices().size())
                                                .sum()
                                        <= Limits.DEVICE_BLOCKS_PER_GROUP,
                        "Devices",
                        "a group's tasks can have at most " + Limits.DEVICE_BLOCKS_PER_GROUP
                                + " device blocks; use count");
        checkLogs(task.logConfig(), group.ephemeralDisk(), here.at("LogConfig"));
        if (!task.restartPolicy().equals(group.restartPolicy())) {
            // Nomad does not check a task's own block, and an agent can follow any such policy.
            TaskGroupValidator.checkRestart(task.restartPolicy(), here.at("RestartPolicy"), Problems::warn);
        }
        here.requireNotNegative("KillTimeout", task.killTimeout());
        here.requireNotNegative("ShutdownDelay", task.shutdownDelay());
        if (!task.killSignal().isEmpty()) {
            Signals.check(task.killSignal(), here.at("KillSignal"));
        }
        task.env()
                .forEach((name, value) -> here.at("Env")
                        .require(
                                !name.isEmpty() && name.indexOf('=') < 0 && (name + value).indexOf('\0') < 0,
                                name,
                                "an environment variable needs a name without \"=\", and cannot hold a NUL character"));
        ConstraintAffinitySpreadValidator.checkTask(job.type(), task, here);
        here.each("VolumeMounts", task.volumeMounts(), (mount, at) -> checkMount(group, mount, at));
        VolumeValidator.checkPlugin(task, here.at("CSIPluginConfig"));
        ServiceValidator.check(job, group, task, task.services(), here);
        TemplateArtifactPayloadValidator.check(task, here);
        checkPayload(task.dispatchPayload(), here.at("DispatchPayload"));
        checkReferences(task.meta(), task.env(), here.at(task.env().isEmpty() ? "Meta" : "Env"));
        checkActions(task, here);
        checkScaling(task, here);
        SecretsValidator.check(task, here);
        if (task.dispatchPayload() != null && job.parameterizedJob() == null && job.payload() == null) {
            here.at("DispatchPayload").warn("has no effect: the job is not parameterized");
        }
        checkUnsupported(task, here);
    }

    /** Checks one block's values among themselves. Only a warning, since a shell may be meant to expand the rest. */
    static void checkReferences(Map<String, String> meta, Map<String, String> env, Problems here) {
        Map<String, String> definitions = VariableReferences.ofMeta(meta);
        definitions.putAll(env);
        VariableReferences.resolve(definitions, _ -> Optional.empty(), here::warn);
    }

    private static void checkActions(Task task, Problems here) {
        here.require(task.actions().size() <= MAX_ACTIONS, "Actions", "a task can have at most " + MAX_ACTIONS);
        Set<String> names = new HashSet<>();
        here.each("Actions", task.actions(), (action, at) -> {
            JobValidator.checkUniqueName(action.name(), "action", names, at.at("Name"));
            at.require(!action.command().isEmpty(), "Command", "is missing; an action needs a command");
        });
    }

    private static void checkScaling(Task task, Problems here) {
        Set<String> types = new HashSet<>();
        here.each("ScalingPolicies", task.scalingPolicies(), (policy, at) -> {
            boolean cpu = policy.type().equals(ScalingPolicy.VERTICAL_CPU);
            at.require(
                    cpu || policy.type().equals(ScalingPolicy.VERTICAL_MEMORY),
                    "Type",
                    "a task's policy must be vertical_cpu or vertical_mem");
            at.require(
                    types.add(policy.type()), "Type", "a task can have one scaling block for CPU, and one for memory");
            at.requireRange("Min", policy.min(), 0, Integer.MAX_VALUE);
            Long max = policy.max();
            if (max != null) {
                at.requireRange("Max", max, Math.max(policy.min(), cpu ? 1 : 10), Integer.MAX_VALUE);
            }
            at.ignoredIf(cpu && task.resources().cores() > 0, "Type", "the task reserves whole cores");
        });
    }

    private static void checkPayload(Task.@Nullable DispatchPayload payload, Problems here) {
        here.require(
                payload == null || !List.of(payload.file().split("/", -1)).contains(".."),
                "File",
                "escapes the task's local/ directory; name a path without \"..\"");
    }

    /** A task's name becomes a directory beside {@code alloc}, and part of its log files' names. */
    private static void checkDirectoryName(String name, Problems here) {
        if (name.chars().anyMatch(it -> NOT_IN_NAMES.indexOf(it) >= 0)) {
            here.error("cannot contain slashes");
        } else if (Set.of(".", "..", "alloc").contains(name)) {
            here.error(Problems.quote(name) + " is reserved; choose another name");
        } else if (name.length() <= Limits.NAME_LENGTH && name.getBytes(StandardCharsets.UTF_8).length > 200) {
            here.error("is longer than 200 bytes");
        }
    }

    private static void checkResources(Resources resources, Problems here) {
        here.requireRange("Cores", resources.cores(), 0, 4096);
        if (resources.cores() > 0) {
            here.require(resources.cpu() == 0, "CPU", "cannot be set together with cores");
        } else {
            here.requireRange("CPU", resources.cpu(), 1, Integer.MAX_VALUE);
        }
        here.require(
                resources.memoryMb() >= 10,
                "MemoryMB",
                "a task needs at least 10 MB of memory, but has " + resources.memoryMb());
        here.require(
                resources.memoryMaxMb() == 0 || resources.memoryMaxMb() >= resources.memoryMb(),
                "MemoryMaxMB",
                "cannot be less than MemoryMB");
        if (resources.diskMb() != 0) {
            here.at("DiskMB").warn("has no effect; set the group's ephemeral_disk size");
        }
        here.each("Devices", resources.deviceRequests(), TaskValidator::checkDevice);
        if (resources.iops() != 0) {
            here.at("IOPS").warn("has no effect");
        }
    }

    private static void checkDevice(DeviceRequest device, Problems here) {
        here.require(
                device.name().length() <= Limits.NAME_LENGTH && device.name().matches("[^/\\s]+(/[^/\\s]+(/.+)?)?"),
                "Name",
                "must be TYPE, VENDOR/TYPE or VENDOR/TYPE/MODEL, such as \"nvidia/gpu\"");
        here.requireRange("Count", device.count(), 1, Limits.DEVICES_PER_NODE);
        ConstraintAffinitySpreadValidator.checkDevice(device, here);
    }

    private static void checkLogs(LogConfig logs, EphemeralDisk disk, Problems here) {
        here.requireRange("MaxFiles", logs.maxFiles(), 1, 10_000);
        here.requireRange("MaxFileSizeMB", logs.maxFileSizeMb(), 1, 1_000_000);
        long kept = (long) logs.maxFiles() * logs.maxFileSizeMb();
        if (!logs.disabled() && disk.sizeMb() >= 10 && kept >= disk.sizeMb()) {
            here.error("log storage (%d MB) must be less than the group's ephemeral disk (%d MB)"
                    .formatted(kept, disk.sizeMb()));
        }
    }

    private static void checkMount(TaskGroup group, VolumeMount mount, Problems here) {
        if (!group.volumes().containsKey(mount.volume())) {
            here.at("Volume")
                    .error("the group defines no volume " + Problems.quote(mount.volume())
                            + Spelling.didYouMean(
                                    mount.volume(), group.volumes().keySet()));
        }
        here.require(!mount.destination().isEmpty(), "Destination", "is missing");
        if (!Set.of("private", "host-to-task", "bidirectional").contains(mount.propagationMode())) {
            here.at("PropagationMode")
                    .warn("is unknown, so private is used; the others are host-to-task and bidirectional");
        }
        here.require(
                Set.of("", "z", "Z").contains(mount.selinuxLabel()),
                "SELinuxLabel",
                "must be \"z\", for a volume that tasks share, or \"Z\", for one task's own");
    }

    private static void checkUnsupported(Task task, Problems here) {

        here.require(
                task.kind().isEmpty() || Sidecar.isRunBy(task),
                "Kind",
                "gateways and Connect-native tasks are not supported; give a group's service a sidecar_service");
    }
}
