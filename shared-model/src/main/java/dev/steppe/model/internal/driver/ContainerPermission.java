package dev.steppe.model.internal.driver;

import dev.steppe.model.Problems;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Something in a container's config that gives it power over its node, and so needs a setting of the agent.
 *
 * @param key the key of the config that asks for it
 * @param value what the setting must list, or empty for a switch
 */
public record ContainerPermission(String key, String what, Setting setting, String value) {
    /** Docker's default set without NET_RAW, with which a container could forge its neighbours' packets. */
    private static final Set<String> DEFAULT_CAPABILITIES = Set.of(
            "AUDIT_WRITE",
            "CHOWN",
            "DAC_OVERRIDE",
            "FOWNER",
            "FSETID",
            "KILL",
            "MKNOD",
            "NET_BIND_SERVICE",
            "SETFCAP",
            "SETGID",
            "SETPCAP",
            "SETUID",
            "SYS_CHROOT");

    public enum Setting {
        PRIVILEGED,
        VOLUMES,
        CAPABILITIES,
        RUNTIMES
    }

    public String flag(String driver) {
        return "--" + driver + "-" + setting.name().toLowerCase(Locale.ROOT);
    }

    /** All but mounts, which an agent judges by where their paths really lead. */
    public static List<ContainerPermission> neededBy(DockerTaskConfig config) {
        List<ContainerPermission> needed = new ArrayList<>();
        privilegedIf(config.flag("privileged"), "privileged", "privileged mode", needed);
        privilegedIf(!config.blocks("devices").isEmpty(), "devices", "devices", needed);
        String network = config.text("network_mode");
        privilegedIf(network.matches("(?s)(container|ns):.*"), "network_mode", "another container's network", needed);
        // Podman hands these to a program on the host, and some name a file for it to write.
        privilegedIf(network.startsWith("pasta:"), "network_mode", "options for pasta", needed);
        privilegedIf(
                !config.texts("security_opt").stream().allMatch(it -> it.matches("no-new-privileges([:=]true)?")),
                "security_opt",
                "security_opt",
                needed);
        for (String key : List.of("pid_mode", "ipc_mode", "uts_mode", "userns_mode")) {
            privilegedIf(
                    !Set.of("", "private", "none", "shareable").contains(config.text(key))
                            && !(key.equals("userns_mode") && config.text(key).matches("(keep-id|auto|nomap)(:.*)?")),
                    key,
                    key + " " + Problems.quote(config.text(key)),
                    needed);
        }
        capabilityNames(config.texts("cap_add")).stream()
                .filter(name -> !DEFAULT_CAPABILITIES.contains(name))
                .forEach(name -> needed.add(new ContainerPermission(
                        "cap_add",
                        "the capability " + Problems.quote(name),
                        Setting.CAPABILITIES,
                        name.toLowerCase(Locale.ROOT))));
        String runtime = config.text("runtime");
        if (!runtime.isEmpty()) {
            needed.add(new ContainerPermission(
                    "runtime", "the runtime " + Problems.quote(runtime), Setting.RUNTIMES, runtime));
        }
        return needed;
    }

    /** Podman writes the log where {@code path} says. To Docker it is an option of some logging plug-in. */
    public static List<ContainerPermission> neededOnPodman(DockerTaskConfig config) {
        List<ContainerPermission> needed = new ArrayList<>();
        privilegedIf(
                config.block("logging").pairs("config").keySet().stream().anyMatch(it -> it.matches("(?is)path(=.*)?")),
                "logging",
                "a log file on the host",
                needed);
        return needed;
    }

    /** The mounts that an agent will take for the host's, as far as their text tells. A variable may stand for any path. */
    public static List<ContainerPermission> neededByMounts(DockerTaskConfig config) {
        List<ContainerPermission> needed = new ArrayList<>();
        Stream.concat(config.texts("volumes").stream(), config.texts("binds").stream())
                .forEach(volume -> {
                    String[] parts = volume.split(":", 3);
                    boolean oddOptions = !config.texts("binds").isEmpty()
                            && parts.length > 2
                            && !Stream.of(parts[2].split("[:,] ?"))
                                    .allMatch(ContainerPermission::isHarmlessVolumeOption);
                    if (oddOptions || config.find("volume_driver") != null || leavesTask(parts[0])) {
                        needed.add(toMount("volumes", "the volume " + Problems.quote(parts[0])));
                    }
                });
        for (String key : List.of("mount", "mounts")) {
            config.blocks(key).stream()
                    .filter(it -> it.text("type").equals("bind")
                            ? leavesTask(it.text("source"))
                            : !it.text("type").equals("tmpfs"))
                    .forEach(it -> needed.add(toMount(key, "the volume " + Problems.quote(it.text("source")))));
        }
        if (config.flag("init") && config.find("init_path") != null && leavesTask(config.text("init_path"))) {
            needed.add(toMount("init_path", "the init " + Problems.quote(config.text("init_path"))));
        }
        String[] archive = config.text("image").split("^(oci|docker)-archive:(/(local|secrets|alloc)/)?", 2);
        if (archive.length == 2 && leavesTask(archive[1])) {
            needed.add(toMount("image", "the archive " + Problems.quote(archive[1])));
        }
        return needed;
    }

    public static ContainerPermission toMount(String key, String what) {
        return new ContainerPermission(key, what + ", which is outside the task's directory", Setting.VOLUMES, "");
    }

    public static boolean isHarmlessVolumeOption(String option) {
        return option.matches("r[ow]|[zZUO]|(no)?exec|no(suid|dev)|r?(bind|private|slave|shared)");
    }

    public static List<String> capabilityNames(List<String> capabilities) {
        return capabilities.stream()
                .map(name -> name.strip().toUpperCase(Locale.ROOT).replaceFirst("^CAP_", ""))
                .toList();
    }

    private static boolean leavesTask(String path) {
        return path.startsWith("/")
                || path.startsWith("${")
                || List.of(path.replaceFirst("^(\\./)?\\.\\./alloc(/|$)", "").split("/", -1))
                        .contains("..");
    }

    private static void privilegedIf(boolean asked, String key, String what, List<ContainerPermission> needed) {
        if (asked) {
            needed.add(new ContainerPermission(key, what, Setting.PRIVILEGED, ""));
        }
    }
}
