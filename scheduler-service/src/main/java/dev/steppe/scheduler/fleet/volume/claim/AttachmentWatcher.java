package dev.steppe.scheduler.fleet.volume.claim;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.VolumeCall;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim.ClaimPhase;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/**
 * Has controllers attach and detach what the claims say, and cuts lost nodes off. A claim's phase is stored before the
 * call and moved on after it, so a new leader simply makes the call again. Each volume and node has one call under way at
 * most, on a thread of its own, so a plug-in that hangs holds up nothing else.
 */
@Component
public final class AttachmentWatcher implements LeaderWatcher {
    private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
    private static final int MAX_DOUBLINGS = 4;

    private final VolumeCaller agents;
    private final VolumeSecrets secrets;
    private final Executor threads;
    private final Set<String> underWay = ConcurrentHashMap.newKeySet();
    private final Map<String, Attempt> attempts = new HashMap<>();

    private record Attempt(int number, Instant nextAt) {}

    @Autowired
    AttachmentWatcher(VolumeCaller agents, VolumeSecrets secrets) {
        this(
                agents,
                secrets,
                call -> Thread.ofVirtual().name("volume-attachment").start(call));
    }

    public AttachmentWatcher(VolumeCaller agents, VolumeSecrets secrets, Executor threads) {
        this.agents = agents;
        this.secrets = secrets;
        this.threads = threads;
    }

    @Override
    public void begin(ClusterState state, Instant now) {
        attempts.clear();
    }

    @Override
    public boolean wants(StateCommit commit) {
        return !commit.after().volumes().claims().all().isEmpty();
    }

    @Override
    public boolean observe(StateCommit commit) {
        return commit.touches(VolumeTable.CLAIMS)
                || commit.touches(NodeTable.TABLE)
                || commit.edits(AllocationTable.TABLE).stream()
                        .anyMatch(it -> it.latest().status() == ClientStatus.LOST);
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        if (state.volumes().claims().all().isEmpty()) {
            return NEVER;
        }
        if (state.nodeCredentials().recovering()) {
            return now.plus(FIRST_RETRY); // A node may yet show that it uses what the backup would detach.
        }
        if (!ClaimTransitions.toFence(state).isEmpty()) {
            commands.run(tx -> {
                ClaimTransitions.toFence(tx)
                        .forEach(claim ->
                                tx.put(claim.withPhase(ClaimPhase.DETACHING).withProblem("")));
                return true;
            });
        }
        Set<String> steps = new HashSet<>();
        for (VolumeClaim claim : state.volumes().awaitingController()) {
            String step = claim.key() + " " + claim.phase();
            String pair = claim.volume() + " " + claim.nodeId();
            Attempt last = attempts.getOrDefault(step, new Attempt(0, now));
            VolumeSpec volume = describe(state, claim);
            Node controller =
                    VolumeCaller.controllerFor(state, volume, claim.nodeId()).orElse(null);
            steps.add(step);
            if (controller != null && !now.isBefore(last.nextAt) && underWay.add(pair)) {
                attempts.put(
                        step,
                        new Attempt(
                                last.number + 1,
                                now.plus(FIRST_RETRY.multipliedBy(1L << Math.min(last.number, MAX_DOUBLINGS)))));
                threads.execute(() -> take(state, claim, controller, pair, commands));
            }
        }
        attempts.keySet().retainAll(steps);
        return steps.isEmpty() ? NEVER : now.plus(FIRST_RETRY);
    }

    private void take(
            ClusterState state, VolumeClaim claim, Node controller, String pair, StateCommandSubmitter commands) {
        try {
            // This watcher's state may lag, and a deposed leader must make no call at all.
            if (commands.run(tx -> needsCall(tx, claim))) {
                commands.run(call(state, claim, controller));
            }
        } catch (Refusal _) {
            // The next leader makes the call again.
        } finally {
            underWay.remove(pair);
        }
    }

    /** A restore can bring back an old detach, which would take the volume from those who have it on that node now. */
    private static boolean needsCall(Transaction tx, VolumeClaim claim) {
        if (claim.phase() == ClaimPhase.DETACHING && ClaimTransitions.sharesAttachment(tx, claim)) {
            current(tx, claim).ifPresent(tx::delete);
        }
        return current(tx, claim).isPresent();
    }

    /** Returns the command that stores the outcome. */
    private Command<Boolean> call(ClusterState state, VolumeClaim claim, Node controller) {
        boolean attach = claim.phase() == ClaimPhase.ATTACHING;
        try {
            VolumeSpec volume =
                    state.volumes().find(claim.volume()).map(secrets::open).orElseGet(() -> describe(state, claim));
            VolumeCall call = VolumeCall.of(attach ? VolumeCall.Step.ATTACH : VolumeCall.Step.DETACH, volume)
                    .withGrant(ClaimTransitions.grantOf(claim, volume))
                    .withIndex(state.index());
            Map<String, String> context = agents.call(controller, call).publishContext();
            return tx -> {
                current(tx, claim).ifPresent(row -> finish(tx, row, context));
                return true;
            };
        } catch (Refusal failure) {
            return tx -> current(tx, claim)
                    .filter(row -> !row.problem().equals(failure.getMessage()))
                    .map(row -> tx.put(row.withProblem(failure.getMessage())))
                    .isPresent();
        }
    }

    private static void finish(Transaction tx, VolumeClaim claim, Map<String, String> publishContext) {
        VolumeClaim.Attachment was = requireNonNull(claim.attachment());
        if (claim.phase() == ClaimPhase.ATTACHING) {
            tx.put(claim.withPhase(ClaimPhase.HELD)
                    .withProblem("")
                    .withAttachment(new VolumeClaim.Attachment(
                            was.pluginId(), was.externalId(), was.externalNodeId(), publishContext)));
        } else {
            tx.delete(claim);
        }
    }

    /** The claim, unless it has changed since it was seen. It may have left its phase and come back. */
    private static Optional<VolumeClaim> current(Transaction tx, VolumeClaim seen) {
        return tx.volumes().claims().find(seen.key()).filter(row -> row.index() == seen.index());
    }

    private static VolumeSpec describe(ClusterState state, VolumeClaim claim) {
        VolumeClaim.Attachment attachment = requireNonNull(claim.attachment());
        return state.volumes()
                .find(claim.volume())
                .map(StoredVolume::spec)
                .orElseGet(() -> VolumeSpec.ofPlugin(attachment.pluginId()).withExternalId(attachment.externalId()));
    }
}
