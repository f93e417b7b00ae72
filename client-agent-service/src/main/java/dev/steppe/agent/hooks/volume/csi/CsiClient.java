package dev.steppe.agent.hooks.volume.csi;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Problems;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.MountOptions;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.CsiPluginInstance.CsiCapability;
import dev.steppe.model.protocol.VolumeCall;
import dev.steppe.model.protocol.VolumeCall.VolumeCallResult;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSnapshot;
import dev.steppe.model.volume.VolumeSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The calls of the CSI specification, version 1, to one service of a plug-in. The numbers are those of its fields. */
public final class CsiClient {
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(10);
    private static final long CONTROLLER_SERVICE = 1;

    private static final Map<Long, CsiCapability> OF_CONTROLLERS = Map.of(
            1L, CsiCapability.CREATE_DELETE_VOLUME,
            2L, CsiCapability.PUBLISH_UNPUBLISH_VOLUME,
            3L, CsiCapability.LIST_VOLUMES,
            5L, CsiCapability.CREATE_DELETE_SNAPSHOT,
            6L, CsiCapability.LIST_SNAPSHOTS,
            7L, CsiCapability.CLONE_VOLUME,
            8L, CsiCapability.PUBLISH_READONLY,
            13L, CsiCapability.SINGLE_NODE_MULTI_WRITER);
    private static final Map<Long, CsiCapability> OF_NODES =
            Map.of(1L, CsiCapability.STAGE_UNSTAGE_VOLUME, 5L, CsiCapability.SINGLE_NODE_MULTI_WRITER);

    private final Path socket;
    private final CsiPluginInstance plugin;

    CsiClient(Path socket, CsiPluginInstance plugin) {
        this.socket = socket;
        this.plugin = plugin;
    }

    /** The service as it is now. What it can do is asked again only when it turns healthy. */
    CsiPluginInstance probe() throws InterruptedException {
        try {
            ProtoMessage probe = ask("Identity/Probe");
            if (probe.has(1) && probe.message(1).number(1) == 0) {
                return plugin.withProblem("it says that it is not ready");
            }
            return plugin.healthy() ? plugin : describe();
        } catch (IOException | IllegalArgumentException e) {
            return plugin.withProblem(requireNonNullElse(e.getMessage(), "its answer cannot be read"));
        }
    }

    public VolumeCallResult control(VolumeCall call) throws IOException, InterruptedException {
        VolumeSpec volume = call.volume();
        ProtoMessage request = new ProtoMessage();
        try {
            switch (call.step()) {
                case CREATE -> {
                    return VolumeCallResult.DONE.withCreated(create(volume));
                }
                case VALIDATE -> validate(volume);
                case DELETE ->
                    undo(
                            "Controller/DeleteVolume",
                            request.put(1, volume.externalId()).put(2, volume.secrets()));
                case ATTACH -> {
                    VolumeGrant grant = requireNonNull(call.grant());
                    // Claims on one node share the attachment, so it is read-only only if their mode is.
                    boolean readOnly = grant.mode().maxWriters() == 0 && plugin.can(CsiCapability.PUBLISH_READONLY);
                    request.put(1, volume.externalId())
                            .put(2, grant.attachedTo())
                            .put(3, capability(grant))
                            .put(4, readOnly ? 1 : 0)
                            .put(5, volume.secrets())
                            .put(6, volume.context());
                    return VolumeCallResult.DONE.withPublishContext(
                            call("Controller/ControllerPublishVolume", request).map(1));
                }
                // Here NOT_FOUND means that the plug-in cannot tell whether the volume is detached.
                case DETACH ->
                    call(
                            "Controller/ControllerUnpublishVolume",
                            request.put(1, volume.externalId())
                                    .put(2, requireNonNull(call.grant()).attachedTo())
                                    .put(3, volume.secrets()));
                case LIST -> {
                    ProtoMessage page = call(
                            "Controller/ListVolumes",
                            request.put(1, call.perPage()).put(2, call.nextToken()));
                    return VolumeCallResult.DONE
                            .withVolumes(page.messages(1).stream()
                                    .map(CsiClient::externalVolume)
                                    .toList())
                            .withNextToken(page.text(2));
                }
                case CREATE_SNAPSHOT -> {
                    VolumeSnapshot asked = requireNonNull(call.snapshot());
                    request.put(1, volume.externalId())
                            .put(2, asked.name())
                            .put(3, volume.secrets())
                            .put(4, asked.parameters());
                    return VolumeCallResult.DONE.withSnapshots(
                            List.of(snapshot(call("Controller/CreateSnapshot", request))
                                    .withName(asked.name())
                                    .withSourceVolumeId(volume.id())));
                }
                case DELETE_SNAPSHOT ->
                    undo(
                            "Controller/DeleteSnapshot",
                            request.put(1, volume.snapshotId()).put(2, volume.secrets()));
                case LIST_SNAPSHOTS -> {
                    ProtoMessage page = call(
                            "Controller/ListSnapshots",
                            request.put(1, call.perPage())
                                    .put(2, call.nextToken())
                                    .put(5, volume.secrets()));
                    return VolumeCallResult.DONE
                            .withSnapshots(page.messages(1).stream()
                                    .map(this::snapshot)
                                    .toList())
                            .withNextToken(page.text(2));
                }
            }
            return VolumeCallResult.DONE;
        } catch (IllegalArgumentException e) {
            throw unreadable(e);
        }
    }

