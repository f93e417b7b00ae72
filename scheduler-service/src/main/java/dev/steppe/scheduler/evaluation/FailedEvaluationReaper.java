package dev.steppe.scheduler.evaluation;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Empties the broker's failed queue: each evaluation is marked as failed, and its job gets another try later. */
@Component
public final class FailedEvaluationReaper implements LeaderWatcher {
    static final Duration RETRY_AFTER = Duration.ofSeconds(30);

    private static final Logger LOG = LoggerFactory.getLogger(FailedEvaluationReaper.class);
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private final EvaluationBroker broker;

    public FailedEvaluationReaper(EvaluationBroker broker) {
        this.broker = broker;
    }

    @Override
    public void begin(ClusterState state, Instant now) {}

    @Override
    public boolean wants(StateCommit commit) {
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        for (Optional<EvaluationDelivery> next = broker.dequeueFailed();
                next.isPresent();
                next = broker.dequeueFailed()) {
            EvaluationDelivery delivery = next.get();
            LOG.warn(
                    "Evaluation {} of job {} reached the delivery limit",
                    delivery.evaluation().id(),
                    delivery.evaluation().jobKey());
            commands.run(tx -> fail(tx, delivery));
            broker.ack(delivery.receipt());
        }
        return now.plus(POLL_INTERVAL);
    }

    private long fail(Transaction tx, EvaluationDelivery delivery) {
        Evaluation failed = delivery.evaluation();
        Evaluation retry = tx.put(failed.followUp(tx.newId(), Trigger.FAILED_FOLLOW_UP)
                .withWaitUntil(tx.now().plus(RETRY_AFTER)));
        Evaluation outcome = failed.withStatus(Evaluation.Status.FAILED)
                .withStatusDescription("evaluation reached delivery limit")
                .withNextEval(retry.id());
        return new UpdateEvaluationCommand(outcome, delivery.token(), broker).decide(tx);
    }
}
