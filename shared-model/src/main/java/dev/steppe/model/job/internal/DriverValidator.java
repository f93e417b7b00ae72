package dev.steppe.model.job.internal;

import static dev.steppe.model.job.internal.DriverConfigSchema.TEXT;
import static dev.steppe.model.job.internal.DriverConfigSchema.TEXTS;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Checks that a task's driver is supported, and that its config and mounts suit that driver. */
final class DriverValidator {
    static final Map<String, DriverConfigSchema> SCHEMAS = Map.of(
            "docker",
            DockerConfigValidator.SCHEMA,
            "raw_exec",
            command(new DriverConfigSchema("raw_exec")),
            "exec",
            command(sandboxed("exec")),
            "java",
            sandboxed("java")
                    .with(TEXT, "class", "class_path", "jar_path", "work_dir")
                    .with(TEXTS, "args", "jvm_options")
                    .requiring("jar_path", "class"));

    private static final Set<String> PROCESS_DRIVERS = Set.of("raw_exec", "exec", "java");

    private static final Map<String, String> INSTEAD = Map.of(
            "podman", "use docker",
            "containerd-driver", "use docker",
            "rkt", "use docker",
            "lxc", "use docker or exec",
            "qemu", "start qemu-system with raw_exec",
            "firecracker-task-driver", "start firecracker with raw_exec");

    private DriverValidator() {}

    static void check(TaskGroup group, Task task, Problems here) {
        DriverConfigSchema schema = SCHEMAS.get(task.driver());
        if (schema == null) {
            here.at("Driver").error(task.driver().isEmpty() ? "the task names no driver" : unsupported(task.driver()));
            return;
        }
        schema.check(task.config(), here.at("Config"));
        if (task.driver().equals("docker")) {
            DockerConfigValidator.checkPorts(group, task, here.at("Config"));
            DockerConfigValidator.warnOfUnusedKeys(group, task, here.at("Config"));
        }
        if (task.driver().equals("raw_exec") && !task.volumeMounts().isEmpty()) {
            here.at("VolumeMounts").error("raw_exec cannot mount volumes; use exec or docker, or the host's own path");
        }
        if (PROCESS_DRIVERS.contains(task.driver())) {
            group.networks().forEach(network -> warnOfHostSettings(task, network, here.at("Driver")));
            here.each("VolumeMounts", task.volumeMounts(), (mount, at) -> {
                at.ignoredIf(
                        !mount.selinuxLabel().isEmpty(), "SELinuxLabel", "only containers have a label of their own");
                at.ignoredIf(
                        mount.propagationMode().equals("bidirectional"),
                        "PropagationMode",
                        "a sandbox's mounts never reach the host");
            });
        }
        here.at("Config")
                .ignoredIf(
                        task.driver().equals("java")
                                && isSet(task.config(), "jar_path")
                                && isSet(task.config(), "class_path"),
                        "class_path",
                        "a jar brings its own class path");
    }

    static boolean isSet(Map<?, ?> config, String key) {
        Object value = config.get(key);
        return value != null && !List.of("", false, List.of()).contains(value);
    }

    private static void warnOfHostSettings(Task task, Network network, Problems here) {
        if (!network.hostname().isEmpty()) {
            here.warn(task.driver() + " tasks have the host's name, not the group's hostname");
        }
        if (network.dns() != null && task.driver().equals("raw_exec")) {
            here.warn(task.driver() + " tasks use the host's DNS settings, not the group's dns block");
        }
    }

    private static String unsupported(String driver) {
        String meant = Spelling.didYouMean(driver, SCHEMAS.keySet());
        String known = "use one of " + String.join(", ", new TreeSet<>(SCHEMAS.keySet()));
        return "driver " + Problems.quote(driver) + " is not supported"
                + (meant.isEmpty() ? "; " + INSTEAD.getOrDefault(driver, known) : meant);
    }

    private static DriverConfigSchema command(DriverConfigSchema schema) {
        return schema.with(TEXT, "command", "work_dir").with(TEXTS, "args").requiring("command");
    }

    private static DriverConfigSchema sandboxed(String driver) {
        return new DriverConfigSchema(driver)
                .with(DriverConfigSchema.oneOf("private", "host"), "pid_mode", "ipc_mode")
                .with(TEXTS, "cap_add", "cap_drop");
    }
}