    public void stage(VolumeGrant grant, String staging) throws IOException, InterruptedException {
        VolumeSpec volume = grant.volume();
        call(
                "Node/NodeStageVolume",
                new ProtoMessage()
                        .put(1, volume.externalId())
                        .put(2, grant.publishContext())
                        .put(3, staging)
                        .put(4, capability(grant))
                        .put(5, volume.secrets())
                        .put(6, volume.context()));
    }

    public void publish(VolumeGrant grant, String staging, String target) throws IOException, InterruptedException {
        VolumeSpec volume = grant.volume();
        call(
                "Node/NodePublishVolume",
                new ProtoMessage()
                        .put(1, volume.externalId())
                        .put(2, grant.publishContext())
                        .put(3, staging)
                        .put(4, target)
                        .put(5, capability(grant))
                        .put(6, grant.writes() ? 0 : 1)
                        .put(7, volume.secrets())
                        .put(8, volume.context()));
    }

    public void unpublish(VolumeGrant grant, String target) throws IOException, InterruptedException {
        undo(
                "Node/NodeUnpublishVolume",
                new ProtoMessage().put(1, grant.volume().externalId()).put(2, target));
    }

    public void unstage(VolumeGrant grant, String staging) throws IOException, InterruptedException {
        undo(
                "Node/NodeUnstageVolume",
                new ProtoMessage().put(1, grant.volume().externalId()).put(2, staging));
    }

    private CsiPluginInstance describe() throws IOException, InterruptedException {
        ProtoMessage info = ask("Identity/GetPluginInfo");
        boolean hasController = typesIn(ask("Identity/GetPluginCapabilities")).contains(CONTROLLER_SERVICE);
        CsiPluginInstance described = plugin.with()
                .problem("")
                .provider(info.text(1))
                .version(info.text(2))
                .controllerRequired(hasController)
                .build();
        if (plugin.controller()) {
            return hasController
                    ? described.withCapabilities(capabilities("Controller/ControllerGetCapabilities", OF_CONTROLLERS))
                    : described;
        }
        ProtoMessage node = ask("Node/NodeGetInfo");
        return described
                .with()
                .capabilities(capabilities("Node/NodeGetCapabilities", OF_NODES))
                .externalNodeId(node.text(1))
                .maxVolumes(node.number(2))
                .topology(node.message(3).map(1))
                .build();
    }

