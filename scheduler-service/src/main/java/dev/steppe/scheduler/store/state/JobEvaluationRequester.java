package dev.steppe.scheduler.store.state;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import java.time.Duration;
import java.time.Instant;

/** Asks for a job to be evaluated, and reuses a pending evaluation where it can. */
public final class JobEvaluationRequester {
    private JobEvaluationRequester() {}

    /**
     * Makes sure that a job is evaluated against this transaction's changes. An evaluation with the same trigger that
     * is still pending is rewritten at this index instead, so a storm of changes queues only one. A rewritten
     * evaluation stays pending if its plan was made from an earlier state.
     *
     * @param batchWindow how long a new evaluation waits for further changes with the same trigger
     */
    public static Evaluation request(Transaction tx, Job job, Trigger trigger, Duration batchWindow) {
        return request(tx, job, trigger, batchWindow, "");
    }

    /** @param nodeId the node that changed; an evaluation that is reused keeps naming the first such node */
    public static Evaluation request(Transaction tx, Job job, Trigger trigger, Duration batchWindow, String nodeId) {
        Instant latest = tx.now().plus(batchWindow);
        for (Evaluation open : tx.evaluations().openOf(job.key())) {
            Instant due = requireNonNullElse(open.waitUntil(), latest);
            if (open.status() == Evaluation.Status.PENDING && open.triggeredBy() == trigger && !due.isAfter(latest)) {
                return open.modifyIndex() == tx.index() ? open : tx.put(open);
            }
        }
        return tx.put(Evaluation.of(tx.newId(), job, trigger)
                .withNodeId(nodeId)
                .withWaitUntil(batchWindow.isZero() ? null : latest));
    }
}
