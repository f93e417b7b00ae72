package dev.steppe.model.job.internal;

import static dev.steppe.model.job.internal.DriverConfigSchema.TEXT;
import static dev.steppe.model.job.internal.DriverConfigSchema.TEXTS;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Checks that a task's config and mounts suit its driver, if that is built in. */
final class DriverValidator {
    static final Map<String, DriverConfigSchema> SCHEMAS = Map.of(
            "docker",
            DockerConfigValidator.SCHEMA,
            "podman",
            PodmanConfigValidator.SCHEMA,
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

    private DriverValidator() {}

    static void check(TaskGroup group, Task task, Problems here) {
        DriverConfigSchema schema = SCHEMAS.get(task.driver());
        if (schema == null) {
            here.require(!task.driver().isEmpty(), "Driver", "the task names no driver");
            return;
        }
        schema.check(task.config(), here.at("Config"));
        if (task.driver().equals("podman")) {
            PodmanConfigValidator.check(group, task, here.at("Config"));
        }
        if (runsImages(task)) {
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

    static boolean runsImages(Task task) {
        return task.driver().equals("docker") || task.driver().equals("podman");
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

    private static DriverConfigSchema command(DriverConfigSchema schema) {
        return schema.with(TEXT, "command", "work_dir").with(TEXTS, "args").requiring("command");
    }

    private static DriverConfigSchema sandboxed(String driver) {
        return new DriverConfigSchema(driver)
                .with(DriverConfigSchema.oneOf("private", "host"), "pid_mode", "ipc_mode")
                .with(TEXTS, "cap_add", "cap_drop");
    }
}
