package dev.steppe.scheduler.fleet.rebalance;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.fleet.drain.DrainMigrationBudget;
import dev.steppe.scheduler.fleet.drain.SurgeTracker;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFitChecker;
import dev.steppe.scheduler.scheduling.reconcile.rules.AllocationStatusPredicates;
import dev.steppe.scheduler.scheduling.reconcile.rules.DeploymentRules;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.DesiredTransition.SurgeStage;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove.MoveStatus;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out, from one state, which moves of the rebalance have ended and which may begin now. */
final class RebalanceStepPlanner {
    /** How long the waiting moves are kept while none is under way, as behind a paused deployment. */
    private static final Duration STALL_LIMIT = Duration.ofMinutes(10);

    /** Added to a group's healthy deadline, for the original to stop and its replacement to be placed. */
    private static final Duration START_ALLOWANCE = Duration.ofMinutes(10);

    private final StateTableReadAccess state;
    private final Instant now;
    private final SurgeTracker surges;
    private final List<RebalanceMove> moves = new ArrayList<>();
    private final List<Allocation> allocations = new ArrayList<>();
    private final Map<JobKey, Map<String, Allocation>> replacements = new HashMap<>();
    private final Map<JobKey, JobPlacer> placers = new HashMap<>();
    private final Map<JobKey, QuotaLedger> quotas = new HashMap<>();
    private final Map<List<Object>, DrainMigrationBudget> budgets = new HashMap<>();

    /** The groups of which no more may move for now. */
    private final Set<List<Object>> paced = new HashSet<>();

    private final Set<List<Object>> failed = new HashSet<>();

    /** The room on each node that earlier moves have yet to take. A later move must leave it to them. */
    private final Map<String, Amount> promised = new HashMap<>();

    private final List<RebalanceMove> waiting = new ArrayList<>();
    private final List<RebalanceMove> withoutRoom = new ArrayList<>();
    private boolean anyMoving;
    private Instant nextCheck = LeaderWatcher.NEVER;

    RebalanceStepPlanner(StateTableReadAccess state, Instant now) {
        this.state = state;
        this.now = now;
        this.surges = new SurgeTracker(state);
        if (state.nodeCredentials().recovering()) {
            return;
        }
        List<RebalanceMove> open = RebalanceMove.open(state);
        open.stream().filter(it -> it.status() == MoveStatus.MOVING).forEach(this::follow);
        open.stream().filter(it -> it.status() == MoveStatus.WAITING).forEach(this::tryToBegin);
        if (!anyMoving && moves.isEmpty() && !waiting.isEmpty()) {
            giveUpIfStalled();
        }
    }

    /** The moves whose status changes, as they are to be stored. */
    List<RebalanceMove> moves() {
        return moves;
    }

    /** The allocations that change, as they are to be stored. */
    List<Allocation> allocations() {
        return allocations;
    }

    Instant nextCheck() {
        return nextCheck;
    }

    static boolean isDraining(StateTableReadAccess state, Allocation allocation) {
        return state.nodes().find(allocation.nodeId()).map(Node::drainStrategy).isPresent();
    }

    private void follow(RebalanceMove move) {
        Allocation original = state.allocations().rows().get(move.allocationId());
        Allocation replacement = replacementOf(move);
        if (original != null && original.surging()) {
            followSurge(move, original, replacement);
        } else if (original != null && original.live() && !original.transition().migrate()) {
            skip(move, "a drain, a disconnection or a change to its job came between");
        } else if (original != null && original.live()) {
            await(move, original, null);
        } else if (replacement == null || replacement.desired() != DesiredStatus.RUN) {
            fail(move, "it has stopped, and has no replacement");
        } else if (!replacement.live() || AllocationStatusPredicates.foundUnhealthy(replacement)) {
            fail(move, "its replacement did not become healthy");
        } else if (surges.isHealthy(replacement)) {
            arrive(move, replacement);
        } else {
            await(move, replacement, replacement);
        }
    }

    private void followSurge(RebalanceMove move, Allocation original, @Nullable Allocation replacement) {
        if (isDraining(state, original)) {
            skip(move, "its node is being drained");
            return;
        }
        Allocation next = surges.advanced(original);
        if (!next.live()) {
            allocations.add(next);
            arrive(move, state.allocations().require(next.lineage().nextId()));
        } else if (!next.surging()) {
            allocations.add(next);
            skip(move, "its job has changed");
        } else if (next.transition().surge() != SurgeStage.STARTING) {
            allocations.add(original.withSurge(null));
            fail(move, "it " + next.desiredDescription());
        } else if (!await(move, original, replacement)) {
            allocations.add(original.withSurge(null));
        }
    }

    /** Returns false if the move has failed, since its time is up. */
    private boolean await(RebalanceMove move, Allocation subject, @Nullable Allocation replacement) {
        Instant deadline = move.updatedAt()
                .plus(START_ALLOWANCE)
                .plus(DrainMigrationBudget.strategyOf(state.releases().groupOf(subject))
                        .healthyDeadline());
        if (!now.isBefore(deadline)) {
            fail(move, "its replacement was not healthy in time");
            return false;
        }
        anyMoving = true;
        checkAgainBy(deadline);
        if (replacement == null || !replacement.live()) {
            promised.merge(move.toNodeId(), subject.grant().total(), Amount::plus);
        }
        return true;
    }

