package dev.steppe.scheduler.fleet.rebalance;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.JobPlacer;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove.MoveReason;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Empties one node after another into the nodes that still have work, largest allocation first. A node's allocations
 * move only if all of them find room. Jobs that run on every node are no work in this sense.
 */
final class NodePacker {
    private static final Comparator<Amount> BY_SIZE =
            Comparator.comparingLong(Amount::memoryMb).thenComparingLong(Amount::cpu);

    private final RebalanceDraft draft;
    private final Map<List<Object>, MovableGroup> groups;
    private final Set<String> emptyNodeIds = new HashSet<>();

    private NodePacker(ClusterState state, List<MovableGroup> movable, BooleanSupplier outOfTime) {
        this.draft = new RebalanceDraft(state, outOfTime);
        this.groups = movable.stream().collect(Collectors.toMap(MovableGroup::key, it -> it));
        state.nodes().all().stream()
                .filter(node -> workOn(node).isEmpty())
                .forEach(node -> emptyNodeIds.add(node.id()));
    }

    /** The least used nodes need the fewest moves, but to empty a large one may keep several small ones in use. */
    static RebalanceDraft pack(ClusterState state, List<MovableGroup> movable, BooleanSupplier outOfTime) {
        RebalanceDraft leastUsedFirst = new NodePacker(state, movable, outOfTime).packInOrder((_, _) -> 0);
        if (state.nodes().all().stream().map(Node::baseCapacity).distinct().count() == 1) {
            return leastUsedFirst;
        }
        RebalanceDraft smallestFirst = new NodePacker(state, movable, outOfTime)
                .packInOrder(Comparator.comparing(Node::baseCapacity, BY_SIZE));
        return smallestFirst.emptiedNodeIds().size()
                        > leastUsedFirst.emptiedNodeIds().size()
                ? smallestFirst
                : leastUsedFirst;
    }

    private RebalanceDraft packInOrder(Comparator<Node> order) {
        for (int before = -1; before < draft.emptiedNodeIds().size(); ) {
            before = draft.emptiedNodeIds().size();
            AllocationTable allocations = draft.state().allocations();
            draft.state().nodes().all().stream()
                    .sorted(order.thenComparing(
                            node -> allocations.usageOf(node.id()).used(), BY_SIZE))
                    .forEachOrdered(this::tryToEmpty);
        }
        return draft;
    }

    private void tryToEmpty(Node node) {
        List<Allocation> work = workOn(node);
        if (work.isEmpty()
                || !work.stream().allMatch(it -> groups.containsKey(keyOf(it)))
                || !draft.allows(work.size())) {
            return;
        }
        emptyNodeIds.add(node.id());
        List<RebalanceDraft.Step> steps = stepsFor(work);
        if (steps.isEmpty()) {
            emptyNodeIds.remove(node.id());
        } else {
            steps.forEach(draft::take);
            draft.emptiedNodeIds().add(node.id());
        }
    }

    /** Empty unless every allocation finds room. */
    private List<RebalanceDraft.Step> stepsFor(List<Allocation> work) {
        List<RebalanceDraft.Step> steps = new ArrayList<>();
        ClusterState trial = draft.state();
        for (List<Allocation> alike : work.stream()
                .collect(Collectors.groupingBy(NodePacker::keyOf, LinkedHashMap::new, Collectors.toList()))
                .values()) {
            MovableGroup group = requireNonNull(groups.get(keyOf(alike.getFirst())));
            JobPlacer placer = draft.placer(trial, group);
            for (Allocation allocation : alike) {
                if (!group.surges()) {
                    placer.release(allocation);
                }
                Node to = placer.best(group.group(), allocation.index(), emptyNodeIds)
                        .orElse(null);
                if (to == null) {
                    return List.of();
                }
                steps.add(RebalanceDraft.step(placer, group, allocation, to, MoveReason.PACKING));
                trial = draft.after(trial, steps.getLast());
            }
        }
        return steps;
    }

    /** In an order that does not depend on IDs, so that a second run tries what the first did. */
    private List<Allocation> workOn(Node node) {
        return draft.state().allocations().onNode(node.id()).stream()
                .filter(it ->
                        it.live() && !draft.state().releases().specOf(it).type().runsOnEveryNode())
                .sorted(Comparator.comparing((Allocation it) -> it.grant().total(), BY_SIZE.reversed())
                        .thenComparing(Allocation::job)
                        .thenComparing(Allocation::group))
                .toList();
    }

    private static List<Object> keyOf(Allocation allocation) {
        return MovableGroup.keyOf(allocation.job(), allocation.group());
    }
}
