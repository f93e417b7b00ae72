package dev.steppe.scheduler.fleet.volume;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.AgentFeature;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.CsiPluginInstance.CsiCapability;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.VolumeCall;
import dev.steppe.model.protocol.VolumeCall.Step;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.model.volume.VolumeSpec.VolumeKind;
import dev.steppe.scheduler.fleet.volume.claim.ClaimTransitions;
import dev.steppe.scheduler.fleet.volume.claim.VolumeCaller;
import dev.steppe.scheduler.fleet.volume.claim.VolumeSecrets;
import dev.steppe.scheduler.scheduling.place.feasibility.ConstraintMatcher;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Creates and deletes volumes, each by one step on an agent and a command. Nothing here resumes by itself, least of all a
 * deletion: after a crash the same request is sent again, and finds what the first one did.
 */
@Component
public final class VolumeProvisioner {
    private final StateCommandSubmitter commands;
    private final VolumeCaller agents;
    private final VolumeSecrets secrets;
    private final InstantSource clock;

    public VolumeProvisioner(
            StateCommandSubmitter commands, VolumeCaller agents, VolumeSecrets secrets, InstantSource clock) {
        this.commands = commands;
        this.agents = agents;
        this.secrets = secrets;
        this.clock = clock;
    }

    /** @param create whether to make the storage too */
    public StoredVolume put(ClusterState state, VolumeSpec asked, boolean create) {
        VolumeSpec known = state.volumes()
                .find(asked.key())
                .filter(it -> !it.deleting())
                .map(StoredVolume::spec)
                .orElse(null);
        VolumeSpec spec = switch (asked.type()) {
            case MOUNT -> asked;
            case HOST ->
                asked.withPluginId("")
                        .withHostPath(known == null ? "" : known.hostPath())
                        .withNodeId(
                                known != null && asked.nodeId().isEmpty()
                                        ? known.nodeId()
                                        : chooseNode(state, asked).id());
            case CSI ->
                create && known != null
                        ? asked.with()
                                .externalId(known.externalId())
                                .context(known.context())
                                .capacity(known.capacity())
                                .topologies(known.topologies())
                                .build()
                        : asked.withCapacity(known == null ? 0 : known.capacity())
                                .withTopologies(topologiesOf(asked, create ? null : known));
        };
        // A dry run, so that nothing is made that could not be stored.
        new PutVolumeCommand(secrets.seal(spec))
                .decide(new Transaction(state, clock.instant(), new SplittableRandom(0)));
        if (spec.type() == VolumeKind.HOST) {
            spec = created(agents.call(readyNode(state, spec), VolumeCall.of(Step.CREATE, spec)), spec);
        } else if (spec.type() == VolumeKind.CSI && create && known == null) {
            CsiCapability needed =
                    spec.cloneId().isEmpty() ? CsiCapability.CREATE_DELETE_VOLUME : CsiCapability.CLONE_VOLUME;
            spec = created(callController(state, needed, VolumeCall.of(Step.CREATE, spec)), spec);
        } else if (spec.type() == VolumeKind.CSI && !create) {
            validate(state, spec);
        }
        return commands.run(new PutVolumeCommand(secrets.seal(spec)));
    }

    /** Forgets a volume, and leaves its data. With {@code force}, drops the claims of allocations that have ended. */
    public long deregister(String namespace, String id, boolean force) {
        return commands.run(tx -> {
            StoredVolume volume = tx.volumes().require(namespace, id);
            requireUnused(tx, volume, force);
            List.copyOf(tx.volumes().claimsOn(volume.spec().key())).forEach(tx::delete);
            tx.delete(volume);
            return tx.index();
        });
    }

    /** Deletes a volume's data too. That of a share is not Steppe's, and stays. */
    public long delete(ClusterState state, String namespace, String id, Map<String, String> moreSecrets) {
        StoredVolume seen = state.volumes().require(namespace, id);
        if (seen.spec().type() == VolumeKind.MOUNT) {
            return deregister(namespace, id, false);
        }
        requireUnused(state, seen, false);
        VolumeSpec spec = withSecrets(seen, moreSecrets);
        Node node = spec.type() == VolumeKind.HOST
                ? readyNode(state, spec)
                : controller(state, CsiCapability.CREATE_DELETE_VOLUME, spec);
        StoredVolume marked = commands.run(tx -> {
            StoredVolume volume = tx.volumes().require(namespace, id);
            requireUnused(tx, volume, false);
            if (!volume.spec().equals(seen.spec())) {
                throw Refusal.conflict(spec + " has just been changed, so it was not deleted");
            }
            PutVolumeCommand.aliases(tx, spec).findFirst().ifPresent(other -> {
                throw Refusal.conflict("%s of namespace %s has the same data; deregister one of the two first"
                        .formatted(other, Problems.quote(other.namespace())));
            });
            return tx.put(volume.withDeleting(true));
        });
        agents.call(node, VolumeCall.of(Step.DELETE, spec));
        return commands.run(tx -> {
            tx.volumes()
                    .find(spec.key())
                    .filter(it -> it.deleting() && it.createIndex() == marked.createIndex())
                    .ifPresent(tx::delete);
            return tx.volumes().rows().index();
        });
    }

