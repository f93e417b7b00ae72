package dev.steppe.scheduler.autoscaling.sizing;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Lifecycle;
import dev.steppe.model.job.Task;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.usage.SizedResource;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What a job's new sizes would give back; negative where they take more. The nodes are an estimate from the totals of the
 * job's node pool: its fullest nodes are kept until they could hold all its work, whatever that work's constraints.
 *
 * @param nodeNames empty for a caller who may not read nodes
 */
record FreedCapacity(long cpu, long memoryMb, int nodes, List<String> nodeNames) {
    private record PoolNode(String name, Amount capacity, Amount used) {
        double load() {
            return Math.max(
                    (double) used.cpu() / Math.max(1, capacity.cpu()),
                    (double) used.memoryMb() / Math.max(1, capacity.memoryMb()));
        }
    }

    static FreedCapacity of(StateTableReadAccess state, Job job, List<SizeProposal> proposals, boolean named) {
        Map<String, Amount> freedByNode = freedByNode(state, job, proposals);
        Amount freed = freedByNode.values().stream().reduce(Amount.ZERO, Amount::plus);
        if (freed.equals(Amount.ZERO)) {
            return new FreedCapacity(0, 0, 0, List.of());
        }
        // What runs on every node does not move, and only makes each node smaller.
        Map<String, Amount> fixed = new HashMap<>();
        state.jobs().onEveryNode().stream()
                .flatMap(it -> state.allocations().ofJob(it.key()).stream())
                .filter(Allocation::live)
                .forEach(it -> fixed.merge(it.nodeId(), it.grant().total(), Amount::plus));
        List<PoolNode> before = new ArrayList<>();
        List<PoolNode> after = new ArrayList<>();
        for (Node node : state.nodes().all()) {
            if (node.schedulable()
                    && (job.nodePool().equals("all") || job.nodePool().equals(node.nodePool()))) {
                Amount own = fixed.getOrDefault(node.id(), Amount.ZERO);
                Amount capacity = node.capacity().minus(own);
                Amount used = state.allocations().usageOf(node.id()).used().minus(own);
                Amount less = freedByNode.getOrDefault(node.id(), Amount.ZERO);
                before.add(new PoolNode(node.name(), capacity, used));
                after.add(
                        job.type().runsOnEveryNode()
                                ? new PoolNode(node.name(), capacity.plus(less), used)
                                : new PoolNode(node.name(), capacity, used.minus(less)));
            }
        }
        Comparator<PoolNode> fullestFirst =
                Comparator.comparingDouble(PoolNode::load).reversed().thenComparing(PoolNode::name);
        before.sort(fullestFirst);
        after.sort(fullestFirst);
        int kept = needed(after);
        int nodes = needed(before) - kept;
        List<String> names = after.stream()
                .skip(kept)
                .limit(named ? Math.max(0, nodes) : 0)
                .map(PoolNode::name)
                .toList();
        return new FreedCapacity(freed.cpu(), freed.memoryMb(), nodes, names);
    }

    /** How many nodes, in this order, hold the work of all. If they do not suffice, more like the last are counted. */
    private static int needed(List<PoolNode> nodes) {
        Amount left = nodes.stream().map(PoolNode::used).reduce(Amount.ZERO, Amount::plus);
        int count = 0;
        for (; count < nodes.size() && (left.cpu() > 0 || left.memoryMb() > 0); count++) {
            left = left.minus(nodes.get(count).capacity());
        }
        if (count == 0) {
            return 0;
        }
        Amount last = nodes.get(count - 1).capacity();
        long more = Math.max(
                Math.ceilDiv(left.cpu(), Math.max(1, last.cpu())),
                Math.ceilDiv(left.memoryMb(), Math.max(1, last.memoryMb())));
        return count + Math.clamp(more, 0, Integer.MAX_VALUE - count);
    }

    /** Leaves out the tasks that run only before or after the others, which mostly share their room. */
    private static Map<String, Amount> freedByNode(StateTableReadAccess state, Job job, List<SizeProposal> proposals) {
        Map<String, List<SizeProposal>> byGroup = proposals.stream()
                .filter(SizeProposal::isChange)
                .filter(it -> new TaskKey(job.key(), it.group(), it.task())
                        .in(job)
                        .map(Task::lifecycle)
                        .map(Lifecycle::sidecar)
                        .orElse(true))
                .collect(Collectors.groupingBy(SizeProposal::group));
        Map<String, Amount> freed = new HashMap<>();
        for (Allocation allocation : state.allocations().ofJob(job.key())) {
            for (SizeProposal change : byGroup.getOrDefault(allocation.group(), List.of())) {
                Grant.TaskShare share = allocation.grant().tasks().get(change.task());
                if (allocation.live() && share != null) {
                    freed.merge(
                            allocation.nodeId(),
                            change.resource() == SizedResource.CPU
                                    ? new Amount(share.cpu() - (long) change.value(), 0, 0)
                                    : new Amount(0, share.memoryMb() - (long) change.value(), 0),
                            Amount::plus);
                }
            }
        }
        return freed;
    }
}
