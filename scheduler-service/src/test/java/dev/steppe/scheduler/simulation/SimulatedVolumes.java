package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;
import static java.util.Objects.requireNonNull;

import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.Volume;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.CsiPluginInstance.CsiCapability;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.VolumeCall;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.fleet.volume.PutVolumeCommand;
import dev.steppe.scheduler.fleet.volume.claim.AcquireVolumesCommand;
import dev.steppe.scheduler.fleet.volume.claim.AttachmentWatcher;
import dev.steppe.scheduler.fleet.volume.claim.ClaimTransitions;
import dev.steppe.scheduler.fleet.volume.claim.VolumeCaller;
import dev.steppe.scheduler.fleet.volume.claim.VolumeSecrets;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The storage, its plug-ins, and each agent's steps on it. What is attached and mounted here is the truth that claims are
 * held to. The plug-in "disks" attaches its volumes, and "plain" does not.
 */
final class SimulatedVolumes implements VolumeCaller {
    static final VolumeSecrets SECRETS = new VolumeSecrets(new StoredSecretCipher("a secret for the simulation"));

    private static final Set<String> ONE_WRITER =
            Set.of("single-node-writer", "single-node-single-writer", "multi-node-single-writer");

    private final SimulatedCluster cluster;
    private final Set<List<String>> attachments = new HashSet<>();
    private final Map<String, Map<String, List<VolumeGrant>>> grantsByNode = new TreeMap<>();
    private final Set<String> mounted = new HashSet<>();
    private final Set<String> asked = new HashSet<>();
    private final List<Runnable> delayedCalls = new ArrayList<>();
    private BooleanSupplier fails = () -> false;

    /** @param writes whether its mount is writable; the mode and {@code readOnly} are what its job asked for */
    private record VolumeUser(
            String volume,
            String nodeId,
            String allocationId,
            String mode,
            boolean readOnly,
            boolean writes,
            boolean csi) {}