    VolumeSpec withSecrets(StoredVolume volume, Map<String, String> more) {
        VolumeSpec spec = secrets.open(volume);
        Map<String, String> all = new HashMap<>(spec.secrets());
        all.putAll(more);
        return spec.withSecrets(all);
    }

    VolumeCall.VolumeCallResult callController(ClusterState state, CsiCapability needed, VolumeCall call) {
        return agents.call(controller(state, needed, call.volume()), call);
    }

    private void validate(ClusterState state, VolumeSpec spec) {
        CsiPluginViews.require(state, spec.pluginId());
        VolumeCaller.controllerFor(state, spec, "")
                .ifPresent(node -> agents.call(node, VolumeCall.of(Step.VALIDATE, spec)));
    }

    private static List<VolumeSpec.Topology> topologiesOf(VolumeSpec asked, @Nullable VolumeSpec known) {
        List<VolumeSpec.Topology> given = asked.requestedTopologies().required().isEmpty()
                ? asked.topologies()
                : asked.requestedTopologies().required();
        return given.isEmpty() && known != null ? known.topologies() : given;
    }

    /** An agent is trusted only with what it has found out. */
    private static VolumeSpec created(VolumeCall.VolumeCallResult result, VolumeSpec asked) {
        VolumeSpec made = requireNonNull(result.created());
        return asked.with()
                .externalId(made.externalId())
                .context(made.context())
                .capacity(made.capacity())
                .topologies(made.topologies())
                .hostPath(made.hostPath())
                .build();
    }

    private static void requireUnused(StateTableReadAccess state, StoredVolume volume, boolean force) {
        Collection<VolumeClaim> claims = state.volumes().claimsOn(volume.spec().key());
        ClaimTransitions.requireEnded(state, volume, claims);
        if (!force && !claims.isEmpty()) {
            throw Refusal.conflict(
                    "%s is still in use on node %s, which has not let go of it yet; try again, or see `volume detach`"
                            .formatted(
                                    volume.spec(),
                                    Ids.shorten(claims.iterator().next().nodeId())));
        }
    }

    private static Node controller(ClusterState state, CsiCapability needed, VolumeSpec spec) {
        String plugin = "CSI plug-in " + Problems.quote(spec.pluginId());
        Node node = VolumeCaller.controllerFor(state, spec, "")
                .orElseThrow(() -> Refusal.invalid(plugin + " has no healthy controller; see `plugin status`"));
        if (!CsiPluginInstance.on(node, spec.pluginId(), true).orElseThrow().can(needed)) {
            throw Refusal.invalid(plugin + " lacks the capability " + needed);
        }
        return node;
    }

    private static Node readyNode(ClusterState state, VolumeSpec spec) {
        return state.nodes()
                .find(spec.nodeId())
                .filter(node -> node.status() == NodeStatus.READY)
                .orElseThrow(() -> Refusal.conflict(
                        "the node of %s is not ready; wait for it, or forget the volume with `volume deregister`"
                                .formatted(spec)));
    }

    /** Of the nodes that suit, the one with the fewest host volumes. */
    private static Node chooseNode(ClusterState state, VolumeSpec spec) {
        Map<String, Long> counts = state.volumes().rows().all().stream()
                .collect(Collectors.groupingBy(it -> it.spec().nodeId(), Collectors.counting()));
        Set<String> taken = state.volumes().hostVolumesNamed(spec.namespace(), spec.name()).stream()
                .map(StoredVolume::spec)
                .filter(it -> !it.id().equals(spec.id()))
                .map(VolumeSpec::nodeId)
                .collect(Collectors.toSet());
        List<ConstraintMatcher> rules = spec.constraints().stream()
                .map(rule -> new ConstraintMatcher(rule, ""))
                .toList();
        return state.nodes().all().stream()
                .filter(node ->
                        spec.nodeId().isEmpty() ? node.schedulable() : node.id().equals(spec.nodeId()))
                .filter(node -> Set.of("", "all").contains(spec.nodePool())
                        || node.nodePool().equals(spec.nodePool()))
                .filter(node -> !node.httpAddr().isEmpty() && AgentFeature.CSI.offeredBy(node))
                .filter(node ->
                        !taken.contains(node.id()) && !node.hostVolumes().containsKey(spec.name()))
                .filter(node -> rules.stream().allMatch(rule -> rule.holds(node)))
                .min(Comparator.comparing(node -> counts.getOrDefault(node.id(), 0L)))
                .orElseThrow(() -> Refusal.invalid(
                        "no node can take %s: it needs one that is eligible, meets its node_id, node_pool and constraints, and has no volume of that name"
                                .formatted(spec)));
    }
}
