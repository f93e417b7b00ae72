package dev.steppe.scheduler.fleet.volume;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.CsiPluginInstance.CsiCapability;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.allocation.AllocationViews;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** CSI plug-ins as the API shows them. A plug-in has no row: it is whatever the nodes report under its ID. */
public final class CsiPluginViews {
    private CsiPluginViews() {}

    record PluginListStub(
            String id,
            String provider,
            String version,
            boolean controllerRequired,
            int controllersHealthy,
            int controllersExpected,
            int nodesHealthy,
            int nodesExpected,
            long modifyIndex) {
        static final PluginListStub NONE = new PluginListStub("", "", "", false, 0, 0, 0, 0, 0);
    }

    record PluginView(
            @JsonUnwrapped PluginListStub summary,
            Map<String, PluginInstanceView> controllers,
            Map<String, PluginInstanceView> nodes,
            List<AllocationViews.AllocationListStub> allocations) {}

    public record PluginInstanceView(
            String pluginId,
            String allocId,
            boolean healthy,
            String healthDescription,
            Instant updateTime,
            String provider,
            String providerVersion,
            boolean requiresControllerPlugin,
            boolean requiresTopologies,
            @Nullable ControllerServiceView controllerInfo,
            @Nullable NodeServiceView nodeInfo) {}

    public record ControllerServiceView(
            boolean supportsCreateDelete,
            boolean supportsAttachDetach,
            boolean supportsReadOnlyAttach,
            boolean supportsListVolumes,
            boolean supportsCreateDeleteSnapshot,
            boolean supportsListSnapshots,
            boolean supportsClone) {}

    public record NodeServiceView(
            String id,
            long maxVolumes,
            VolumeSpec.@Nullable Topology accessibleTopology,
            boolean requiresNodeStageVolume) {}

    public static Stream<String> ids(StateTableReadAccess state, String prefix) {
        return state.nodes().all().stream()
                .flatMap(node -> node.csiPlugins().stream())
                .map(CsiPluginInstance::id)
                .filter(id -> id.startsWith(prefix))
                .distinct()
                .sorted();
    }

    /** A node's controller services or node services, by the plug-in's ID. */
    public static Map<String, PluginInstanceView> on(Node node, boolean controller) {
        Map<String, PluginInstanceView> views = new TreeMap<>();
        node.csiPlugins().stream()
                .filter(it -> it.controller() == controller)
                .forEach(it -> views.put(it.id(), view(node, it)));
        return views;
    }

    static Optional<PluginListStub> find(StateTableReadAccess state, String id) {
        Collection<PluginInstanceView> controllers = instances(state, id, true).values();
        Collection<PluginInstanceView> nodes = instances(state, id, false).values();
        return Stream.concat(controllers.stream(), nodes.stream())
                .max(Comparator.comparing(PluginInstanceView::healthy))
                .map(sample -> new PluginListStub(
                        id,
                        sample.provider(),
                        sample.providerVersion(),
                        sample.requiresControllerPlugin(),
                        healthy(controllers),
                        controllers.size(),
                        healthy(nodes),
                        nodes.size(),
                        state.nodes().rows().index()));
    }

    static void require(StateTableReadAccess state, String id) {
        if (find(state, id).isEmpty()) {
            throw Refusal.invalid("no node runs the CSI plug-in " + Problems.quote(id) + "; run its job first");
        }
    }

    static PluginView full(StateTableReadAccess state, String id, CallerPermissions rights) {
        Map<String, PluginInstanceView> controllers = instances(state, id, true);
        Map<String, PluginInstanceView> nodes = instances(state, id, false);
        return new PluginView(
                find(state, id).orElseThrow(() -> Refusal.notFound("plugin", id)),
                controllers,
                nodes,
                allocations(
                        state,
                        Stream.concat(controllers.values().stream(), nodes.values().stream())
                                .map(PluginInstanceView::allocId),
                        rights));
    }

    /** Those that the caller may read. */
    static List<AllocationViews.AllocationListStub> allocations(
            StateTableReadAccess state, Stream<String> ids, CallerPermissions rights) {
        return ids.distinct()
                .flatMap(id -> state.allocations().find(id).stream())
                .filter(it -> rights.has(AclCapability.READ_JOB, it.job().namespace()))
                .map(it -> AllocationViews.stub(state, it))
                .toList();
    }

    private static int healthy(Collection<PluginInstanceView> instances) {
        return (int) instances.stream().filter(PluginInstanceView::healthy).count();
    }

    private static Map<String, PluginInstanceView> instances(
            StateTableReadAccess state, String id, boolean controller) {
        Map<String, PluginInstanceView> byNode = new TreeMap<>();
        for (Node node : state.nodes().all()) {
            if (!node.csiPlugins().isEmpty() && node.status() != NodeStatus.DOWN) {
                CsiPluginInstance.on(node, id, controller).ifPresent(it -> byNode.put(node.id(), view(node, it)));
            }
        }
        return byNode;
    }

    private static PluginInstanceView view(Node node, CsiPluginInstance it) {
        String problem = node.status() == NodeStatus.READY ? it.problem() : "its node is " + Json.name(node.status());
        return new PluginInstanceView(
                it.id(),
                it.allocationId(),
                problem.isEmpty(),
                problem.isEmpty() ? "healthy" : problem,
                node.statusChangedAt(),
                it.provider(),
                it.version(),
                it.controllerRequired(),
                !it.topology().isEmpty(),
                it.controller()
                        ? new ControllerServiceView(
                                it.can(CsiCapability.CREATE_DELETE_VOLUME),
                                it.can(CsiCapability.PUBLISH_UNPUBLISH_VOLUME),
                                it.can(CsiCapability.PUBLISH_READONLY),
                                it.can(CsiCapability.LIST_VOLUMES),
                                it.can(CsiCapability.CREATE_DELETE_SNAPSHOT),
                                it.can(CsiCapability.LIST_SNAPSHOTS),
                                it.can(CsiCapability.CLONE_VOLUME))
                        : null,
                it.controller()
                        ? null
                        : new NodeServiceView(
                                it.externalNodeId(),
                                it.maxVolumes(),
                                it.topology().isEmpty() ? null : new VolumeSpec.Topology(it.topology()),
                                it.can(CsiCapability.STAGE_UNSTAGE_VOLUME)));
    }
}
