package dev.steppe.model.job;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Says who makes a group's network namespace, and which tasks are in it. Schedulers and agents must agree on both. */
public final class GroupNetworkRules {
    public static final String HOST = "host";
    public static final String BRIDGE = "bridge";
    public static final String NONE = "none";
    public static final String CNI_PREFIX = "cni/";

    /** The names that the CNI specification allows. */
    public static final Pattern CNI_NAME = Pattern.compile("[a-zA-Z0-9][\\w.-]{0,127}");

    private static final Set<String> ENGINES = Set.of("docker", "podman");

    private GroupNetworkRules() {}

    public static String modeOf(TaskGroup group) {
        String mode =
                group.networks().isEmpty() ? "" : group.networks().getFirst().mode();
        return mode.isEmpty() ? HOST : mode;
    }

    /** The task whose network this one is in: itself, unless it has Podman's {@code network_mode = "task:NAME"}. */
    public static Task ownerOf(TaskGroup group, Task task) {
        String mode = task.driver().equals("podman") ? ownModeOf(task) : "";
        return group.tasks().stream()
                .filter(other -> !mode.isEmpty() && mode.equals("task:" + other.name()))
                .findFirst()
                .orElse(task);
    }

    /** A container with a {@code network_mode} of its own stays outside, unless that names a task which is inside. */
    public static boolean isJoinedBy(TaskGroup group, Task task) {
        return ownModeOf(ownerOf(group, task)).isEmpty();
    }

    private static String ownModeOf(Task task) {
        return String.valueOf(task.config().getOrDefault("network_mode", ""));
    }

    /** False on the host's network, and where one container engine runs every task and so can connect them itself. */
    public static boolean needsCni(TaskGroup group) {
        String mode = modeOf(group);
        if (mode.equals(HOST)) {
            return false;
        }
        List<String> drivers = group.tasks().stream()
                .filter(task -> isJoinedBy(group, task))
                .map(Task::driver)
                .distinct()
                .toList();
        long sockets = group.tasks().stream()
                .filter(task -> isJoinedBy(group, task))
                .map(task ->
                        String.valueOf(task.config().getOrDefault("socket", "")).replaceFirst("^default$", ""))
                .distinct()
                .count();
        return mode.startsWith(CNI_PREFIX)
                || sockets > 1
                || group.networks().getFirst().cni() != null
                || drivers.size() > 1
                || !ENGINES.containsAll(drivers);
    }
}
