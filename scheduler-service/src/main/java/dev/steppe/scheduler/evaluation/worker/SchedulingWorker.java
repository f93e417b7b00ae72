package dev.steppe.scheduler.evaluation.worker;

import dev.steppe.model.Ids;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.scheduler.evaluation.EvaluationDelivery;
import dev.steppe.scheduler.evaluation.WorkerEvaluationWriter;
import dev.steppe.scheduler.evaluation.plan.PlanQueue;
import dev.steppe.scheduler.scheduling.PlanResult;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.scheduling.SchedulingResult;
import dev.steppe.scheduler.store.state.ClusterState;
import java.time.Duration;
import java.time.InstantSource;
import java.util.function.LongFunction;
import java.util.random.RandomGenerator;

/**
 * Processes one delivered evaluation: plans, submits the plan, plans again if it was not fully applied, and stores the
 * outcome.
 *
 * @param awaitState gives this replica's state once it has reached an index
 */
public record SchedulingWorker(
        WorkerToLeaderClient leader,
        LongFunction<ClusterState> awaitState,
        InstantSource clock,
        RandomGenerator random) {
    /** After so many plans in a row of which nothing was applied, the job goes to the back of the queue. */
    static final int MAX_ATTEMPTS_WITHOUT_PROGRESS = 10;

    private static final Duration RETRY_AFTER = Duration.ofMillis(250);

    /** If this throws, the delivery is still outstanding. */
    public void process(EvaluationDelivery delivery) {
        Evaluation evaluation = delivery.evaluation();
        ClusterState state = awaitState.apply(delivery.waitIndex());
        boolean collided = false;
        int attemptsWithoutProgress = 0;
        while (attemptsWithoutProgress < MAX_ATTEMPTS_WITHOUT_PROGRESS) {
            SchedulingResult decision = collided
                    ? Scheduler.scheduleAgain(state, evaluation, clock.instant(), random.nextLong())
                    : Scheduler.schedule(state, evaluation, clock.instant(), random.nextLong());
            PlanResult result = decision.plan().isEmpty()
                    ? null
                    : leader.submit(new PlanQueue.PlanSubmission(decision.plan(), delivery.token()));
            if (result == null || result.complete()) {
                leader.updateAndAck(delivery, outcome(delivery, decision, state.index()));
                return;
            }
            attemptsWithoutProgress = result.allocIndex() == 0 ? attemptsWithoutProgress + 1 : 0;
            collided |= !result.rejectedNodes().isEmpty();
            state = awaitState.apply(result.refreshIndex());
        }
        leader.updateAndAck(delivery, failWithRetry(delivery));
    }

    private Evaluation outcome(EvaluationDelivery delivery, SchedulingResult decision, long snapshotIndex) {
        Evaluation evaluation = delivery.evaluation();
        Evaluation done = evaluation
                .with()
                .status(Evaluation.Status.COMPLETE)
                .statusDescription("")
                .deploymentId(decision.deploymentId().isEmpty() ? evaluation.deploymentId() : decision.deploymentId())
                .failedTgAllocs(decision.failures())
                .queuedAllocations(decision.queued())
                .snapshotIndex(snapshotIndex)
                .build();
        if (decision.failures().isEmpty()) {
            return done;
        }
        if (evaluation.triggeredBy() == Trigger.QUEUED_ALLOCS) {
            return done.withStatus(Evaluation.Status.BLOCKED).withStatusDescription(evaluation.statusDescription());
        }
        Evaluation blocked = decision.blockedFollowUp(evaluation, Ids.next(random));
        leader.create(WorkerEvaluationWriter.EvaluationWriteRequest.of(blocked, delivery));
        return done.withBlockedEval(blocked.id());
    }

    private Evaluation failWithRetry(EvaluationDelivery delivery) {
        Evaluation retry = delivery.evaluation()
                .followUp(Ids.next(random), Trigger.MAX_PLAN_ATTEMPTS)
                .withWaitUntil(clock.instant().plus(RETRY_AFTER));
        leader.create(WorkerEvaluationWriter.EvaluationWriteRequest.of(retry, delivery));
        return delivery.evaluation()
                .withStatus(Evaluation.Status.FAILED)
                .withStatusDescription("maximum attempts reached (" + MAX_ATTEMPTS_WITHOUT_PROGRESS + ")")
                .withNextEval(retry.id());
    }
}
