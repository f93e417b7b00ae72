package dev.steppe.scheduler.evaluation.blocked;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.evaluation.BlockedEvaluation;
import dev.steppe.scheduler.evaluation.EvaluationBroker;
import dev.steppe.scheduler.scheduling.BlockedJobPlacementChecks;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Makes a blocked evaluation pending again when a plan for its job would make progress, by priority and then by age.
 * The other blocked evaluations are not rewritten.
 *
 * <p>No wake-up is lost. Each {@link BlockedEvaluation} records the index up to which capacity gains (see {@link
 * NodeCapacityGainTracker}) are known to be of no use to it, and only a check against committed state advances that index.
 * So capacity that is freed during planning is noticed, and so is capacity that an unblocked job did not take. A new
 * leader has no history of gains, and checks every blocked evaluation against every node.
 */
@Component
public final class BlockedEvaluationWatcher implements LeaderWatcher {
    /**
     * How long freed capacity is reserved for unblocked jobs. A worker may have died, and its job must not hold up the
     * rest.
     */
    static final Duration RESERVATION_TIME = Duration.ofSeconds(1);

    private final NavigableMap<Evaluation, BlockedEvaluation> blockedEvaluations =
            new TreeMap<>(BlockedEvaluation.PRIORITY_ORDER);
    /** The priority of each unblocked evaluation that has no outcome yet, by its ID. */
    private final Map<String, Integer> unblocked = new HashMap<>();

    private NodeCapacityGainTracker gains = new NodeCapacityGainTracker(0);
    private Instant reservationEnds = Instant.MIN;
    private Instant nextPassAt = Instant.MIN;

    @Override
    public void begin(ClusterState state, Instant now) {
        gains = new NodeCapacityGainTracker(state.index());
        blockedEvaluations.clear();
        state.evaluations().blocked().forEach(it -> blockedEvaluations.put(it, new BlockedEvaluation(it)));
        unblocked.clear();
        state.evaluations().pending().stream()
                .filter(it -> it.triggeredBy() == Trigger.QUEUED_ALLOCS)
                .forEach(it -> unblocked.put(it.id(), it.priority()));
        reservationEnds = now.plus(RESERVATION_TIME);
        nextPassAt = now;
    }

    @Override
    public boolean wants(StateCommit commit) {
        return !commit.after().evaluations().blocked().isEmpty()
                || NodeCapacityGainTracker.mayGainIn(commit)
                || commit.edits(EvaluationTable.TABLE).stream()
                        .anyMatch(edit -> edit.latest().triggeredBy() == Trigger.QUEUED_ALLOCS);
    }

