package dev.steppe.scheduler.fleet.rebalance;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.scheduling.place.PlacementResult;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove.MoveReason;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/**
 * The cluster as a rebalance's planned steps would leave it. A group's allocations are alike, so only the number that
 * each node gains or loses matters: a step from A to B and one from B to C become a single move.
 */
final class RebalanceDraft {
    static final int MAX_MOVES = 10_000;

    /** Picks dynamic ports, whose numbers do not matter here. */
    private final RandomGenerator random = new SplittableRandom(0);

    private final BooleanSupplier outOfTime;
    private final List<Step> steps = new ArrayList<>();
    private final List<String> emptiedNodeIds = new ArrayList<>();
    private ClusterState state;
    private boolean truncated;

    /** @param moved the allocation on its new node */
    record Step(MovableGroup group, String fromNodeId, Allocation moved, MoveReason reason) {
        List<Object> source() {
            return List.of(group.key(), fromNodeId);
        }

        List<Object> destination() {
            return List.of(group.key(), moved.nodeId());
        }
    }

    RebalanceDraft(ClusterState state, BooleanSupplier outOfTime) {
        this.state = state;
        this.outOfTime = outOfTime;
    }

    ClusterState state() {
        return state;
    }

    List<String> emptiedNodeIds() {
        return emptiedNodeIds;
    }

    boolean truncated() {
        return truncated;
    }

    /** Whether the limits allow so many more steps. If not, the plan is marked as truncated. */
    boolean allows(int moreSteps) {
        truncated |= steps.size() + moreSteps > MAX_MOVES || outOfTime.getAsBoolean();
        return !truncated;
    }

    JobPlacer placer(ClusterState over, MovableGroup group) {
        return new JobPlacer(over, group.job(), random);
    }

    /** Moves the allocation, in the placer, to a node that it fits. */
    static Step step(JobPlacer placer, MovableGroup group, Allocation allocation, Node to, MoveReason reason) {
        placer.release(allocation);
        var found = (PlacementResult.NodeFound) placer.placeOn(group.group(), to);
        return new Step(
                group,
                allocation.nodeId(),
                allocation.withNodeId(found.nodeId()).withGrant(found.grant()),
                reason);
    }

    ClusterState after(ClusterState before, Step step) {
        Transaction tx = new Transaction(before, Instant.EPOCH, random);
        tx.put(step.moved());
        return tx.preview();
    }

    void take(Step step) {
        state = after(state, step);
        steps.add(step);
    }

    /** How many of each group each node has gained or lost. */
    Map<List<Object>, Integer> gains() {
        Map<List<Object>, Integer> gains = new HashMap<>();
        for (Step step : steps) {
            gains.merge(step.source(), -1, Integer::sum);
            gains.merge(step.destination(), 1, Integer::sum);
        }
        gains.values().removeIf(gain -> gain == 0);
        return gains;
    }

    /** The fewest moves that lead to this draft, in the order of its steps. */
    List<RebalanceMove> netMoves() {
        Map<List<Object>, Integer> gains = gains();
        Map<List<Object>, Deque<Allocation>> staying = new HashMap<>();
        Map<List<Object>, Deque<Allocation>> leaving = new HashMap<>();
        for (Step step : steps) {
            if (leaving.putIfAbsent(step.group().key(), new ArrayDeque<>()) == null) {
                step.group().allocations().stream()
                        .sorted(Comparator.comparingInt(Allocation::index))
                        .forEach(it -> staying.computeIfAbsent(
                                        List.of(step.group().key(), it.nodeId()), _ -> new ArrayDeque<>())
                                .push(it));
            }
            if (gains.getOrDefault(step.source(), 0) < 0) {
                gains.merge(step.source(), 1, Integer::sum);
                requireNonNull(leaving.get(step.group().key()))
                        .add(requireNonNull(staying.get(step.source())).pop());
            }
        }
        List<RebalanceMove> moves = new ArrayList<>();
        for (Step step : steps) {
            if (gains.getOrDefault(step.destination(), 0) > 0) {
                gains.merge(step.destination(), -1, Integer::sum);
                moves.add(RebalanceMove.of(
                        requireNonNull(leaving.get(step.group().key())).pop(),
                        step.moved().nodeId(),
                        step.reason(),
                        moves.size()));
            }
        }
        return moves;
    }
}
