package dev.steppe.scheduler.fleet.volume;

import static java.util.Objects.requireNonNullElse;
import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Refusal;
import dev.steppe.model.node.CsiPluginInstance.CsiCapability;
import dev.steppe.model.protocol.VolumeCall;
import dev.steppe.model.protocol.VolumeCall.Step;
import dev.steppe.model.volume.VolumeSnapshot;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes of CSI plug-ins, and of what only they keep track of: snapshots, and volumes that are not registered. */
@RestController
final class CsiPluginController {
    private final VolumeProvisioner provisioner;

    record VolumeSnapshotList(List<VolumeSnapshot> snapshots, String nextToken) {}

    record ExternalVolumeList(List<VolumeCall.ExternalVolume> volumes, String nextToken) {}

    CsiPluginController(VolumeProvisioner provisioner) {
        this.provisioner = provisioner;
    }

    static Map<String, String> secretsOf(HttpServletRequest request) {
        Map<String, String> secrets = new HashMap<>();
        for (String pair :
                requireNonNullElse(request.getHeader("X-Nomad-CSI-Secrets"), "").split(",", -1)) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                secrets.put(pair.substring(0, equals).strip(), pair.substring(equals + 1));
            } else if (!pair.isBlank()) {
                throw Refusal.invalid("X-Nomad-CSI-Secrets must be of the form key=value,key=value");
            }
        }
        return secrets;
    }

    @GetMapping("/v1/plugins")
    Stream<CsiPluginViews.PluginListStub> list(ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(NodeTable.TABLE));
        return CsiPluginViews.ids(state, query.prefix()).flatMap(id -> CsiPluginViews.find(state, id).stream());
    }

    @GetMapping("/v1/plugin/csi/{id}")
    CsiPluginViews.PluginView read(@PathVariable String id, ApiRequest query) {
        return CsiPluginViews.full(query.await(BlockingQueryWatchScope.of(NodeTable.TABLE)), id, query.rights());
    }

    @GetMapping("/v1/volumes/external")
    ExternalVolumeList listExternal(HttpServletRequest request, ApiRequest query) {
        VolumeCall.VolumeCallResult page =
                provisioner.callController(query.await(), CsiCapability.LIST_VOLUMES, paged(Step.LIST, request, query));
        return new ExternalVolumeList(page.volumes(), page.nextToken());
    }

    @GetMapping("/v1/volumes/snapshot")
    VolumeSnapshotList listSnapshots(HttpServletRequest request, ApiRequest query) {
        VolumeCall.VolumeCallResult page = provisioner.callController(
                query.await(), CsiCapability.LIST_SNAPSHOTS, paged(Step.LIST_SNAPSHOTS, request, query));
        return new VolumeSnapshotList(page.snapshots(), page.nextToken());
    }

    @RequestMapping(
            path = "/v1/volumes/snapshot",
            method = {POST, PUT})
    VolumeSnapshotList createSnapshot(@RequestBody VolumeSnapshotList request, ApiRequest query) {
        if (request.snapshots().size() != 1) {
            throw Refusal.invalid("Snapshots must hold one snapshot");
        }
        VolumeSnapshot asked = request.snapshots().getFirst();
        VolumeSpec volume = provisioner.withSecrets(
                query.state().volumes().require(query.namespace(), asked.sourceVolumeId()), asked.secrets());
        if (volume.type() != VolumeSpec.VolumeKind.CSI
                || !(asked.pluginId().isEmpty() || asked.pluginId().equals(volume.pluginId()))) {
            throw Refusal.invalid(
                    "only the CSI plug-in of a volume can take its snapshot, and " + volume + " has another or none");
        }
        VolumeCall call = VolumeCall.of(Step.CREATE_SNAPSHOT, volume)
                .withSnapshot(
                        asked.name().isEmpty()
                                ? asked.withName(UUID.randomUUID().toString())
                                : asked);
        query.setWriteIndex(query.state().index());
        return new VolumeSnapshotList(
                provisioner
                        .callController(query.state(), CsiCapability.CREATE_DELETE_SNAPSHOT, call)
                        .snapshots(),
                "");
    }

    @DeleteMapping("/v1/volumes/snapshot")
    void deleteSnapshot(HttpServletRequest request, ApiRequest query) {
        if (query.text("snapshot_id").isEmpty()) {
            throw Refusal.invalid("the parameter snapshot_id is missing");
        }
        VolumeSpec subject = plugin(request, query).withSnapshotId(query.text("snapshot_id"));
        provisioner.callController(
                query.state(), CsiCapability.CREATE_DELETE_SNAPSHOT, VolumeCall.of(Step.DELETE_SNAPSHOT, subject));
        query.setWriteIndex(query.state().index());
    }

    private static VolumeCall paged(Step step, HttpServletRequest request, ApiRequest query) {
        return VolumeCall.of(step, plugin(request, query))
                .withPerPage(Math.min(query.number("per_page"), Integer.MAX_VALUE))
                .withNextToken(query.text("next_token"));
    }

    private static VolumeSpec plugin(HttpServletRequest request, ApiRequest query) {
        CsiPluginViews.require(query.state(), query.text("plugin_id"));
        return VolumeSpec.ofPlugin(query.text("plugin_id")).withSecrets(secretsOf(request));
    }
}
