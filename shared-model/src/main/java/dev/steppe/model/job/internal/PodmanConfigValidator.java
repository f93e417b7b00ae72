package dev.steppe.model.job.internal;

import static dev.steppe.model.job.internal.DriverConfigSchema.DURATION;
import static dev.steppe.model.job.internal.DriverConfigSchema.FLAG;
import static dev.steppe.model.job.internal.DriverConfigSchema.NUMBER;
import static dev.steppe.model.job.internal.DriverConfigSchema.PAIRS;
import static dev.steppe.model.job.internal.DriverConfigSchema.TEXT;
import static dev.steppe.model.job.internal.DriverConfigSchema.TEXTS;
import static dev.steppe.model.job.internal.DriverConfigSchema.blocks;
import static dev.steppe.model.job.internal.DriverConfigSchema.matching;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** The keys of the podman driver. What a node allows is decided on the node. */
final class PodmanConfigValidator {
    private static final String TASK = "task:";
    private static final String ARCHIVE = "(oci|docker)-archive:.+";
    private static final String BYTES = "\\d{1,12}(\\.\\d{1,6})? ?(?i:[kmgt]i?)?[bB]?";
    private static final List<String> OF_THE_NAMESPACE = List.of(
            "extra_hosts",
            "ipv4_address",
            "ipv6_address",
            "network_aliases",
            "mac_address",
            "dns_servers",
            "dns_search_domains",
            "dns_options");

    private static final DriverConfigSchema.Type IMAGE = (value, here) -> {
        if (value instanceof String name && name.matches("(dir|oci|docker-daemon|containers-storage):.*/.*")) {
            here.error("has a transport that is not supported; use docker://, oci-archive: or docker-archive:");
        } else if (value instanceof String name && !name.matches(ARCHIVE)) {
            DockerConfigValidator.IMAGE.check(name.replaceFirst("^docker://", ""), here);
        } else {
            TEXT.check(value, here);
        }
    };

    /** The agent reads it for a whole group, before any task has its variables. */
    private static final DriverConfigSchema.Type SOCKET = (value, here) -> {
        if (!value.toString().matches("[\\w-]{1,64}")) {
            here.error("must be the name of one of the agent's --podman-socket, with no variable, but is "
                    + Problems.quote(value));
        }
    };

    static final DriverConfigSchema SCHEMA = new DriverConfigSchema("podman")
            .with(IMAGE, "image")
            .with(SOCKET, "socket")
            .with(TEXT, "command", "working_dir", "hostname", "init_path", "userns", "apparmor_profile")
            .with(TEXT, "network_mode", "ipv4_address", "ipv6_address", "mac_address", "pid_mode", "ipc_mode")
            .with((value, here) -> (value instanceof List ? TEXTS : TEXT).check(value, here), "entrypoint")
            .with(TEXTS, "args", "ports", "volumes", "tmpfs", "devices", "extra_hosts", "network_aliases")
            .with(TEXTS, "dns_servers", "dns_search_domains", "dns_options")
            .with(TEXTS, "cap_add", "cap_drop", "group_add", "security_opt", "selinux_opts")
            .with(FLAG, "force_pull", "auth_soft_fail", "privileged", "init", "tty", "readonly_rootfs")
            .with(FLAG, "cpu_hard_limit")
            .with(NUMBER, "pids_limit", "cpu_cfs_period")
            .with(matching("(100|\\d{1,2})(\\.0)?", "a number from 0 to 100"), "memory_swappiness")
            .with(matching(BYTES, "a size such as \"512m\""), "memory_reservation", "shm_size")
            .with(matching("-1|" + BYTES, "a size such as \"512m\", or -1"), "memory_swap")
            .with(PAIRS, "labels", "sysctl", "ulimit", "port_map")
            .with(DURATION, "image_pull_timeout")
            .with(
                    blocks(new DriverConfigSchema("auth")
                            .with(TEXT, "username", "password")
                            .with(FLAG, "tls_verify")),
                    "auth")
            .with(blocks(new DriverConfigSchema("logging").with(TEXT, "driver").with(PAIRS, "options")), "logging")
            .requiring("image");

    private PodmanConfigValidator() {}

    static void check(TaskGroup group, Task task, Problems here) {
        Predicate<String> has = key -> DriverValidator.isSet(task.config(), key);
        here.ignoredIf(has.test("init_path") && !has.test("init"), "init_path", "it needs init = true");
        here.ignoredIf(
                has.test("force_pull")
                        && String.valueOf(task.config().get("image")).matches(ARCHIVE),
                "force_pull",
                "the image is loaded from a file");
        here.ignoredIf(
                has.test("ports") && modeOf(task).matches("(container|ns):.*"),
                "ports",
                "the network that the task joins publishes its own");
        if (modeOf(task).startsWith(TASK)) {
            checkJoinedTask(group, task, here.at("network_mode"));
            OF_THE_NAMESPACE.forEach(key -> here.ignoredIf(has.test(key), key, "set it on the task that is joined"));
        }
    }

    private static void checkJoinedTask(TaskGroup group, Task task, Problems here) {
        String name = modeOf(task).substring(TASK.length());
        List<String> others = group.tasks().stream()
                .map(Task::name)
                .filter(it -> !it.equals(task.name()))
                .toList();
        Task joined = group.tasks().stream()
                .filter(it -> it.name().equals(name))
                .findFirst()
                .orElse(task);
        if (!others.contains(name)) {
            here.error("the group has no other task " + Problems.quote(name) + Spelling.didYouMean(name, others));
        } else if (!joined.driver().equals(task.driver()) || !socketOf(joined).equals(socketOf(task))) {
            here.error("task " + Problems.quote(name) + " must use podman too, with the same socket");
        } else if (modeOf(joined).startsWith(TASK)) {
            here.error("task " + Problems.quote(name) + " joins another itself; name the task that has the network");
        }
    }

    private static String modeOf(Task task) {
        return Objects.toString(task.config().get("network_mode"), "");
    }

    private static String socketOf(Task task) {
        return DriverValidator.isSet(task.config(), "socket")
                ? String.valueOf(task.config().get("socket"))
                : "default";
    }
}
