package dev.steppe.agent.driver.docker;

import static dev.steppe.model.internal.driver.ContainerPermission.capabilityNames;

import dev.steppe.agent.driver.docker.engine.DockerSettings;
import dev.steppe.model.internal.driver.ContainerPermission;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Refuses what would give a container power over the node, unless the node's settings allow it. */
public record DockerPrivilegePolicy(String driver, DockerSettings settings) {
    public void check(DockerTaskConfig config) {
        ContainerPermission.neededBy(config).forEach(this::require);
    }

    void checkOnPodman(DockerTaskConfig config) {
        ContainerPermission.neededOnPodman(config).forEach(this::require);
    }

    public void requireVolumes(String what) {
        require(ContainerPermission.toMount("", what));
    }

    static List<String> addedCapabilities(DockerTaskConfig config) {
        return capabilityNames(config.texts("cap_add"));
    }

    static List<String> droppedCapabilities(DockerTaskConfig config) {
        Set<String> dropped = new LinkedHashSet<>(capabilityNames(config.texts("cap_drop")));
        if (Collections.disjoint(addedCapabilities(config), Set.of("NET_RAW", "ALL"))) {
            dropped.add("NET_RAW");
        }
        return List.copyOf(dropped);
    }

    private void require(ContainerPermission needed) {
        boolean allowed = switch (needed.setting()) {
            case PRIVILEGED -> settings.privileged();
            case VOLUMES -> settings.volumes();
            case CAPABILITIES ->
                !Collections.disjoint(
                        capabilityNames(settings.capabilities()), capabilityNames(List.of(needed.value(), "all")));
            case RUNTIMES -> settings.runtimes().contains(needed.value());
        };
        if (!allowed) {
            throw new DockerTaskConfig.InvalidConfigException("this node does not allow %s; its agent needs %s %s"
                    .formatted(needed.what(), needed.flag(driver), needed.value())
                    .strip());
        }
    }
}
