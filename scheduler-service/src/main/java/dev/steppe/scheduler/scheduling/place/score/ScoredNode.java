package dev.steppe.scheduler.scheduling.place.score;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.node.NodeUsageTree;
import org.jspecify.annotations.Nullable;

/**
 * A node as it was last scored, or the best that a tree of nodes could score. The better of two sorts first: the one with
 * fewer of the group's allocations, then the one that would be better used, then by {@link #tieBreak}.
 *
 * @param unopened the nodes that this stands for, of which {@code node} is one; null if it stands for that node alone
 */
public record ScoredNode(
        Node node,
        int siblings,
        double packing,
        long tieBreak,
        @Nullable NodeUsageTree unopened) implements Comparable<ScoredNode> {
    private static final long LOW_HALF = 0xffff_ffffL;

    /**
     * Where a job begins in a class. Equal nodes are taken by the high half of this, and then by how far their hash lies
     * beyond its low half. That order is fixed, so that a forecast names the node that the real plan takes. It differs
     * between jobs, so that workers who plan at once open different empty nodes.
     */
    public static long start(JobKey job, String classKey) {
        long jobHash = 31L * job.namespace().hashCode() + job.id().hashCode();
        return NodeUsageTree.mix(jobHash * 0x9e3779b97f4a7c15L + classKey.hashCode());
    }

    /** The lowest tie-break of any hash from {@code leastHash} to {@code mostHash}. */
    public static long tieBreak(long start, long leastHash, long mostHash) {
        long first = start & LOW_HALF;
        long distance = leastHash <= first && first <= mostHash ? 0 : (leastHash - first) & LOW_HALF;
        return (start & ~LOW_HALF) | distance;
    }

    @Override
    public int compareTo(ScoredNode other) {
        if (siblings != other.siblings) {
            return Integer.compare(siblings, other.siblings);
        }
        int byPacking = Double.compare(other.packing, packing);
        if (byPacking != 0) {
            return byPacking;
        }
        return tieBreak != other.tieBreak
                ? Long.compare(tieBreak, other.tieBreak)
                : node.id().compareTo(other.node.id());
    }
}
