package dev.steppe.scheduler.evaluation.blocked;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.scheduler.evaluation.BlockedEvaluation;
import dev.steppe.scheduler.scheduling.BlockedJobPlacementChecks;
import dev.steppe.scheduler.scheduling.PlanApplier;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.scheduling.SchedulingResult;
import dev.steppe.scheduler.scheduling.place.FreedCapacityIndex;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One pass over the blocked evaluations, in priority order. Each gets a quick test against the nodes that gained
 * capacity and, if it passes, a dry run of the real scheduler. The dry run's plan is applied to a private copy of the
 * state, so the next evaluation sees only the capacity that is left.
 */
final class BlockedEvaluationUnblockPass {
    private static final Logger LOG = LoggerFactory.getLogger(BlockedEvaluationUnblockPass.class);
    /** Effort is counted in nodes and allocations that were looked at. Each takes very roughly this long. */
    private static final Duration TIME_PER_EFFORT = Duration.ofNanos(1_000);

    private static final int EFFORT_PER_PLAN = 20;
    private static final int MIN_EFFORT_FOR_PAUSE = 10_000;
    private static final int MAX_EFFORT_FOR_PAUSE = 200_000;
    /** The most evaluations that one pass unblocks. The rest are left to the pass that follows their outcomes. */
    private static final int MAX_UNBLOCKED = 256;

    private final ClusterState committed;
    private final List<FreedCapacityIndex.Gain> gained;
    private final FreedCapacityIndex freedCapacity;
    private final Instant now;
    private final RandomGenerator random;
    private final List<Evaluation> chosen = new ArrayList<>();
    private FreedCapacityIndex remainingCapacity;
    private ClusterState projected;
    private long effort;

    private BlockedEvaluationUnblockPass(ClusterState state, NodeCapacityGainTracker gains, long since, Instant now) {
        this.committed = state;
        this.gained = gains.since(since, state);
        this.freedCapacity = new FreedCapacityIndex(state, gained);
        this.now = now;
        this.random = new SplittableRandom(state.index());
        this.remainingCapacity = freedCapacity;
        this.projected = state;
        this.effort = gained.size();
    }

    /** @param blockedEvaluations in priority order */
    static BlockedEvaluationUnblockPass over(
            List<BlockedEvaluation> blockedEvaluations,
            ClusterState state,
            NodeCapacityGainTracker gains,
            Instant now) {
        long since = gains.latest();
        for (BlockedEvaluation blocked : blockedEvaluations) {
            if (gains.quotaGainedSince(blocked.checkedUpTo, blocked.evaluation.namespace(), state)) {
                blocked.checkEveryNode();
            }
            since = Math.min(since, blocked.checkedUpTo);
        }
        BlockedEvaluationUnblockPass pass = new BlockedEvaluationUnblockPass(state, gains, since, now);
        for (BlockedEvaluation blocked : blockedEvaluations) {
            if (pass.chosen.size() == MAX_UNBLOCKED) {
                break;
            }
            if (blocked.checkedUpTo < gains.latest()) {
                pass.consider(blocked);
            }
        }
        return pass;
    }

    List<Evaluation> chosen() {
        return chosen;
    }

    /** How long to wait before the next pass, so that steady churn under large jobs does not occupy a core. */
    Duration pauseAfter() {
        return effort < MIN_EFFORT_FOR_PAUSE
                ? Duration.ZERO
                : TIME_PER_EFFORT.multipliedBy(Math.min(effort, MAX_EFFORT_FOR_PAUSE));
    }

    private void consider(BlockedEvaluation blocked) {
        try {
            if (wouldMakeProgress(blocked)) {
                chosen.add(blocked.evaluation);
            }
        } catch (RuntimeException | StackOverflowError e) {
            // The broker limits the attempts on a job that cannot be planned. Here the job would hold up every job
            // behind it.
            LOG.warn("Evaluation {} could not be tried, and is left to a worker", blocked.evaluation.id(), e);
            chosen.add(blocked.evaluation);
        }
    }

    private boolean wouldMakeProgress(BlockedEvaluation blocked) {
        BlockedJobPlacementChecks placements = pendingPlacementsOf(blocked);
        if (placements.mightUse(freedCapacity, blocked.checkedUpTo)) {
            if (!chosen.isEmpty()) {
                // A failure here does not advance checkedUpTo: the jobs already chosen may not take the capacity after
                // all.
                return placements.mightUse(remainingCapacity, blocked.checkedUpTo)
                        && dryRun(blocked.evaluation, placements);
            }
            if (dryRun(blocked.evaluation, placements)) {
                return true;
            }
        }
        blocked.checkedUpTo = committed.index();
        return false;
    }

    private BlockedJobPlacementChecks pendingPlacementsOf(BlockedEvaluation blocked) {
        if (blocked.pendingPlacements == null) {
            blocked.pendingPlacements = BlockedJobPlacementChecks.of(committed, blocked.evaluation, now);
            effort += blocked.pendingPlacements.size();
        }
        return blocked.pendingPlacements;
    }

    /** Whether a worker would do anything for the job, if only to find that it needs nothing any more. */
    private boolean dryRun(Evaluation evaluation, BlockedJobPlacementChecks placements) {
        SchedulingResult decision = Scheduler.schedule(projected, evaluation, now, random.nextLong());
        effort += EFFORT_PER_PLAN + placements.size() + projected.nodes().all().size();
        if (decision.plan().isEmpty()) {
            return decision.failures().isEmpty();
        }
        Transaction copy = new Transaction(projected, now, random);
        PlanApplier.apply(copy, decision.plan());
        projected = copy.preview();
        remainingCapacity = new FreedCapacityIndex(projected, gained);
        return true;
    }
}