    private Set<CsiCapability> capabilities(String method, Map<Long, CsiCapability> known)
            throws IOException, InterruptedException {
        return typesIn(ask(method)).stream()
                .flatMap(type -> Stream.ofNullable(known.get(type)))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static List<Long> typesIn(ProtoMessage capabilities) {
        return capabilities.messages(1).stream()
                .map(it -> it.message(1).number(1))
                .toList();
    }

    private VolumeSpec create(VolumeSpec volume) throws IOException, InterruptedException {
        ProtoMessage request = withCapabilities(3, volume)
                .put(1, volume.name())
                .put(4, volume.parameters())
                .put(5, volume.secrets());
        if (volume.requestedCapacityMin() > 0 || volume.requestedCapacityMax() > 0) {
            request.put(
                    2, new ProtoMessage().put(1, volume.requestedCapacityMin()).put(2, volume.requestedCapacityMax()));
        }
        if (!volume.snapshotId().isEmpty()) {
            request.put(6, new ProtoMessage().put(1, new ProtoMessage().put(1, volume.snapshotId())));
        } else if (!volume.cloneId().isEmpty()) {
            request.put(6, new ProtoMessage().put(2, new ProtoMessage().put(1, volume.cloneId())));
        }
        if (!volume.requestedTopologies().isEmpty()) {
            ProtoMessage topologies = new ProtoMessage();
            volume.requestedTopologies()
                    .required()
                    .forEach(it -> topologies.put(1, new ProtoMessage().put(1, it.segments())));
            volume.requestedTopologies()
                    .preferred()
                    .forEach(it -> topologies.put(2, new ProtoMessage().put(1, it.segments())));
            request.put(7, topologies);
        }
        ProtoMessage made = call("Controller/CreateVolume", request).message(1);
        if (made.text(2).isEmpty()) {
            throw new IOException("the plug-in gave the volume no ID");
        }
        return VolumeSpec.ofPlugin(plugin.id())
                .with()
                .capacity(made.number(1))
                .externalId(made.text(2))
                .context(made.map(3))
                .topologies(made.messages(5).stream()
                        .map(it -> new VolumeSpec.Topology(it.map(1)))
                        .toList())
                .build();
    }

    private void validate(VolumeSpec volume) throws IOException, InterruptedException {
        try {
            ProtoMessage verdict = call(
                    "Controller/ValidateVolumeCapabilities",
                    withCapabilities(3, volume)
                            .put(1, volume.externalId())
                            .put(2, volume.context())
                            .put(4, volume.parameters())
                            .put(5, volume.secrets()));
            if (!verdict.has(1) && !verdict.text(2).isEmpty()) {
                throw new IOException(
                        "the plug-in does not confirm the volume's capabilities: " + Problems.quote(verdict.text(2)));
            }
        } catch (UnixGrpcCall.GrpcStatusException e) {
            if (e.status != UnixGrpcCall.UNIMPLEMENTED) {
                throw e;
            }
        }
    }

    private ProtoMessage withCapabilities(int field, VolumeSpec volume) {
        ProtoMessage request = new ProtoMessage();
        volume.requestedCapabilities()
                .forEach(it -> request.put(field, capability(it.mode(), it.isBlock(), volume.mountOptions())));
        return request;
    }

    private ProtoMessage capability(VolumeGrant grant) {
        return capability(grant.mode(), grant.block(), grant.volume().mountOptions());
    }

    private ProtoMessage capability(AccessMode mode, boolean block, MountOptions options) {
        boolean countsWriters = plugin.can(CsiCapability.SINGLE_NODE_MULTI_WRITER);
        int number = switch (mode) {
            case SINGLE_NODE_WRITER -> 1;
            case SINGLE_NODE_READER_ONLY -> 2;
            case MULTI_NODE_READER_ONLY -> 3;
            case MULTI_NODE_SINGLE_WRITER -> 4;
            case MULTI_NODE_MULTI_WRITER -> 5;
            case SINGLE_NODE_SINGLE_WRITER -> countsWriters ? 6 : 1;
            case SINGLE_NODE_MULTI_WRITER -> countsWriters ? 7 : 1;
        };
        ProtoMessage mount = new ProtoMessage().put(1, options.fsType());
        options.mountFlags().forEach(flag -> mount.put(2, flag));
        return new ProtoMessage()
                .put(block ? 1 : 2, block ? new ProtoMessage() : mount)
                .put(3, new ProtoMessage().put(1, number));
    }

    private static VolumeCall.ExternalVolume externalVolume(ProtoMessage entry) {
        ProtoMessage volume = entry.message(1);
        ProtoMessage condition = entry.message(2).message(2);
        return new VolumeCall.ExternalVolume(
                volume.text(2),
                volume.number(1),
                volume.map(3),
                entry.message(2).texts(1),
                condition.number(1) != 0,
                condition.text(2));
    }

    private VolumeSnapshot snapshot(ProtoMessage holder) {
        ProtoMessage it = holder.message(1);
        return new VolumeSnapshot(
                it.text(2),
                "",
                plugin.id(),
                "",
                it.text(3),
                it.number(1),
                it.message(4).number(1),
                it.number(5) != 0,
                Map.of(),
                Map.of());
    }

    /** What is not there needs no undoing. */
    private void undo(String method, ProtoMessage request) throws IOException, InterruptedException {
        try {
            call(method, request);
        } catch (UnixGrpcCall.GrpcStatusException e) {
            if (e.status != UnixGrpcCall.NOT_FOUND) {
                throw e;
            }
        }
    }

    private ProtoMessage ask(String method) throws IOException, InterruptedException {
        return UnixGrpcCall.call(socket, "csi.v1." + method, new ProtoMessage(), PROBE_TIMEOUT);
    }

    private ProtoMessage call(String method, ProtoMessage request) throws IOException, InterruptedException {
        try {
            return UnixGrpcCall.call(socket, "csi.v1." + method, request, VolumeCall.TIMEOUT);
        } catch (IllegalArgumentException e) {
            throw unreadable(e);
        }
    }

    private static IOException unreadable(IllegalArgumentException cause) {
        return new IOException("the plug-in's answer cannot be read: " + cause.getMessage(), cause);
    }
}