    private void arrive(RebalanceMove move, Allocation replacement) {
        moves.add(
                replacement.nodeId().equals(move.toNodeId())
                        ? move.ended(MoveStatus.DONE, "")
                        : move.ended(MoveStatus.FAILED, "other work took its room, so it was placed elsewhere"));
    }

    private void tryToBegin(RebalanceMove move) {
        Allocation original = state.allocations().rows().get(move.allocationId());
        StoredJob job = state.jobs().stored(move.job()).orElse(null);
        Node to = state.nodes().rows().get(move.toNodeId());
        if (failed.contains(groupOf(move))) {
            skip(move, "an earlier move of its group failed");
        } else if (original == null || !MovableGroup.isUndisturbed(state, original)) {
            skip(move, "it has ended, or is moving for another reason");
        } else if (job == null || MovableGroup.awaitsRollout(state, job, original)) {
            skip(move, "its job has changed");
        } else if (to == null || !to.schedulable()) {
            skip(move, "the node that it was to move to takes no work");
        } else {
            marked(move, job, original, to)
                    .ifPresentOrElse(
                            marked -> {
                                allocations.add(marked);
                                moves.add(move.withStatus(MoveStatus.MOVING));
                            },
                            () -> waiting.add(move));
            promised.merge(to.id(), original.grant().total(), Amount::plus);
        }
    }

    /** The original marked to move, if it may now. */
    private Optional<Allocation> marked(RebalanceMove move, StoredJob stored, Allocation original, Node to) {
        Deployment deployment = DeploymentRules.currentOf(state, stored);
        if (paced.contains(groupOf(move))
                || original.status() != ClientStatus.RUNNING
                || state.allocations().isSurgeReplacement(original)
                || (deployment != null && deployment.active())) {
            paced.add(groupOf(move));
            return Optional.empty();
        }
        TaskGroup group = state.releases().groupOf(original);
        if (!fits(original, group, to)) {
            withoutRoom.add(move);
            return Optional.empty();
        }
        Amount wanted = state.allocations()
                .usageOf(to.id())
                .used()
                .plus(promised.getOrDefault(to.id(), Amount.ZERO))
                .plus(original.grant().total());
        // Which devices an earlier move will take is not known before it is placed.
        boolean mayTakePromisedDevice = promised.containsKey(to.id())
                && !original.grant().total().named().isEmpty();
        if (mayTakePromisedDevice || NodeFitChecker.shortfall(to.baseCapacity(), wanted) != null) {
            return Optional.empty();
        }
        DrainMigrationBudget budget = budgets.computeIfAbsent(
                groupOf(move),
                _ -> new DrainMigrationBudget(
                        state,
                        stored,
                        state.jobs().current(stored).group(move.group()).orElseThrow(),
                        now));
        Optional<Allocation> marked = budget.tryMove(original);
        if (marked.isEmpty()) {
            paced.add(groupOf(move));
            checkAgainBy(budget.nextChange());
        }
        return marked;
    }

    private boolean fits(Allocation original, TaskGroup group, Node to) {
        Job spec = state.releases().specOf(original);
        QuotaLedger quota =
                quotas.computeIfAbsent(original.job(), job -> state.quotas().ledgerOf(job.namespace(), spec.region()));
        JobPlacer placer = placers.computeIfAbsent(
                original.job(), _ -> new JobPlacer(state, spec, quota, new SplittableRandom(0)));
        boolean stopsFirst = !SurgeTracker.applies(state, original);
        if (stopsFirst) {
            placer.release(original);
        }
        if (stopsFirst && quota != null) {
            quota.release(original);
        }
        boolean fits = placer.fits(group, original.index(), to);
        placer.keep(original);
        if (stopsFirst && quota != null) {
            quota.add(original);
        }
        return fits;
    }

    private void giveUpIfStalled() {
        Instant limit = Rebalance.latest(state).orElseThrow().updatedAt().plus(STALL_LIMIT);
        if (paced.isEmpty() && !withoutRoom.isEmpty()) {
            withoutRoom.forEach(move -> skip(
                    move,
                    "the node that it was to move to"
                            + (quotas.containsKey(move.job()) ? ", or its namespace's quota," : "")
                            + " has no room for it"));
        } else if (now.isBefore(limit)) {
            checkAgainBy(limit);
        } else {
            waiting.forEach(
                    move -> skip(move, "no move could begin for %d minutes".formatted(STALL_LIMIT.toMinutes())));
        }
    }

    private @Nullable Allocation replacementOf(RebalanceMove move) {
        return replacements
                .computeIfAbsent(
                        move.job(),
                        job -> state.allocations().ofJob(job).stream()
                                .collect(Collectors.toMap(
                                        it -> it.lineage().previousId(),
                                        it -> it,
                                        BinaryOperator.maxBy(Comparator.comparingLong(Allocation::createIndex)))))
                .get(move.allocationId());
    }

    private void skip(RebalanceMove move, String why) {
        moves.add(move.ended(MoveStatus.SKIPPED, why));
    }

    private void fail(RebalanceMove move, String why) {
        moves.add(move.ended(MoveStatus.FAILED, why));
        failed.add(groupOf(move));
    }

    private void checkAgainBy(Instant time) {
        nextCheck = Collections.min(List.of(nextCheck, time));
    }

    private static List<Object> groupOf(RebalanceMove move) {
        return MovableGroup.keyOf(move.job(), move.group());
    }
}
