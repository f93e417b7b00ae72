package dev.steppe.scheduler.fleet.node;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.JobEvaluationRequester;
import dev.steppe.scheduler.store.state.Transaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Stores a changed node, and evaluates the jobs that the change may concern. */
public final class NodeUpdateAndEvaluationWriter {
    /** Nodes often join and fail together, so evaluations wait this long to cover many changes at once. */
    private static final Duration COALESCE_DELAY = Duration.ofMillis(100);

    private NodeUpdateAndEvaluationWriter() {}

    /** The reply to a change of a node. */
    @JsonTypeName("NodeChangesReply")
    public record NodeUpdateResponse(List<String> evalIds, long evalCreateIndex, long nodeModifyIndex, long index) {}

    public static NodeUpdateResponse put(Transaction tx, Node node) {
        tx.put(node);
        return evaluate(tx, node.id());
    }

    /**
     * For a node that an operator gives back to the scheduler. As in Nomad, the jobs whose work on it has ended are
     * evaluated too. Nodes that join and fail by themselves skip those, since a thousand may do so at once.
     */
    public static NodeUpdateResponse putBackInService(Transaction tx, Node node) {
        tx.put(node);
        return evaluateAll(tx, node.id());
    }

    static NodeUpdateResponse evaluateAll(Transaction tx, String nodeId) {
        return evaluate(tx, nodeId, allocation -> !allocation.status().ended() || !isCapped(tx, allocation.job()));
    }

    /** An evaluation would send a finished dispatch back to its parent's queue, only to find nothing to do. */
    private static boolean isCapped(Transaction tx, JobKey key) {
        return tx.jobs()
                .stored(key)
                .filter(job -> tx.jobs().governingSpecOf(job).maxConcurrent() > 0)
                .isPresent();
    }

    /** Evaluates every job that has an unfinished allocation on the node, and every system and sysbatch job. */
    public static NodeUpdateResponse evaluate(Transaction tx, String nodeId) {
        return evaluate(tx, nodeId, allocation -> !allocation.status().ended());
    }

    private static NodeUpdateResponse evaluate(Transaction tx, String nodeId, Predicate<Allocation> concerned) {
        Set<JobKey> jobs = new TreeSet<>();
        tx.jobs().onEveryNode().forEach(job -> jobs.add(job.key()));
        tx.allocations().onNode(nodeId).stream().filter(concerned).forEach(allocation -> jobs.add(allocation.job()));
        List<String> evalIds = new ArrayList<>();
        for (JobKey key : jobs) {
            tx.jobs()
                    .find(key)
                    .ifPresent(job -> evalIds.add(
                            JobEvaluationRequester.request(tx, job, Trigger.NODE_UPDATE, COALESCE_DELAY, nodeId)
                                    .id()));
        }
        long modifyIndex = tx.nodes().find(nodeId).map(Node::modifyIndex).orElse(tx.index());
        return new NodeUpdateResponse(
                evalIds, evalIds.isEmpty() ? 0 : tx.index(), modifyIndex, evalIds.isEmpty() ? modifyIndex : tx.index());
    }

    /** Marks the node's allocations that have no job as lost, since no evaluation will. */
    public static void markOrphansLost(Transaction tx, String nodeId) {
        for (Allocation allocation : tx.allocations().onNode(nodeId)) {
            if (!allocation.status().ended()
                    && tx.jobs().stored(allocation.job()).isEmpty()) {
                tx.put(allocation.lost("alloc is lost since its node is down"));
            }
        }
    }
}
