package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.model.Problems;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Volume;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.Node;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds which volume each of a group's requests gets on a node, and whether its access mode has room. The placer and the
 * plan applier both use it, each with the claims of the plan so far.
 *
 * <p>Only the claims of allocations that stay live count here. A replacement is thus placed while its predecessor still
 * has the volume, and then waits on its node for the grant. A host volume of the agent's settings has no rows, so its
 * claims are read from the node's allocations.
 */
public final class VolumeChecker {
    static final NodeRejectionReason.Filtered MISSING_HOST_VOLUME =
            new NodeRejectionReason.Missing("compatible host volumes");

    /** Stands for the allocation that is being placed. */
    private static final String UNPLACED = "";

    private final StateTableReadAccess state;
    private final JobKey job;
    private final Predicate<Allocation> staysLive;
    private final Map<String, List<VolumeClaim>> plannedByVolume = new HashMap<>();
    private final Map<String, List<VolumeClaim>> plannedByNode = new HashMap<>();
    private final Map<String, StoredVolume.StickyOwner> plannedOwners = new HashMap<>();
    private final Map<String, Map<String, StoredVolume>> hostVolumesByNode = new HashMap<>();
    private final Map<List<?>, Boolean> ownsOne = new HashMap<>();
    private final Map<Constraint, ConstraintMatcher> matchers = new HashMap<>();

    public VolumeChecker(StateTableReadAccess state, JobKey job, Predicate<Allocation> staysLive) {
        this.state = state;
        this.job = job;
        this.staysLive = staysLive;
    }

    /** Stores the claims of an allocation, and ties its sticky volumes to its slot. */
    public static void claim(Transaction tx, Allocation allocation) {
        TaskGroup group = tx.releases().groupOf(allocation);
        Node node = tx.nodes().rows().get(allocation.nodeId());
        if (group.volumes().isEmpty() || node == null) {
            return;
        }
        VolumeChecker checker = new VolumeChecker(tx, allocation.job(), Allocation::live);
        group.volumes().forEach((name, request) -> {
            StoredVolume volume = checker.find(request, allocation.index(), node);
            if (volume == null) {
                return;
            }
            VolumeClaim claim = claimOf(allocation.id(), name, request, volume.spec(), node.id());
            if (tx.volumes().claims().get(claim.key()) == null) {
                tx.put(claim);
            }
            StoredVolume.StickyOwner owner = checker.slot(group, allocation.index());
            if (request.sticky() && !owner.equals(volume.owner())) {
                tx.put(volume.withOwner(owner));
            }
        });
    }

    /** Whether the request can only mean a host volume of an agent's settings. */
    boolean isStatic(Volume request) {
        return request.isHost()
                && !request.sticky()
                && state.volumes()
                        .hostVolumesNamed(job.namespace(), request.source())
                        .isEmpty();
    }

    /** Why the node cannot reach a volume for the request, whoever else uses it. */
    NodeRejectionReason.@Nullable Filtered reachVeto(Volume request, int index, Node node) {
        String source = request.sourceFor(index);
        StoredVolume volume = find(request, index, node);
        if (volume == null) {
            return !request.isHost()
                    ? missing("the volume %s, which is not registered", source)
                    : request.sticky()
                            ? missing("a host volume %s from `volume create`, as sticky needs", source)
                            : staticVeto(request, source, node);
        }
        VolumeSpec spec = volume.spec();
        if (volume.deleting()) {
            return missing("the volume %s, which is being deleted", source);
        }
        if (capabilityFor(request, spec).isEmpty()) {
            return missing("the access and attachment modes among the capabilities of volume %s", source);
        }
        return switch (spec.type()) {
            case HOST -> null;
            case MOUNT ->
                spec.constraints().stream()
                                .allMatch(rule -> matchers.computeIfAbsent(rule, _ -> new ConstraintMatcher(rule, ""))
                                        .holds(node))
                        ? null
                        : missing("what the constraints of volume %s ask", source);
            case CSI -> pluginVeto(spec, node);
        };
    }

    static NodeRejectionReason.@Nullable Filtered staticVeto(Volume request, String source, Node node) {
        Node.HostVolume offered = node.hostVolumes().get(source);
        return offered == null ? MISSING_HOST_VOLUME : offered.readOnly() && request.writes() ? readOnly(source) : null;
    }

    static NodeRejectionReason.Filtered readOnly(String source) {
        return missing("write access to the read-only host volume %s", source);
    }

