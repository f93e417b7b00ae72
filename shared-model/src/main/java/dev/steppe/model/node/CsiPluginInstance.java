package dev.steppe.model.node;

import dev.steppe.model.Withers;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The controller service or the node service of a CSI plug-in, as it runs on one node.
 *
 * @param problem why it cannot be used; empty if it is healthy
 * @param controllerRequired whether the plug-in has a controller service, here or elsewhere
 * @param externalNodeId what the storage provider calls the node
 * @param maxVolumes how many volumes the node can have attached, or 0 for any number
 */
@Withers
public record CsiPluginInstance(
        String id,
        boolean controller,
        String allocationId,
        String problem,
        String provider,
        String version,
        boolean controllerRequired,
        Set<CsiCapability> capabilities,
        String externalNodeId,
        long maxVolumes,
        Map<String, String> topology)
        implements CsiPluginInstanceBuilder.With {

    /** The optional calls that Steppe makes. */
    public enum CsiCapability {
        CREATE_DELETE_VOLUME,
        PUBLISH_UNPUBLISH_VOLUME,
        PUBLISH_READONLY,
        LIST_VOLUMES,
        CREATE_DELETE_SNAPSHOT,
        LIST_SNAPSHOTS,
        CLONE_VOLUME,
        STAGE_UNSTAGE_VOLUME,
        SINGLE_NODE_MULTI_WRITER
    }

    public static CsiPluginInstance starting(String id, boolean controller, String allocationId) {
        return new CsiPluginInstance(
                id, controller, allocationId, "it has not answered yet", "", "", false, Set.of(), "", 0, Map.of());
    }

    public static Optional<CsiPluginInstance> on(Node node, String id, boolean controller) {
        return node.csiPlugins().stream()
                .filter(it -> it.controller == controller && it.id.equals(id))
                .findFirst();
    }

    public boolean healthy() {
        return problem.isEmpty();
    }

    public boolean can(CsiCapability capability) {
        return capabilities.contains(capability);
    }
}