    SimulatedVolumes(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    /** Both services of both plug-ins, in the topology of the node's rack. */
    static Node withPlugins(Node node, boolean healthy) {
        List<CsiPluginInstance> services = new ArrayList<>();
        for (String id : List.of("disks", "plain")) {
            for (boolean controller : List.of(true, false)) {
                Set<CsiCapability> capabilities =
                        id.equals("disks") ? Set.of(CsiCapability.PUBLISH_UNPUBLISH_VOLUME) : Set.of();
                services.add(new CsiPluginInstance(
                        id,
                        controller,
                        "",
                        healthy ? "" : "down",
                        id,
                        "1",
                        true,
                        capabilities,
                        node.id(),
                        0,
                        node.meta()));
            }
        }
        return node.withCsiPlugins(services);
    }

    /** @param fields JSON with single quotes, each followed by a comma */
    static PutVolumeCommand volume(String id, String fields, AccessMode... modes) {
        String json =
                "{%s 'ID': '%s', 'Namespace': 'default'}".formatted(fields, id).replace('\'', '"');
        VolumeSpec spec = JsonInput.read(json.getBytes(StandardCharsets.UTF_8), VolumeSpec.class)
                .withRequestedCapabilities(Stream.of(modes)
                        .map(it -> new VolumeSpec.VolumeCapability(it.spelling(), Volume.FILE_SYSTEM))
                        .toList());
        return new PutVolumeCommand(SECRETS.seal(spec));
    }

    /** From now on each call of a plug-in fails, or comes late, when this says so. */
    void failWhen(BooleanSupplier chance) {
        fails = chance;
    }

    LeaderWatcher newWatcher() {
        return new AttachmentWatcher(this, SECRETS, call -> {
            if (fails.getAsBoolean()) {
                delayedCalls.add(call);
            } else {
                call.run();
            }
        });
    }

    void makeDelayedCalls() {
        while (!delayedCalls.isEmpty()) {
            delayedCalls.removeLast().run();
        }
    }

    @Override
    public VolumeCall.VolumeCallResult call(Node controller, VolumeCall call) {
        failByChance();
        List<String> attachment = attachmentOf(requireNonNull(call.grant()));
        if (call.step() == VolumeCall.Step.ATTACH) {
            attachments.add(attachment);
        } else {
            String nodeId = attachment.getLast();
            require(
                    !cluster.inSession(nodeId)
                            || users(nodeId)
                                    .noneMatch(it -> attachmentOf(it).equals(attachment)
                                            && cluster.state()
                                                    .allocations()
                                                    .find(it.allocationId())
                                                    .filter(Allocation::live)
                                                    .isPresent()),
                    "a volume is detached under a live allocation",
                    attachment);
            attachments.remove(attachment);
        }
        checkWriters();
        failByChance(); // The answer is lost.
        return VolumeCall.VolumeCallResult.DONE;
    }

    List<VolumeGrant> grantsOf(String nodeId) {
        return grantsOn(nodeId).values().stream().flatMap(List::stream).toList();
    }

    /** Takes the allocation one step towards its mounts, and says whether it has them. */
    boolean mount(String nodeId, SimulatedAllocation task, boolean reachable) {
        String id = task.assignment().id();
        if (mounted.contains(id)
                || task.assignment().group().volumes().values().stream()
                        .allMatch(it -> it.isHost() && it.source().startsWith("static"))) {
            return true;
        }
        if (reachable && !grantsOn(nodeId).containsKey(id)) {
            asked.add(id);
            try {
                if (cluster.submit(new AcquireVolumesCommand(nodeId, id)).isEmpty() && !fails.getAsBoolean()) {
                    VolumeTable table = cluster.state().volumes();
                    grantsOn(nodeId)
                            .put(
                                    id,
                                    table.claimsOf(id).stream()
                                            .map(it -> ClaimTransitions.grantOf(
                                                    it,
                                                    table.find(it.volume())
                                                            .orElseThrow()
                                                            .spec()))
                                            .toList());
                }
            } catch (Refusal noClaim) {
                task.stop(ClientStatus.FAILED, cluster.now());
            }
        }
        List<VolumeGrant> grants = grantsOn(nodeId).get(id);
        return grants != null
                && grants.stream().allMatch(this::isReachable)
                && !fails.getAsBoolean()
                && mounted.add(id);
    }

    /** Unmounts and releases the volumes of an allocation that has ended. Says whether that is done. */
    boolean release(String nodeId, String id, boolean reachable) {
        if (asked.contains(id) && !fails.getAsBoolean()) {
            mounted.remove(id);
            if (reachable && !fails.getAsBoolean()) {
                cluster.submit(tx -> ClaimTransitions.release(tx, nodeId, id));
                grantsOn(nodeId).remove(id);
                asked.remove(id);
            }
        }
        return !asked.contains(id);
    }

    /** Holds those who can really reach each volume to the modes that their jobs name, and asks no rule of the product. */
    void checkWriters() {
        if (mounted.isEmpty()) {
            return;
        }
        grantsByNode.keySet().stream()
                .flatMap(nodeId -> users(nodeId).filter(this::isReachable).map(grant -> userOf(nodeId, grant)))
                .collect(Collectors.groupingBy(VolumeUser::volume))
                .values()
                .forEach(users -> users.forEach(user -> checkMode(user, users)));
    }

    /**
     * The CSI specification's modes. One with a single writer speaks of everyone ("the rest will be readonly"), so it binds
     * whoever names it, writer or not. A reader-only mode speaks only of its own mount.
     */
    private static void checkMode(VolumeUser user, List<VolumeUser> all) {
        long writers = all.stream().filter(VolumeUser::writes).count();
        List<VolumeUser> beside =
                all.stream().filter(it -> it.nodeId().equals(user.nodeId())).toList();
        require(
                writers < 2 || !ONE_WRITER.contains(user.mode()),
                "a volume has more writers than its access mode allows",
                all);
        require(!user.writes() || !(user.readOnly() || user.mode().endsWith("reader-only")), "a reader can write", all);
        require(
                beside.size() == all.size() || !user.mode().startsWith("single-node"),
                "a single-node volume is used on two nodes",
                all);
        require(
                !user.csi()
                        || beside.size() == 1
                        || (user.mode().contains("multi")
                                && beside.stream().allMatch(it -> it.mode().equals(user.mode()))),
                "a CSI volume is published twice on a node in modes that forbid it",
                all);
    }

    private VolumeUser userOf(String nodeId, VolumeGrant grant) {
        Volume asked = requireNonNull(cluster.agent(nodeId)
                .task(grant.allocationId())
                .orElseThrow()
                .assignment()
                .group()
                .volumes()
                .get(grant.request()));
        return new VolumeUser(
                grant.volume().id(),
                nodeId,
                grant.allocationId(),
                asked.accessMode(),
                asked.readOnly(),
                grant.writes(),
                !grant.volume().pluginId().isEmpty());
    }

    void checkNothingIsLeft() {
        require(
                cluster.state().volumes().claims().all().isEmpty(),
                "a claim is left",
                cluster.state().volumes().claims().all());
        require(mounted.isEmpty(), "a mount is left", mounted);
    }

    Set<List<String>> attachments() {
        return attachments;
    }

    private Stream<VolumeGrant> users(String nodeId) {
        return grantsOf(nodeId).stream()
                .filter(it -> mounted.contains(it.allocationId())
                        && cluster.agent(nodeId)
                                .task(it.allocationId())
                                .filter(SimulatedAllocation::runs)
                                .isPresent());
    }

    private boolean isReachable(VolumeGrant grant) {
        return !grant.volume().pluginId().equals("disks") || attachments.contains(attachmentOf(grant));
    }

    private static List<String> attachmentOf(VolumeGrant grant) {
        return List.of(grant.volume().externalId(), grant.attachedTo());
    }

    private Map<String, List<VolumeGrant>> grantsOn(String nodeId) {
        return grantsByNode.computeIfAbsent(nodeId, _ -> new TreeMap<>());
    }

    private void failByChance() {
        if (fails.getAsBoolean()) {
            throw Refusal.unavailable("the plug-in failed");
        }
    }
}
