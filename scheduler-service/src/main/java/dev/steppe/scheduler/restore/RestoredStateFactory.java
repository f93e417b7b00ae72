package dev.steppe.scheduler.restore;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobStatus;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.fleet.node.ImplicitNodePoolCreator;
import dev.steppe.scheduler.fleet.node.NodeUpdateAndEvaluationWriter;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.allocation.RestartTurn;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.schema.job.PeriodicLaunchTable;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable;
import dev.steppe.scheduler.store.schema.kv.LockDelay;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.TableRegistry;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.table.Table;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Builds the state that a restore begins with: the backup, updated with the current nodes and with periodic launches
 * skipped to now.
 */
public final class RestoredStateFactory {
    private RestoredStateFactory() {}

    /** @param current the state that is replaced, which knows better than the backup which nodes there are */
    public static ClusterState of(
            ClusterState backup, ClusterState current, long index, Instant now, RandomGenerator random) {
        Transaction tx = new Transaction(backup.at(index - 1), now, random);
        // Agents have converted their state since, so an older backup does not lower the version.
        if (current.featureVersion() > backup.featureVersion()) {
            tx.put(new FeatureVersionRow(current.featureVersion(), index));
        }
        current.nodes().all().forEach(node -> carryOver(tx, current, node));
        // Agents go on with the restarts that they have begun, and have long since reported on those of the backup.
        backup.rows(RestartTurn.TABLE).all().forEach(tx::delete);
        current.rows(RestartTurn.TABLE).all().stream()
                .filter(turn -> backup.jobs().stored(turn.job()).isPresent())
                .forEach(tx::put);
        carryOverSigningKeys(tx, current);
        boolean allListed =
                !current.nodes().all().isEmpty() && !current.nodeCredentials().recovering();
        carryOverLocks(tx, backup, current, allListed);
        carryOverClaims(tx, backup, current, allListed);
        PostRestoreRecovery.begin(tx, allListed);
        // The periodic launches since the backup already ran in the history that is being replaced, and must not run
        // again.
        backup.jobs().launchers().stream()
                .filter(job -> backup.jobs().specOf(job).periodic() != null)
                .forEach(job -> tx.put(new PeriodicLaunchTable.PeriodicLaunchRow(job.key(), now, index)));
        stopChildrenThatRanSince(tx, backup, current);
        ClusterState state = tx.commit().map(StateCommit::after).orElse(backup).at(index);
        for (Table<?, ?> table : TableRegistry.TABLES) {
            state = state.load(table, List.of(), index);
        }
        return state;
    }

    /**
     * Running tasks hold tokens that the current keys signed, so those keys stay. The backup's active key goes on signing,
     * as verifiers know it, unless this cluster has retired it since.
     */
    private static void carryOverSigningKeys(Transaction tx, ClusterState current) {
        Collection<SigningKey> keys = current.rows(SigningKey.TABLE).all();
        // Allocations that the backup lacks are created anew as their nodes report, and must still count as holders.
        Instant retiredAt = tx.now().plus(Duration.ofHours(1));
        keys.stream().filter(key -> key.retiredAt() != null).forEach(key -> tx.put(key.withRetiredAt(retiredAt)));
        keys.stream().filter(key -> key.retiredAt() == null).forEach(key -> {
            boolean superseded = SigningKey.active(tx, key.purpose())
                    .filter(saved -> !saved.id().equals(key.id()))
                    .isPresent();
            tx.put(superseded ? key.withRetiredAt(retiredAt) : key);
        });
    }

    /**
     * The holders of locks run on, so a lock stays with the session that has it now.
     *
     * @param knowsAll whether a session that the current state lacks has ended, and was not just lost with the state
     */
    private static void carryOverLocks(Transaction tx, ClusterState backup, ClusterState current, boolean knowsAll) {
        for (LockSession saved : backup.rows(LockSession.TABLE).all()) {
            if (knowsAll || current.rows(LockSession.TABLE).find(saved.id()).isPresent()) {
                for (KeyValueTable.StoredKey key : backup.keys().lockedBy(saved.id())) {
                    if (saved.deletesKeys()) {
                        tx.delete(key);
                    } else {
                        tx.put(key.released());
                    }
                }
                tx.delete(saved);
            }
        }
        for (LockSession live : current.rows(LockSession.TABLE).all()) {
            tx.put(live);
            current.keys().lockedBy(live.id()).forEach(tx::put);
        }
        current.rows(LockDelay.TABLE).all().forEach(tx::put);
    }

    /**
     * A volume stays with the node that has it now, even one that is out of touch and so cannot say so.
     *
     * @param knowsAll whether a claim that the current state lacks has ended, if it knows the claim's node
     */
    private static void carryOverClaims(Transaction tx, ClusterState backup, ClusterState current, boolean knowsAll) {
        backup.volumes().claims().all().stream()
                .filter(saved -> knowsAll
                        && saved.granted()
                        && current.nodes().find(saved.nodeId()).isPresent())
                .forEach(tx::delete);
        for (VolumeClaim claim : current.volumes().claims().all()) {
            if (claim.granted()) {
                tx.put(claim);
                current.volumes()
                        .find(claim.volume())
                        .filter(it ->
                                tx.namespaces().find(it.spec().namespace()).isPresent())
                        .ifPresent(tx::put);
            }
        }
    }

    /** A child that waits in the backup must not run twice, and its node may have forgotten it by now. */
    private static void stopChildrenThatRanSince(Transaction tx, ClusterState backup, ClusterState current) {
        backup.jobs().waitingOrWithQueue().stream()
                .flatMap(backup.jobs()::queueOf)
                .filter(child -> current.jobs()
                        .stored(child.key())
                        .filter(now ->
                                now.status() == JobStatus.DEAD && !now.current().stop())
                        .isPresent())
                .forEach(child -> {
                    Job stopped = JobVersionWriter.stop(tx, child.key());
                    // One that waits for a second turn has allocations, which only an evaluation stops.
                    if (!tx.allocations().ofJob(child.key()).isEmpty()) {
                        tx.put(Evaluation.of(tx.newId(), stopped, Trigger.JOB_DEREGISTER));
                    }
                });
    }

    private static void carryOver(Transaction tx, ClusterState current, Node node) {
        current.nodeCredentials().find(node.id()).ifPresent(tx::put);
        Node saved = tx.nodes().find(node.id()).orElse(null);
        if (saved == null) {
            ImplicitNodePoolCreator.ensure(tx, node.nodePool());
            NodeUpdateAndEvaluationWriter.put(tx, node);
        } else if (saved.status() != node.status()) {
            NodeUpdateAndEvaluationWriter.put(
                    tx, saved.withStatus(node.status()).withStatusChangedAt(node.statusChangedAt()));
        }
        if (node.status() == NodeStatus.DOWN) {
            NodeUpdateAndEvaluationWriter.markOrphansLost(tx, node.id());
        }
    }
}
