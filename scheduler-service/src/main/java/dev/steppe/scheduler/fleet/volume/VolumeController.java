package dev.steppe.scheduler.fleet.volume;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.Volume;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.model.volume.VolumeSpec.VolumeKind;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.fleet.volume.claim.ClaimTransitions;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes of volumes. Nomad's, under {@code /v1/volume/csi}, serve every kind: a volume's {@code Type} says which. */
@RestController
final class VolumeController {
    private static final BlockingQueryWatchScope[] SHOWN = {
        BlockingQueryWatchScope.of(VolumeTable.TABLE),
        BlockingQueryWatchScope.of(VolumeTable.CLAIMS),
        BlockingQueryWatchScope.of(NodeTable.TABLE)
    };

    private final StateCommandSubmitter commands;
    private final VolumeProvisioner provisioner;

    record VolumeWriteRequest(List<VolumeSpec> volumes) {}

    record VolumeWriteResponse(List<VolumeViews.VolumeView> volumes, String warnings) {}

    VolumeController(StateCommandSubmitter commands, VolumeProvisioner provisioner) {
        this.commands = commands;
        this.provisioner = provisioner;
    }

    /** Shares are listed as CSI volumes too, since jobs get them as such. */
    @GetMapping("/v1/volumes")
    Stream<VolumeViews.VolumeListStub> list(ApiRequest query) {
        Set<VolumeKind> kinds = switch (query.text("type")) {
            case "" -> Set.of(VolumeKind.values());
            case "csi" -> Set.of(VolumeKind.CSI, VolumeKind.MOUNT);
            case "host" -> Set.of(VolumeKind.HOST);
            case "mount" -> Set.of(VolumeKind.MOUNT);
            default -> throw Refusal.invalid("the parameter type must be csi, host or mount");
        };
        String node = query.text("node_id");
        String plugin = query.text("plugin_id");
        String prefix = query.prefix();
        ClusterState state = query.await(SHOWN);
        return query.page(
                ResumableOrderedRows.byKey(state.volumes().rows(), "").where(it -> {
                    VolumeSpec spec = it.spec();
                    return query.selectsNamespace(spec.namespace())
                            && kinds.contains(spec.type())
                            && spec.id().startsWith(prefix)
                            && spec.pluginId().startsWith(plugin)
                            && (spec.nodeId().startsWith(node)
                                    || state.volumes().claimsOn(spec.key()).stream()
                                            .anyMatch(claim -> claim.nodeId().startsWith(node)));
                }),
                new VolumeViews(state)::stub);
    }

    @GetMapping("/v1/volume/csi/{id}")
    VolumeViews.VolumeView read(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.await(SHOWN);
        return new VolumeViews(state).full(state.volumes().require(query.namespace(), id), query.rights());
    }

    @RequestMapping(
            path = "/v1/volume/csi/{id}",
            method = {POST, PUT})
    VolumeWriteResponse register(@PathVariable String id, @RequestBody VolumeWriteRequest request, ApiRequest query) {
        return put(id, request, false, query);
    }

    @RequestMapping(
            path = "/v1/volume/csi/{id}/create",
            method = {POST, PUT})
    VolumeWriteResponse create(@PathVariable String id, @RequestBody VolumeWriteRequest request, ApiRequest query) {
        return put(id, request, true, query);
    }

    @DeleteMapping("/v1/volume/csi/{id}")
    void deregister(@PathVariable String id, ApiRequest query) {
        query.setWriteIndex(provisioner.deregister(query.namespace(), id, query.flag("force")));
    }

    @DeleteMapping("/v1/volume/csi/{id}/delete")
    void delete(@PathVariable String id, HttpServletRequest request, ApiRequest query) {
        query.setWriteIndex(
                provisioner.delete(query.state(), query.namespace(), id, CsiPluginController.secretsOf(request)));
    }

    @DeleteMapping("/v1/volume/csi/{id}/detach")
    void detach(@PathVariable String id, ApiRequest query) {
        String namespace = query.namespace();
        String node = query.text("node");
        boolean force = query.flag("force");
        query.setWriteIndex(commands.run(tx -> {
            if (tx.nodes().find(node).isEmpty()
                    && tx.volumes().claimsOnNode(node).isEmpty()) {
                throw Refusal.invalid(
                        "the parameter node must be the whole ID of a node, but is " + Problems.quote(node));
            }
            return ClaimTransitions.detach(tx, tx.volumes().require(namespace, id), node, force);
        }));
    }

    private VolumeWriteResponse put(String pathId, VolumeWriteRequest request, boolean create, ApiRequest query) {
        if (request.volumes().size() != 1) {
            throw Refusal.invalid("Volumes must hold one volume");
        }
        VolumeSpec spec = withDefaults(request.volumes().getFirst(), pathId, query);
        query.authorizeNamespace(spec.namespace());
        if (spec.type() == VolumeKind.MOUNT && !query.rights().has(AclCapability.WRITE_OPERATOR)) {
            throw CallerPermissions.denied(AclCapability.WRITE_OPERATOR + ", since agents mount a share as root");
        }
        Problems problems = new Problems();
        problems.require(
                pathId.equals(spec.id()) || pathId.equals(spec.jobSource()), "ID", "does not match the one in the URL");
        VolumeSpecValidator.check(spec, create, problems);
        problems.refuseIfAny("invalid volume");
        StoredVolume stored = provisioner.put(query.state(), spec, create);
        query.setWriteIndex(stored.modifyIndex());
        return new VolumeWriteResponse(
                List.of(new VolumeViews(query.state()).full(stored, query.rights())), problems.warningText());
    }

    /** A host volume with no ID is a new one, unless it names a node that has one of its name. */
    private static VolumeSpec withDefaults(VolumeSpec given, String pathId, ApiRequest query) {
        String namespace = given.namespace().isEmpty() ? query.namespace() : given.namespace();
        String name = given.name().isEmpty() ? pathId : given.name();
        String id = !given.id().isEmpty()
                ? given.id()
                : given.type() != VolumeKind.HOST
                        ? pathId
                        : query.state().volumes().hostVolumesNamed(namespace, name).stream()
                                .map(StoredVolume::spec)
                                .filter(it -> it.nodeId().equals(given.nodeId()))
                                .map(VolumeSpec::id)
                                .findFirst()
                                .orElseGet(() -> UUID.randomUUID().toString());
        VolumeSpec spec = given.with().namespace(namespace).name(name).id(id).build();
        return spec.type() == VolumeKind.HOST && spec.requestedCapabilities().isEmpty()
                ? spec.withRequestedCapabilities(List.of(
                        new VolumeSpec.VolumeCapability(AccessMode.SINGLE_NODE_WRITER.spelling(), Volume.FILE_SYSTEM)))
                : spec;
    }
}
