package dev.steppe.scheduler.fleet.volume;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.job.Volume;
import dev.steppe.model.node.Node;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.model.volume.VolumeSpec.VolumeKind;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.allocation.AllocationViews;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Volumes as the API shows them: without secrets or mount flags. */
final class VolumeViews {
    private final StateTableReadAccess state;
    private final Map<String, Optional<CsiPluginViews.PluginListStub>> plugins = new HashMap<>();

    /** {@code accessMode} and {@code attachmentMode} are those in use. */
    record VolumeListStub(
            String id,
            String name,
            String namespace,
            VolumeKind type,
            String externalId,
            String pluginId,
            String nodeId,
            List<VolumeSpec.Topology> topologies,
            String accessMode,
            String attachmentMode,
            long currentReaders,
            long currentWriters,
            boolean schedulable,
            String provider,
            boolean controllerRequired,
            int controllersHealthy,
            int controllersExpected,
            int nodesHealthy,
            int nodesExpected,
            long createIndex,
            long modifyIndex) {}

    record VolumeView(
            @JsonUnwrapped
            @JsonIgnoreProperties({"ID", "Name", "Namespace", "Type", "ExternalID", "PluginID", "NodeID", "Topologies"})
            VolumeSpec spec,

            @JsonUnwrapped VolumeListStub status,
            String providerVersion,
            boolean deleting,
            StoredVolume.@Nullable StickyOwner stickyOwner,
            List<ClaimView> claims,
            Map<String, @Nullable Object> readAllocs,
            Map<String, @Nullable Object> writeAllocs,
            List<AllocationViews.AllocationListStub> allocations) {}

    record ClaimView(
            String allocationId,
            String nodeId,
            String accessMode,
            boolean writes,
            VolumeClaim.ClaimPhase phase,
            String problem) {}

    VolumeViews(StateTableReadAccess state) {
        this.state = state;
    }

    VolumeListStub stub(StoredVolume volume) {
        VolumeSpec spec = volume.spec();
        Collection<VolumeClaim> claims = state.volumes().claimsOn(spec.key());
        Optional<VolumeClaim> first = claims.stream().findFirst();
        CsiPluginViews.PluginListStub plugin = pluginOf(spec);
        boolean reachable = switch (spec.type()) {
            case CSI -> plugin.nodesHealthy() > 0 && (!plugin.controllerRequired() || plugin.controllersHealthy() > 0);
            case HOST ->
                state.nodes().find(spec.nodeId()).filter(Node::schedulable).isPresent();
            case MOUNT -> true;
        };
        return new VolumeListStub(
                spec.id(),
                spec.name(),
                spec.namespace(),
                spec.type(),
                spec.externalId(),
                spec.pluginId(),
                spec.nodeId(),
                spec.topologies(),
                first.map(it -> it.mode().spelling()).orElse(""),
                first.map(it -> it.block() ? Volume.BLOCK_DEVICE : Volume.FILE_SYSTEM)
                        .orElse(""),
                claims.stream().filter(it -> it.granted() && !it.writes()).count(),
                claims.stream().filter(it -> it.granted() && it.writes()).count(),
                reachable && !volume.deleting(),
                plugin.provider(),
                plugin.controllerRequired(),
                plugin.controllersHealthy(),
                plugin.controllersExpected(),
                plugin.nodesHealthy(),
                plugin.nodesExpected(),
                volume.createIndex(),
                volume.modifyIndex());
    }

    VolumeView full(StoredVolume volume, CallerPermissions rights) {
        VolumeSpec spec = volume.spec();
        Collection<VolumeClaim> claims = state.volumes().claimsOn(spec.key());
        Map<String, @Nullable Object> readers = new TreeMap<>();
        Map<String, @Nullable Object> writers = new TreeMap<>();
        claims.stream()
                .filter(VolumeClaim::granted)
                .forEach(it -> (it.writes() ? writers : readers).put(it.allocationId(), null));
        MountOptions options = spec.mountOptions();
        return new VolumeView(
                spec.withMountOptions(new MountOptions(
                        options.fsType(), options.mountFlags().isEmpty() ? List.of() : List.of("[REDACTED]"))),
                stub(volume),
                pluginOf(spec).version(),
                volume.deleting(),
                volume.owner(),
                claims.stream()
                        .map(it -> new ClaimView(
                                it.allocationId(),
                                it.nodeId(),
                                it.mode().spelling(),
                                it.writes(),
                                it.phase(),
                                it.problem()))
                        .toList(),
                readers,
                writers,
                CsiPluginViews.allocations(state, claims.stream().map(VolumeClaim::allocationId), rights));
    }

    private CsiPluginViews.PluginListStub pluginOf(VolumeSpec spec) {
        return plugins.computeIfAbsent(
                        spec.pluginId(), id -> id.isEmpty() ? Optional.empty() : CsiPluginViews.find(state, id))
                .orElse(CsiPluginViews.PluginListStub.NONE);
    }
}
