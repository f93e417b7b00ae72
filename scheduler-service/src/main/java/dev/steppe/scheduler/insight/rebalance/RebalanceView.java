package dev.steppe.scheduler.insight.rebalance;

import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.SurgeRules;
import dev.steppe.scheduler.fleet.drain.DrainMigrationBudget;
import dev.steppe.scheduler.fleet.rebalance.MovableGroup;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove.MoveStatus;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A rebalance, or the preview of one. {@code docs/how-to/rebalance.md} describes each field.
 *
 * @param id empty if nothing was started
 * @param hidden how many entries are left out because the caller may not read their jobs
 */
record RebalanceView(
        String id,
        boolean dryRun,
        boolean pack,
        Rebalance.RebalanceStatus status,
        Map<String, Long> totals,
        List<MoveView> moves,
        List<EmptiedNode> emptiedNodes,
        List<GroupNote> warnings,
        List<GroupNote> leftAlone,
        int hidden,
        boolean truncated,
        long index) {
    record MoveView(
            String namespace,
            String jobId,
            String group,
            String name,
            String allocId,
            String fromNodeId,
            String fromNodeName,
            String toNodeId,
            String toNodeName,
            RebalanceMove.MoveReason reason,
            MoveStatus status,
            String description) {}

    record EmptiedNode(String id, String name) {}

    record GroupNote(String namespace, String jobId, String group, String text) {}

    /** @param leftAlone known only to the request that planned the rebalance */
    static RebalanceView of(
            ClusterState state,
            Rebalance rebalance,
            Collection<RebalanceMove> moves,
            List<MovableGroup> leftAlone,
            boolean dryRun,
            Predicate<String> readable) {
        List<RebalanceMove> shown = moves.stream()
                .filter(it -> readable.test(it.job().namespace()))
                .sorted(Comparator.comparingInt(RebalanceMove::order))
                .toList();
        List<GroupNote> notes = leftAlone.stream()
                .filter(it -> readable.test(it.job().namespace()))
                .map(it -> new GroupNote(
                        it.job().namespace(), it.job().id(), it.group().name(), it.obstacle()))
                .toList();
        Map<String, Long> totals = new LinkedHashMap<>();
        Stream.of(MoveStatus.values())
                .forEach(status -> totals.put(
                        Json.name(status),
                        moves.stream().filter(it -> it.status() == status).count()));
        // Once it is over, an operator may switch the named nodes off.
        boolean over = !dryRun && rebalance.status() != Rebalance.RebalanceStatus.RUNNING;
        return new RebalanceView(
                rebalance.id(),
                dryRun,
                rebalance.pack(),
                rebalance.status(),
                totals,
                shown.stream().map(it -> viewOf(state, it)).toList(),
                rebalance.emptiedNodeIds().stream()
                        .filter(id -> !over || isEmpty(state, id))
                        .map(id -> new EmptiedNode(id, nameOf(state, id)))
                        .toList(),
                downtime(state, shown),
                notes,
                moves.size() - shown.size() + leftAlone.size() - notes.size(),
                rebalance.truncated(),
                state.index());
    }

    private static boolean isEmpty(ClusterState state, String nodeId) {
        return state.allocations().onNode(nodeId).stream()
                .noneMatch(
                        it -> it.live() && !state.releases().specOf(it).type().runsOnEveryNode());
    }

    /** A group is down if it does not surge, and all of it moves at once. */
    private static List<GroupNote> downtime(ClusterState state, List<RebalanceMove> moves) {
        List<GroupNote> warnings = new ArrayList<>();
        moves.stream()
                .filter(it -> it.status() == MoveStatus.WAITING)
                .collect(Collectors.groupingBy(
                        it -> Map.entry(it.job(), it.group()), LinkedHashMap::new, Collectors.counting()))
                .forEach((key, count) -> state.jobs()
                        .find(key.getKey())
                        .flatMap(job -> job.group(key.getValue()))
                        .filter(group -> !SurgeRules.applies(group, null)
                                && group.count()
                                        <= Math.min(
                                                count,
                                                Math.max(
                                                        1,
                                                        DrainMigrationBudget.strategyOf(group)
                                                                .maxParallel())))
                        .ifPresent(group -> warnings.add(new GroupNote(
                                key.getKey().namespace(),
                                key.getKey().id(),
                                group.name(),
                                "would be down while it moves"
                                        + (SurgeRules.obstacle(group).isEmpty()
                                                ? "; migrate { surge = true } avoids that"
                                                : "")))));
        return warnings;
    }

    private static MoveView viewOf(ClusterState state, RebalanceMove move) {
        return new MoveView(
                move.job().namespace(),
                move.job().id(),
                move.group(),
                "%s.%s[%d]".formatted(move.job().id(), move.group(), move.index()),
                move.allocationId(),
                move.fromNodeId(),
                nameOf(state, move.fromNodeId()),
                move.toNodeId(),
                nameOf(state, move.toNodeId()),
                move.reason(),
                move.status(),
                move.description());
    }

    private static String nameOf(ClusterState state, String nodeId) {
        return state.nodes().find(nodeId).map(Node::name).orElse("");
    }
}