    /** The first reason that one of the group's volumes gives against placing the allocation {@code index} on the node. */
    public NodeRejectionReason.@Nullable Filtered veto(TaskGroup group, int index, Node node) {
        for (Volume request : group.volumes().values()) {
            NodeRejectionReason.Filtered veto = reachVeto(request, index, node);
            veto = veto != null ? veto : useVeto(group, request, index, node);
            if (veto != null) {
                return veto;
            }
        }
        return null;
    }

    /** Counts a placement that passed {@link #veto} against the later ones. */
    public void reserve(TaskGroup group, int index, Node node) {
        for (Volume request : group.volumes().values()) {
            StoredVolume volume = find(request, index, node);
            VolumeClaim claim = claimOf("planned", request, index, volume, node);
            plannedByVolume
                    .computeIfAbsent(claim.volume(), _ -> new ArrayList<>())
                    .add(claim);
            plannedByNode.computeIfAbsent(node.id(), _ -> new ArrayList<>()).add(claim);
            if (request.sticky()) {
                plannedOwners.put(claim.volume(), slot(group, index));
                ownsOne.clear();
            }
        }
    }

    /** A running allocation leaves its node only if that has lost a host volume of its settings. */
    public NodeRejectionReason.@Nullable Filtered migrationVeto(TaskGroup group, Allocation allocation, Node node) {
        for (Map.Entry<String, Volume> entry : group.volumes().entrySet()) {
            Volume request = entry.getValue();
            NodeRejectionReason.Filtered veto =
                    request.isHost() ? staticVeto(request, request.sourceFor(allocation.index()), node) : null;
            if (veto != null
                    && find(request, allocation.index(), node) == null
                    && state.volumes().claimsOf(allocation.id()).stream()
                            .noneMatch(it -> it.request().equals(entry.getKey()))) {
                return veto;
            }
        }
        return null;
    }

    private NodeRejectionReason.@Nullable Filtered pluginVeto(VolumeSpec spec, Node node) {
        CsiPluginInstance plugin = CsiPluginInstance.on(node, spec.pluginId(), false)
                .filter(CsiPluginInstance::healthy)
                .orElse(null);
        if (plugin == null) {
            return missing("a healthy node service of CSI plug-in %s", spec.pluginId());
        }
        if (plugin.controllerRequired()
                && state.nodes().withController(spec.pluginId()).findAny().isEmpty()) {
            return missing("a healthy controller of CSI plug-in %s", spec.pluginId());
        }
        return spec.isReachableFrom(plugin.topology()) ? null : missing("the topology of volume %s", spec.id());
    }

    private NodeRejectionReason.@Nullable Filtered useVeto(TaskGroup group, Volume request, int index, Node node) {
        String source = request.sourceFor(index);
        StoredVolume volume = find(request, index, node);
        VolumeClaim wanted = claimOf(UNPLACED, request, index, volume, node);
        if (volume != null && request.sticky() && !isFreeFor(slot(group, index), volume)) {
            return new NodeRejectionReason.InUse("the sticky volume " + Problems.quote(source) + " of this index");
        }
        if (volume != null && isFull(node, volume.spec())) {
            return new NodeRejectionReason.InUse("room for another volume of CSI plug-in "
                    + Problems.quote(volume.spec().pluginId()));
        }
        if (volume != null && volume.spec().isUnrestricted()) {
            return null;
        }
        Stream<VolumeClaim> others =
                volume == null ? staticClaims(source, node) : state.volumes().claimsOn(wanted.volume()).stream();
        return plannedByVolume.getOrDefault(wanted.volume(), List.of()).stream().anyMatch(wanted::conflictsWith)
                        || others.filter(wanted::conflictsWith).anyMatch(this::counts)
                ? new NodeRejectionReason.InUse("room in the access mode of volume " + Problems.quote(source))
                : null;
    }

    /** An index that has a volume takes no other. The volume of a job that is gone is free again. */
    private boolean isFreeFor(StoredVolume.StickyOwner slot, StoredVolume volume) {
        StoredVolume.StickyOwner owner = ownerOf(volume);
        String name = volume.spec().name();
        return slot.equals(owner)
                || ((owner == null || state.jobs().stored(owner.job()).isEmpty())
                        && !ownsOne.computeIfAbsent(
                                List.of(slot, name),
                                _ -> hostVolumes(name).values().stream()
                                        .map(this::ownerOf)
                                        .anyMatch(slot::equals)));
    }

