package dev.steppe.model.volume;

import dev.steppe.model.Problems;
import dev.steppe.model.Withers;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.job.Volume;
import dev.steppe.model.json.Default;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A volume, with the fields of Nomad's CSI volume and those of the other two kinds.
 *
 * @param id what jobs call a CSI volume or a share
 * @param name what jobs call a host volume, which nodes may each have one of; and what a plug-in is asked to create
 * @param topologies where it can be reached from; empty for anywhere
 * @param source what a share mounts, such as {@code nas:/export}
 * @param nodeId the node that has a host volume
 */
@Withers
public record VolumeSpec(
        String id,
        String name,
        String namespace,
        @Default("csi") VolumeKind type,
        String pluginId,
        String externalId,
        List<VolumeCapability> requestedCapabilities,
        @Default("{}") MountOptions mountOptions,
        Map<String, String> secrets,
        Map<String, String> parameters,
        Map<String, String> context,
        long requestedCapacityMin,
        long requestedCapacityMax,
        long capacity,
        String cloneId,
        String snapshotId,
        @Default("{}") TopologyRequest requestedTopologies,
        List<Topology> topologies,
        String source,
        String nodeId,
        String nodePool,
        List<Constraint> constraints,
        String hostPath)
        implements VolumeSpecBuilder.With {

    /** The ID of a host volume names its directory. */
    public static final Pattern HOST_ID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

    public enum VolumeKind {
        CSI,
        HOST,
        MOUNT
    }

    public record VolumeCapability(
            String accessMode, @Default("file-system") String attachmentMode) {
        public AccessMode mode() {
            return AccessMode.spelt(accessMode).orElseThrow();
        }

        public boolean isBlock() {
            return attachmentMode.equals(Volume.BLOCK_DEVICE);
        }
    }

    public record Topology(Map<String, String> segments) {}

    public record TopologyRequest(List<Topology> required, List<Topology> preferred) {
        public boolean isEmpty() {
            return required.isEmpty() && preferred.isEmpty();
        }
    }

    /** A CSI volume of which nothing else is known. */
    public static VolumeSpec ofPlugin(String pluginId) {
        return JsonInput.read(Json.object(), VolumeSpec.class, new Problems()).withPluginId(pluginId);
    }

    public static String keyOf(String namespace, String id) {
        return namespace + "/" + id;
    }

    public String key() {
        return keyOf(namespace, id);
    }

    /** What a job's {@code source} says. */
    public String jobSource() {
        return type == VolumeKind.HOST ? name : id;
    }

    public boolean isReachableFrom(Map<String, String> segments) {
        return topologies.isEmpty()
                || topologies.stream().anyMatch(it -> segments.entrySet().containsAll(it.segments.entrySet()));
    }

    /** Whether every capability lets any number write, from anywhere. */
    public boolean isUnrestricted() {
        return requestedCapabilities.stream()
                .allMatch(it -> it.accessMode.equals(AccessMode.MULTI_NODE_MULTI_WRITER.spelling()));
    }

    @Override
    public String toString() {
        return "volume " + Problems.quote(jobSource());
    }
}
