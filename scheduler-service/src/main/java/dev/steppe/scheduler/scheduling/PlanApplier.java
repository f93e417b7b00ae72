package dev.steppe.scheduler.scheduling;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.scheduling.place.feasibility.VolumeChecker;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.state.Transaction;
import java.util.List;
import java.util.Optional;

/**
 * Commits as much of a plan as is still valid. Workers plan concurrently against states that may be out of date, and
 * this is where their conflicts are found.
 *
 * <p>It runs inside a command on the writer's thread, so plans are checked one at a time against the newest state. The
 * caller has already checked the evaluation's token.
 *
 * <p>The whole plan is rejected if the job's release or deployment has changed, or if allocations of the job were
 * created or have reconnected since. Otherwise {@link PlanValidator} checks each step, so that no placement overcommits
 * a node or a volume, passes a quota or takes a name that is held. The steps that pass are committed, except that an {@code all_at_once} job gets
 * all of them or none. An incomplete result tells the worker which index to catch up to before it plans again.
 */
public final class PlanApplier {
    private PlanApplier() {}

    public static PlanResult apply(Transaction tx, Plan plan) {
        long lastIndex = tx.index() - 1;
        Optional<ConcurrentlyClaimedAllocationNames> claims = plan.basis().holdsIn(tx)
                ? ConcurrentlyClaimedAllocationNames.since(tx, plan.basis())
                : Optional.empty();
        if (claims.isEmpty()) {
            return new PlanResult(false, List.of(), 0, lastIndex);
        }
        PlanValidator validator = new PlanValidator(tx, plan, claims.get());
        plan.amendments().forEach(validator::amend);
        plan.placements().forEach(validator::place);
        boolean allAtOnce =
                tx.jobs().find(plan.basis().job()).filter(Job::allAtOnce).isPresent();
        if (allAtOnce && !validator.complete()) {
            return new PlanResult(false, validator.rejectedNodes(), 0, lastIndex);
        }

        validator.rows().forEach(tx::put);
        validator.claimants().forEach(placed -> VolumeChecker.claim(tx, placed));
        validator
                .preemptedJobs()
                .forEach(key -> tx.jobs().find(key).ifPresent(job -> tx.evaluate(job, Trigger.PREEMPTION)));
        plan.followUps().forEach(tx::put);
        List<Evaluation> needless = plan.needlessFollowUps().stream()
                .flatMap(id -> tx.evaluations().find(id).stream())
                .filter(it -> !it.ended())
                .toList();
        needless.forEach(it -> tx.put(it.withStatus(Evaluation.Status.CANCELED)
                .withStatusDescription("canceled as it has nothing left to wait for")));
        if (plan.deployment() != null) {
            DeploymentRules.start(tx, plan.deployment());
        }
        boolean changed = !validator.rows().isEmpty()
                || !plan.followUps().isEmpty()
                || !needless.isEmpty()
                || plan.deployment() != null;
        long catchUpTo = changed ? tx.index() : lastIndex;
        return new PlanResult(
                validator.complete(),
                validator.rejectedNodes(),
                changed ? tx.index() : 0,
                validator.complete() ? 0 : catchUpTo);
    }
}
