package dev.steppe.model.job.internal;

import static dev.steppe.model.job.internal.DriverConfigSchema.DURATION;
import static dev.steppe.model.job.internal.DriverConfigSchema.FLAG;
import static dev.steppe.model.job.internal.DriverConfigSchema.NUMBER;
import static dev.steppe.model.job.internal.DriverConfigSchema.PAIRS;
import static dev.steppe.model.job.internal.DriverConfigSchema.TEXT;
import static dev.steppe.model.job.internal.DriverConfigSchema.TEXTS;
import static dev.steppe.model.job.internal.DriverConfigSchema.blocks;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.ImageReference;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The keys of the docker driver. What a node allows, such as host paths, is decided on the node. */
final class DockerConfigValidator {
    /** Only a warning, so that a job that is already stored with such a name can still be changed. */
    static final DriverConfigSchema.Type IMAGE = (value, here) -> {
        TEXT.check(value, here);
        if (value instanceof String name
                && !name.contains("${")
                && ImageReference.parse(name).isEmpty()) {
            here.warn(Problems.quote(name) + " is not the name of an image, so the task will fail; "
                    + ImageReference.FORM);
        }
    };

    private static final DriverConfigSchema.Type MOUNT = blocks(
            new DriverConfigSchema("a mount")
                    .with(DriverConfigSchema.oneOf("volume", "bind", "tmpfs"), "type")
                    .with(TEXT, "source", "target")
                    .with(FLAG, "readonly")
                    .with(blocks(new DriverConfigSchema("bind_options").with(TEXT, "propagation")), "bind_options")
                    .with(blocks(new DriverConfigSchema("tmpfs_options").with(NUMBER, "size", "mode")), "tmpfs_options")
                    .with(volumeOptions(), "volume_options")
                    .requiring("target"),
            DockerConfigValidator::warnOfOtherTypesOptions);

    private static final DriverConfigSchema.Type DEVICE = blocks(new DriverConfigSchema("a device")
            .with(TEXT, "host_path", "container_path", "cgroup_permissions")
            .requiring("host_path"));

    private static final DriverConfigSchema.Type AUTH =
            blocks(new DriverConfigSchema("auth").with(TEXT, "username", "password", "email", "server_address"));

    static final DriverConfigSchema SCHEMA = new DriverConfigSchema("docker")
            .with(IMAGE, "image")
            .with(TEXT, "load", "command", "work_dir", "hostname", "runtime", "volume_driver", "cpuset_cpus")
            .with(TEXT, "network_mode", "mac_address", "ipv4_address", "ipv6_address")
            .with(TEXT, "pid_mode", "ipc_mode", "uts_mode", "userns_mode")
            .with(TEXTS, "args", "entrypoint", "ports", "volumes", "cap_add", "cap_drop", "group_add", "security_opt")
            .with(TEXTS, "dns_servers", "dns_search_domains", "dns_options", "extra_hosts", "network_aliases")
            .with(FLAG, "force_pull", "auth_soft_fail", "privileged", "init", "interactive", "tty")
            .with(FLAG, "cpu_hard_limit", "readonly_rootfs")
            .with(NUMBER, "shm_size", "memory_hard_limit", "cpu_cfs_period", "pids_limit")
            .with(PAIRS, "port_map", "labels", "sysctl", "ulimit", "storage_opt")
            .with(DURATION, "image_pull_timeout")
            .with(MOUNT, "mount", "mounts")
            .with(DEVICE, "devices")
            .with(AUTH, "auth")
            .with(
                    blocks(new DriverConfigSchema("logging")
                            .with(TEXT, "type", "driver")
                            .with(PAIRS, "config")),
                    "logging")
            .with(blocks(new DriverConfigSchema("healthchecks").with(FLAG, "disable")), "healthchecks")
            .with(DriverConfigSchema.refused("set the service's address_mode to \"driver\""), "advertise_ipv6_address")
            .with(DriverConfigSchema.refused("it is for Windows containers"), "isolation")
            .requiring("image");

    private DockerConfigValidator() {}

    static void checkPorts(TaskGroup group, Task task, Problems here) {
        List<String> labels = Stream.concat(group.networks().stream(), task.resources().networks().stream())
                .flatMap(network -> network.allPorts().stream())
                .map(Network.Port::label)
                .toList();
        // A group's own network publishes all of its ports, so there a label that is left over does no harm.
        boolean publishedByGroup = !GroupNetworkRules.modeOf(group).equals(GroupNetworkRules.HOST)
                && GroupNetworkRules.isJoinedBy(group, task);
        if (task.config().get("ports") instanceof List<?> ports) {
            ports.stream()
                    .map(String::valueOf)
                    .filter(port -> !port.contains("${") && !labels.contains(port))
                    .map(port -> "port label " + Problems.quote(port) + " does not exist in the network block"
                            + Spelling.didYouMean(port, labels))
                    .forEach(publishedByGroup ? here.at("ports")::warn : here.at("ports")::error);
        }
    }

    /** Some keys work only beside another. */
    static void warnOfUnusedKeys(TaskGroup group, Task task, Problems here) {
        Predicate<String> has = key -> DriverValidator.isSet(task.config(), key);
        for (String key : List.of("ipv4_address", "ipv6_address", "network_aliases")) {
            here.ignoredIf(
                    has.test(key) && !has.test("network_mode"), key, "it needs a network_mode that names a network");
        }
        here.ignoredIf(
                has.test("cpu_cfs_period") && !has.test("cpu_hard_limit"), "cpu_cfs_period", "it needs cpu_hard_limit");
        here.ignoredIf(
                has.test("cpuset_cpus") && task.resources().cores() > 0,
                "cpuset_cpus",
                "the task runs on its reserved cores");
        here.ignoredIf(has.test("force_pull") && has.test("load"), "force_pull", "the image is loaded from a file");
        here.ignoredIf(
                has.test("port_map")
                        && !has.test("network_mode")
                        && group.networks().stream()
                                .anyMatch(it -> it.mode().equals("bridge")
                                        || it.mode().startsWith(GroupNetworkRules.CNI_PREFIX)),
                "port_map",
                "in a bridge network, give the port a \"to\"");
        here.ignoredIf(
                has.test("mac_address") && !has.test("network_mode") && GroupNetworkRules.needsCni(group),
                "mac_address",
                "CNI plug-ins connect this group; give the network a cni block with the argument MAC");
    }

    private static void warnOfOtherTypesOptions(Map<?, ?> mount, Problems here) {
        String type = DriverValidator.isSet(mount, "type") ? String.valueOf(mount.get("type")) : "volume";
        for (String other : List.of("volume", "bind", "tmpfs")) {
            here.ignoredIf(
                    !type.equals(other) && !type.contains("${") && mount.get(other + "_options") != null,
                    other + "_options",
                    "the mount's type is " + Problems.quote(type));
        }
    }

    private static DriverConfigSchema.Type volumeOptions() {
        DriverConfigSchema.Type driver = blocks(
                new DriverConfigSchema("driver_config").with(TEXT, "name").with(PAIRS, "options"));
        return blocks(new DriverConfigSchema("volume_options")
                .with(FLAG, "no_copy")
                .with(PAIRS, "labels")
                .with(driver, "driver_config"));
    }
}