    @Override
    public boolean observe(StateCommit commit) {
        gains.observe(commit);
        boolean due = gains.latest() == commit.index()
                || (EvaluationBroker.isPaused(commit.before()) && !EvaluationBroker.isPaused(commit.after()));
        for (RowEdit<String, Evaluation> edit : commit.edits(EvaluationTable.TABLE)) {
            due |= trackEvaluation(edit, commit);
        }
        if (blockedEvaluations.isEmpty()) {
            return false;
        }
        ClusterState state = commit.after();
        commit.edits(JobTable.TABLE).forEach(edit -> invalidatePlacements(edit.key(), false, state));
        for (RowEdit<String, Deployment> edit : commit.edits(DeploymentTable.TABLE)) {
            // A deployment that is held back has its job place an older release, which may fit.
            Deployment before = edit.before();
            due |= invalidatePlacements(
                    edit.latest().jobKey(),
                    before != null && before.status() != edit.latest().status(),
                    state);
        }
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            // Once an allocation is collected, its slot may be filled with another release than its own.
            // One that turns unhealthy halts its group's updates, which an all_at_once job then no longer waits for.
            boolean checkEveryNode = edit.after() == null
                    || (!isUnhealthy(edit.before()) && isUnhealthy(edit.after()))
                    || (countsForDistinctConstraints(edit.before()) && !countsForDistinctConstraints(edit.after()));
            due |= invalidatePlacements(edit.latest().job(), checkEveryNode, state);
        }
        return due;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        if (blockedEvaluations.isEmpty() || EvaluationBroker.isPaused(state)) {
            return NEVER;
        }
        if (now.isBefore(nextPassAt)) {
            return nextPassAt;
        }
        if (!now.isBefore(reservationEnds)) {
            unblocked.clear();
        }
        int reservedPriority = unblocked.values().stream().max(Integer::compare).orElse(Integer.MIN_VALUE);
        List<BlockedEvaluation> eligible = blockedEvaluations.values().stream()
                .takeWhile(blocked -> blocked.evaluation.priority() > reservedPriority)
                .toList();
        BlockedEvaluationUnblockPass pass = BlockedEvaluationUnblockPass.over(eligible, state, gains, now);
        nextPassAt = now.plus(pass.pauseAfter());
        if (!pass.chosen().isEmpty()) {
            reservationEnds = unblocked.isEmpty() ? now.plus(RESERVATION_TIME) : reservationEnds;
            wake(pass.chosen(), commands);
        }
        return unblocked.isEmpty() ? NEVER : reservationEnds;
    }

    /**
     * Keeps the map in step with the blocked evaluations in the state. Returns whether the edit calls for an unblock
     * pass.
     */
    private boolean trackEvaluation(RowEdit<String, Evaluation> edit, StateCommit commit) {
        Evaluation before = edit.before();
        Evaluation after = edit.after();
        if (before != null && before.status() == Evaluation.Status.BLOCKED) {
            blockedEvaluations.remove(before);
        }
        if (after != null && after.status() == Evaluation.Status.PENDING) {
            return false;
        }
        boolean due = unblocked.remove(edit.key()) != null;
        if (after != null && after.status() == Evaluation.Status.BLOCKED) {
            BlockedEvaluation blocked = new BlockedEvaluation(after);
            if (AllocationTable.scopeOfJob(after.jobKey()).indexIn(commit.after()) > after.snapshotIndex()
                    && !commit.after().allocations().ofJob(after.jobKey()).isEmpty()) {
                blocked.checkEveryNode();
            }
            // Computed now, so that the first capacity gain need not wait for thousands of reconciliations.
            blocked.pendingPlacements = BlockedJobPlacementChecks.of(commit.after(), after, commit.time());
            blockedEvaluations.put(after, blocked);
            due |= blocked.checkedUpTo < gains.latest();
        }
        return due;
    }

    /**
     * Drops the job's cached pending placements. Returns whether the job is blocked and must be checked against every
     * node.
     */
    private boolean invalidatePlacements(JobKey job, boolean checkEveryNode, ClusterState state) {
        boolean due = false;
        for (Evaluation open : state.evaluations().openOf(job)) {
            BlockedEvaluation blocked = blockedEvaluations.get(open);
            if (blocked != null) {
                blocked.pendingPlacements = null;
                if (checkEveryNode) {
                    blocked.checkEveryNode();
                    due = true;
                }
            }
        }
        return due;
    }

    private static boolean countsForDistinctConstraints(@Nullable Allocation allocation) {
        return allocation != null && allocation.live() && allocation.status() != ClientStatus.UNKNOWN;
    }

    private static boolean isUnhealthy(@Nullable Allocation allocation) {
        return allocation != null && AllocationStatusPredicates.foundUnhealthy(allocation);
    }

    private void wake(List<Evaluation> evaluations, StateCommandSubmitter commands) {
        for (Evaluation evaluation : evaluations) {
            blockedEvaluations.remove(evaluation);
            unblocked.put(evaluation.id(), evaluation.priority());
        }
        commands.run(tx -> unblock(tx, evaluations));
    }

    private static long unblock(Transaction tx, List<Evaluation> evaluations) {
        for (Evaluation seen : evaluations) {
            tx.evaluations()
                    .find(seen.id())
                    .filter(evaluation -> evaluation.status() == Evaluation.Status.BLOCKED)
                    .ifPresent(evaluation -> tx.put(evaluation.withStatus(Evaluation.Status.PENDING)));
        }
        return tx.index();
    }
}
