package dev.steppe.scheduler.evaluation.blocked;

import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.FreedCapacityIndex;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.config.NamespaceTable;
import dev.steppe.scheduler.store.schema.config.NodePoolTable;
import dev.steppe.scheduler.store.schema.config.SchedulerConfigTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import dev.steppe.scheduler.store.schema.quota.QuotaUsage;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.Stream;

/**
 * Tracks the index at which each node last gained something that a blocked job could use: free resources, a change that
 * may satisfy a constraint, or allocations to preempt. Room in a quota is tracked too, and is of use on any node.
 */
final class NodeCapacityGainTracker {
    /** The schedulable nodes that have gained since the last cluster-wide gain, the oldest gain first. */
    private final SequencedMap<String, Long> byNode = new LinkedHashMap<>();

    private final Map<String, Long> byQuota = new HashMap<>();

    private long allNodesGainedAt;
    private long latest;

    /** Nothing is known of what came before {@code index}, so every node counts as having gained then. */
    NodeCapacityGainTracker(long index) {
        allNodesGainedAt = index;
        latest = index;
    }

    long latest() {
        return latest;
    }

    /** False if {@link #observe} would note nothing. */
    static boolean mayGainIn(StateCommit commit) {
        return commit.touches(NodeTable.TABLE)
                || commit.touches(QuotaUsage.TABLE)
                || gainsEverywhere(commit)
                || commit.edits(AllocationTable.TABLE).stream().anyMatch(NodeCapacityGainTracker::mayFreeCapacity);
    }

    void observe(StateCommit commit) {
        long index = commit.index();
        if (gainsEverywhere(commit)) {
            byNode.clear();
            byQuota.clear();
            allNodesGainedAt = index;
            latest = index;
        }
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            if (mayFreeCapacity(edit)) {
                recordGain(edit.latest().nodeId(), commit);
            }
        }
        for (RowEdit<String, QuotaUsage> edit : commit.edits(QuotaUsage.TABLE)) {
            QuotaUsage before = edit.before();
            if (before != null && before.used().exceeds(edit.latest().used())) {
                byQuota.put(edit.key(), index);
                latest = index;
            }
        }
        for (RowEdit<String, Node> edit : commit.edits(NodeTable.TABLE)) {
            recordGain(edit.key(), commit);
        }
    }

    /** Whether the namespace's quota has gained room after {@code index}. */
    boolean quotaGainedSince(long index, String namespace, ClusterState state) {
        return !byQuota.isEmpty() && byQuota.getOrDefault(state.quotas().nameFor(namespace), index) > index;
    }

    /** The schedulable nodes that have gained after {@code index}, the latest first. */
    List<FreedCapacityIndex.Gain> since(long index, ClusterState state) {
        Stream<FreedCapacityIndex.Gain> individualGains = byNode.reversed().entrySet().stream()
                .takeWhile(gain -> gain.getValue() > index)
                .map(gain -> new FreedCapacityIndex.Gain(state.nodes().require(gain.getKey()), gain.getValue()));
        Stream<FreedCapacityIndex.Gain> clusterWideGains = index >= allNodesGainedAt
                ? Stream.empty()
                : state.nodes().all().stream()
                        .filter(node -> node.schedulable() && !byNode.containsKey(node.id()))
                        .map(node -> new FreedCapacityIndex.Gain(node, allNodesGainedAt));
        return Stream.concat(individualGains, clusterWideGains).toList();
    }

    private static boolean gainsEverywhere(StateCommit commit) {
        return commit.touches(SchedulerConfigTable.TABLE) || changesQuotas(commit) || mayFreeVolume(commit);
    }

    /** A pool's settings decide whether {@code memory_max} is granted, and so charged. */
    private static boolean changesQuotas(StateCommit commit) {
        return !commit.before().quotas().isEmpty()
                && Stream.of(QuotaTable.TABLE, NamespaceTable.TABLE, NodePoolTable.TABLE)
                        .anyMatch(commit::touches);
    }

    private void recordGain(String nodeId, StateCommit commit) {
        if (commit.after().nodes().find(nodeId).filter(Node::schedulable).isPresent()) {
            byNode.putLast(nodeId, commit.index());
            latest = commit.index();
        } else {
            byNode.remove(nodeId);
        }
    }

    /** A volume that appears, gains a controller or loses a user may be used on any node. */
    private static boolean mayFreeVolume(StateCommit commit) {
        VolumeTable volumes = commit.before().volumes();
        if (commit.touches(VolumeTable.TABLE)) {
            return true;
        }
        return !volumes.rows().all().isEmpty()
                && (commit.edits(NodeTable.TABLE).stream()
                                .anyMatch(edit ->
                                        edit.latest().csiPlugins().stream().anyMatch(CsiPluginInstance::controller))
                        || commit.edits(JobTable.TABLE).stream().anyMatch(edit -> edit.after() == null)
                        || commit.edits(AllocationTable.TABLE).stream()
                                .filter(NodeCapacityGainTracker::mayFreeCapacity)
                                .flatMap(edit -> volumes.claimsOf(edit.key()).stream())
                                .anyMatch(claim -> volumes.find(claim.volume())
                                        .filter(it -> !it.spec().isUnrestricted())
                                        .isPresent()));
    }

    /** A new release may have a lower priority, and a stray that is matched to its job can be evicted. */
    private static boolean mayFreeCapacity(RowEdit<String, Allocation> edit) {
        Allocation before = edit.before();
        Allocation after = edit.after();
        return before != null
                && before.live()
                && (after == null
                        || !after.live()
                        || after.release() != before.release()
                        || after.stray() != before.stray()
                        || !after.grant().equals(before.grant()));
    }
}
