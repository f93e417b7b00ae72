package dev.steppe.scheduler.scheduling.place.occupancy;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The cluster as the plan so far would leave it, and a log of which nodes the plan has changed. */
public final class ProposedClusterUsage {
    private final StateTableReadAccess state;
    private final Job job;
    private final AllocationTable allocations;
    private final Map<String, NodeEntry> entries = new HashMap<>();
    private final List<String> changes = new ArrayList<>();
    private final Set<String> released = new HashSet<>();
    private final Map<String, AllocationCountsPerNode> groups = new HashMap<>();
    private final AllocationCountsPerNode wholeJob;

    private record NodeEntry(NodeResourceUsage usage, int revision) {}

    public ProposedClusterUsage(StateTableReadAccess state, Job job) {
        this.state = state;
        this.job = job;
        this.allocations = state.allocations();
        this.wholeJob = new AllocationCountsPerNode(state.nodes(), job.region());
        for (Allocation allocation : allocations.ofJob(job.key())) {
            if (isCounted(allocation)) {
                count(allocation.group(), allocation.nodeId(), 1);
            }
        }
    }

    public NodeResourceUsage usageOf(String nodeId) {
        NodeEntry entry = entries.get(nodeId);
        return entry == null ? allocations.usageOf(nodeId) : entry.usage();
    }

    public AllocationCountsPerNode ofJob() {
        return wholeJob;
    }

    public AllocationCountsPerNode ofGroup(String group) {
        return groups.computeIfAbsent(group, _ -> new AllocationCountsPerNode(state.nodes(), job.region()));
    }

    /** Rises with every change. */
    public int revision() {
        return changes.size();
    }

    /** The revision at which a node last changed, or 0. */
    public int revisionOf(String nodeId) {
        NodeEntry entry = entries.get(nodeId);
        return entry == null ? 0 : entry.revision();
    }

    public Set<String> changedSince(int revision) {
        return new LinkedHashSet<>(changes.subList(revision, changes.size()));
    }

    /** Whether an allocation from before the plan still holds its resources. */
    public boolean holds(Allocation allocation) {
        return allocation.live() && !released.contains(allocation.id());
    }

    /**
     * Whether an allocation counts for distinct constraints and spreads. An allocation on a disconnected node does not,
     * so that it cannot block its own replacement.
     */
    public boolean isCounted(Allocation allocation) {
        return holds(allocation)
                && allocation.status() != ClientStatus.UNKNOWN
                && allocation.job().equals(job.key());
    }

    public void add(String group, String nodeId, Grant grant) {
        count(group, nodeId, 1);
        set(nodeId, usageOf(nodeId).plus(grant));
    }

    public void release(Allocation allocation) {
        if (isCounted(allocation)) {
            count(allocation.group(), allocation.nodeId(), -1);
        }
        if (allocation.live() && released.add(allocation.id())) {
            set(allocation.nodeId(), usageOf(allocation.nodeId()).minus(allocation.grant()));
        }
    }

    public void keep(Allocation allocation) {
        if (released.remove(allocation.id())) {
            count(allocation.group(), allocation.nodeId(), isCounted(allocation) ? 1 : 0);
            set(allocation.nodeId(), usageOf(allocation.nodeId()).plus(allocation.grant()));
        }
    }

    private void count(String group, String nodeId, int delta) {
        wholeJob.add(nodeId, delta);
        ofGroup(group).add(nodeId, delta);
    }

    private void set(String nodeId, NodeResourceUsage usage) {
        changes.add(nodeId);
        entries.put(nodeId, new NodeEntry(usage, changes.size()));
    }
}