    private StoredVolume.@Nullable StickyOwner ownerOf(StoredVolume volume) {
        StoredVolume.StickyOwner planned = plannedOwners.get(volume.spec().key());
        return planned != null ? planned : volume.owner();
    }

    private boolean isFull(Node node, VolumeSpec wanted) {
        long most = CsiPluginInstance.on(node, wanted.pluginId(), false)
                .map(CsiPluginInstance::maxVolumes)
                .orElse(0L);
        return most > 0
                && Stream.concat(
                                        state.volumes().claimsOnNode(node.id()).stream()
                                                .filter(this::counts),
                                        plannedByNode.getOrDefault(node.id(), List.of()).stream())
                                .map(VolumeClaim::volume)
                                .distinct()
                                .filter(key -> !key.equals(wanted.key()))
                                .flatMap(key -> state.volumes().find(key).stream())
                                .filter(it -> it.spec().pluginId().equals(wanted.pluginId()))
                                .count()
                        >= most;
    }

    private boolean counts(VolumeClaim claim) {
        return state.allocations().find(claim.allocationId()).filter(staysLive).isPresent();
    }

    private Stream<VolumeClaim> staticClaims(String source, Node node) {
        return state.allocations().onNode(node.id()).stream()
                .filter(Allocation::live)
                .flatMap(it -> state.releases().groupOf(it).volumes().values().stream()
                        .filter(request -> request.isHost()
                                && request.sourceFor(it.index()).equals(source))
                        .map(request -> claimOf(it.id(), request, it.index(), null, node)));
    }

    /** Null if there is none, or if the request means a host volume of the agent's settings, which comes first. */
    private @Nullable StoredVolume find(Volume request, int index, Node node) {
        String source = request.sourceFor(index);
        if (request.isHost()) {
            return node.hostVolumes().containsKey(source)
                    ? null
                    : hostVolumes(source).get(node.id());
        }
        StoredVolume volume = state.volumes().rows().get(VolumeSpec.keyOf(job.namespace(), source));
        return volume == null || volume.spec().type() == VolumeSpec.VolumeKind.HOST ? null : volume;
    }

    private Map<String, StoredVolume> hostVolumes(String name) {
        return hostVolumesByNode.computeIfAbsent(
                name,
                _ -> state.volumes().hostVolumesNamed(job.namespace(), name).stream()
                        .collect(Collectors.toMap(it -> it.spec().nodeId(), it -> it)));
    }

    private StoredVolume.StickyOwner slot(TaskGroup group, int index) {
        return new StoredVolume.StickyOwner(job, group.name(), index);
    }

    private static VolumeClaim claimOf(
            String allocationId, Volume request, int index, @Nullable StoredVolume volume, Node node) {
        return volume != null
                ? claimOf(allocationId, "", request, volume.spec(), node.id())
                : VolumeClaim.reserved(
                        allocationId,
                        "",
                        node.id() + ":" + request.sourceFor(index),
                        node.id(),
                        request.modeOr(AccessMode.MULTI_NODE_MULTI_WRITER),
                        request.writes(),
                        false,
                        false);
    }

    private static VolumeClaim claimOf(
            String allocationId, String name, Volume request, VolumeSpec volume, String nodeId) {
        AccessMode mode = request.modeOr(capabilityFor(request, volume)
                .orElse(volume.requestedCapabilities().getFirst())
                .mode());
        return VolumeClaim.reserved(
                allocationId,
                name,
                volume.key(),
                nodeId,
                mode,
                request.writes() && mode.maxWriters() > 0,
                request.isBlock(),
                volume.type() == VolumeSpec.VolumeKind.CSI);
    }

    /** A request that names no access mode gets the first that lets it do what it wants. */
    private static Optional<VolumeSpec.VolumeCapability> capabilityFor(Volume request, VolumeSpec volume) {
        return volume.requestedCapabilities().stream()
                .filter(it -> it.isBlock() == request.isBlock())
                .filter(it -> request.accessMode().isEmpty()
                        ? request.readOnly() || it.mode().maxWriters() > 0
                        : it.accessMode().equals(request.accessMode()))
                .findFirst();
    }

    private static NodeRejectionReason.Filtered missing(String what, String name) {
        return new NodeRejectionReason.Missing(what.formatted(Problems.quote(name)));
    }
}
