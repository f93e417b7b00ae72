package dev.steppe.agent.driver.docker;

import dev.steppe.agent.driver.docker.engine.DockerSettings;
import dev.steppe.agent.driver.docker.engine.DockerTaskConfig;
import dev.steppe.model.Problems;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Refuses what would give a container power over the node, unless the node's settings allow it. */
public record DockerPrivilegePolicy(String driver, DockerSettings settings) {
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

    public void check(DockerTaskConfig config) {
        requirePrivileges(config.flag("privileged"), "privileged mode");
        requirePrivileges(!config.blocks("devices").isEmpty(), "devices");
        requirePrivileges(config.text("network_mode").matches("(?s)(container|ns):.*"), "another container's network");
        // Podman hands these to a program on the host, and some name a file for it to write.
        requirePrivileges(config.text("network_mode").startsWith("pasta:"), "options for pasta");
        requirePrivileges(
                !config.texts("security_opt").stream()
                        .allMatch(option -> option.matches("no-new-privileges([:=]true)?")),
                "security_opt");
        for (String key : List.of("pid_mode", "ipc_mode", "uts_mode", "userns_mode")) {
            requirePrivileges(
                    !Set.of("", "private", "none", "shareable").contains(config.text(key))
                            && !(key.equals("userns_mode") && config.text(key).matches("(keep-id|auto|nomap)(:.*)?")),
                    key + " " + Problems.quote(config.text(key)));
        }
        List<String> allowed = names(settings.capabilities());
        for (String capability : names(config.texts("cap_add"))) {
            boolean granted = DEFAULT_CAPABILITIES.contains(capability)
                    || allowed.contains(capability)
                    || allowed.contains("ALL");
            require(
                    granted,
                    "the capability " + Problems.quote(capability),
                    "capabilities " + capability.toLowerCase(Locale.ROOT));
        }
        String runtime = config.text("runtime");
        require(
                runtime.isEmpty() || settings.runtimes().contains(runtime),
                "the runtime " + Problems.quote(runtime),
                "runtimes");
    }

    /** Podman writes the log where {@code path} says. To Docker it is an option of some logging plug-in. */
    void checkOnPodman(DockerTaskConfig config) {
        requirePrivileges(
                config.block("logging").pairs("config").keySet().stream()
                        .anyMatch(key -> key.matches("(?is)path(=.*)?")),
                "a log file on the host");
    }

    public void requireVolumes(String what) {
        require(settings.volumes(), what + ", which is outside the task's directory", "volumes");
    }

    static List<String> addedCapabilities(DockerTaskConfig config) {
        return names(config.texts("cap_add"));
    }

    static List<String> droppedCapabilities(DockerTaskConfig config) {
        Set<String> dropped = new LinkedHashSet<>(names(config.texts("cap_drop")));
        if (Collections.disjoint(addedCapabilities(config), Set.of("NET_RAW", "ALL"))) {
            dropped.add("NET_RAW");
        }
        return List.copyOf(dropped);
    }

    private static List<String> names(List<String> capabilities) {
        return capabilities.stream()
                .map(name -> name.strip().toUpperCase(Locale.ROOT).replaceFirst("^CAP_", ""))
                .toList();
    }

    private void requirePrivileges(boolean asked, String what) {
        require(!asked || settings.privileged(), what, "privileged");
    }

    private void require(boolean allowed, String what, String flag) {
        if (!allowed) {
            throw new DockerTaskConfig.InvalidConfigException(
                    "this node does not allow " + what + "; its agent needs --" + driver + "-" + flag);
        }
    }
}
