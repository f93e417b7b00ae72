package dev.steppe.scheduler.fleet.drain;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.node.DrainRecord;
import dev.steppe.model.node.DrainStrategy;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.fleet.node.NodeUpdateAndEvaluationWriter;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.JobEvaluationRequester;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Starts or changes a node's drain or, without a {@code spec}, cancels it.
 *
 * @param markEligible whether a node that is not left draining takes new work again
 * @param accessorId of the caller's token, or empty
 */
public record DrainNodeCommand(
        String id, @Nullable Spec spec, boolean markEligible, Map<String, String> meta, String accessorId)
        implements Command<NodeUpdateAndEvaluationWriter.NodeUpdateResponse> {
    static final String SUBSYSTEM = "Drain";
    static final int META_CHARACTERS = 64 * 1024;

    public DrainNodeCommand(String id, @Nullable Spec spec, boolean markEligible, Map<String, String> meta) {
        this(id, spec, markEligible, meta, "");
    }

    /** A {@code deadline} of 0 means none, and a negative one means at once. */
    @JsonTypeName("DrainNodeSpec")
    public record Spec(Duration deadline, boolean ignoreSystemJobs, boolean surge) {
        public Spec(Duration deadline, boolean ignoreSystemJobs) {
            this(deadline, ignoreSystemJobs, false);
        }
    }

    @Override
    public NodeUpdateAndEvaluationWriter.NodeUpdateResponse decide(Transaction tx) {
        if (meta.entrySet().stream()
                        .mapToLong(it -> it.getKey().length() + it.getValue().length())
                        .sum()
                > META_CHARACTERS) {
            throw Refusal.invalid("a drain's Meta may hold at most " + META_CHARACTERS + " characters");
        }
        Node node = tx.nodes().require(id);
        if (spec != null) {
            // DrainWatcher decides which allocations migrate and when, so their jobs need no evaluation yet.
            tx.put(draining(node, spec, tx.now()));
            abandonSurges(tx, it -> !SurgeTracker.applies(tx, it));
            evaluateBlockedSystemJobs(tx);
            return new NodeUpdateAndEvaluationWriter.NodeUpdateResponse(List.of(), 0, tx.index(), tx.index());
        }
        abandonSurges(tx, _ -> node.drainStrategy() != null);
        Node cancelled = node.drainStrategy() == null
                ? node
                : ended(node, DrainRecord.Status.CANCELED, meta, tx.now())
                        .noting(SUBSYSTEM, "Node drain disabled", tx.now());
        Node changed = markEligible ? cancelled.withSchedulingEligibility(Node.Eligibility.ELIGIBLE) : cancelled;
        return changed.equals(node)
                ? new NodeUpdateAndEvaluationWriter.NodeUpdateResponse(
                        List.of(), 0, node.modifyIndex(), node.modifyIndex())
                : markEligible
                        ? NodeUpdateAndEvaluationWriter.putBackInService(tx, changed)
                        : NodeUpdateAndEvaluationWriter.put(tx, changed);
    }

    /** The originals stay, and their jobs' evaluations stop the replacements. */
    private void abandonSurges(Transaction tx, Predicate<Allocation> which) {
        SurgeTracker.store(
                tx,
                tx.allocations().onNode(id).stream()
                        .filter(Allocation::surging)
                        .filter(which)
                        .map(it -> it.withSurge(null))
                        .toList(),
                Trigger.NODE_DRAIN);
    }

    /**
     * A system job that was blocked on this node no longer needs room there. Without an evaluation, its summary would
     * keep showing a queued allocation.
     */
    private static void evaluateBlockedSystemJobs(Transaction tx) {
        for (StoredJob job : tx.jobs().onEveryNode()) {
            if (tx.evaluations().openOf(job.key()).stream().anyMatch(it -> it.status() == Evaluation.Status.BLOCKED)) {
                JobEvaluationRequester.request(tx, tx.jobs().current(job), Trigger.NODE_DRAIN, Duration.ZERO);
            }
        }
    }

    /** The node with its drain over. It stays ineligible. */
    static Node ended(Node node, DrainRecord.Status how, Map<String, String> meta, Instant now) {
        return node.withDrainStrategy(null).withLastDrain(record(node, how, meta, "", now));
    }

    private Node draining(Node node, Spec wanted, Instant now) {
        DrainRecord record = record(node, DrainRecord.Status.DRAINING, meta, accessorId, now);
        Instant forceDeadline =
                wanted.deadline().isZero() ? null : wanted.deadline().isNegative() ? now : now.plus(wanted.deadline());
        String event = node.drainStrategy() == null ? "Node drain strategy set" : "Node drain strategy updated";
        return node.with()
                .drainStrategy(new DrainStrategy(
                        wanted.deadline(),
                        wanted.ignoreSystemJobs(),
                        forceDeadline,
                        record.startedAt(),
                        wanted.surge()))
                .lastDrain(record)
                .schedulingEligibility(Node.Eligibility.INELIGIBLE)
                .build()
                .noting(SUBSYSTEM, event, now);
    }

    /** A drain in progress keeps its start time and accessor, and keeps its metadata unless new metadata is given. */
    private static DrainRecord record(
            Node node, DrainRecord.Status status, Map<String, String> meta, String accessorId, Instant now) {
        DrainRecord current = node.drainStrategy() == null ? null : node.lastDrain();
        return current == null
                ? new DrainRecord(status, now, now, accessorId, meta)
                : new DrainRecord(
                        status, current.startedAt(), now, current.accessorId(), meta.isEmpty() ? current.meta() : meta);
    }
}
