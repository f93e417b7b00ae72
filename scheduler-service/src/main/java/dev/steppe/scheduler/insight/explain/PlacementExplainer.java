package dev.steppe.scheduler.insight.explain;

import dev.steppe.model.Ids;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.explain.report.JobExplanation.RivalNode;
import dev.steppe.scheduler.insight.explain.report.NodeNameRedactor;
import dev.steppe.scheduler.scheduling.place.NodeRejectionReasonLister;
import dev.steppe.scheduler.scheduling.place.NodeRejectionReasonLister.NodeScores;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Explains why an allocation is on its node: what was recorded at placement, and how the node ranks now. */
record PlacementExplainer(ClusterState state, NodeNameRedactor names) {
    private static final int MAX_RIVALS = 3;

    JobExplanation.PlacedAllocation of(Allocation allocation) {
        Node node = state.nodes().find(allocation.nodeId()).orElse(null);
        Job job = state.jobs().of(allocation);
        TaskGroup group = job.group(allocation.group()).orElseThrow();
        List<String> reasons = new ArrayList<>(history(allocation, job, group));
        List<RivalNode> ranking = List.of();
        if (node != null && allocation.live() && !job.type().runsOnEveryNode()) {
            List<NodeScores> standings =
                    new NodeRejectionReasonLister(state, job, group, allocation.index(), allocation).rankedScores(node);
            ranking = IntStream.range(0, standings.size())
                    .filter(at ->
                            at < MAX_RIVALS || standings.get(at).node().id().equals(node.id()))
                    .mapToObj(at -> rival(standings.get(at), at + 1, node))
                    .toList();
            reasons.add(comparison(standings, node));
        }
        Map<String, Double> scores = allocation.metrics().scoreMetaData().stream()
                .findFirst()
                .map(PlacementMetrics.NodeScore::scores)
                .orElse(Map.of());
        return new JobExplanation.PlacedAllocation(
                allocation.id(),
                allocation.name(),
                allocation.nodeId(),
                node == null ? "" : node.name(),
                reasons,
                scores,
                ranking);
    }

    private List<String> history(Allocation allocation, Job job, TaskGroup group) {
        PlacementMetrics metrics = allocation.metrics();
        // No scheduler placed this allocation. Its stray flag would not show that, since adoption clears the flag.
        if (metrics.equals(PlacementMetrics.NONE)) {
            return List.of("It was found running there after a restore");
        }
        List<String> reasons = new ArrayList<>();
        reasons.add(
                job.type().runsOnEveryNode()
                        ? "The job runs on every node that meets its rules"
                        : "When it was placed, %d of %s met its rules"
                                .formatted(
                                        metrics.nodesEvaluated() - metrics.nodesFiltered(),
                                        NodeNameRedactor.count(metrics.nodesEvaluated())));
        state.rows(RebalanceMove.TABLE)
                .find(allocation.lineage().previousId())
                .filter(move -> move.toNodeId().equals(allocation.nodeId()))
                .ifPresent(move -> reasons.add("A rebalance chose this node, for " + Json.name(move.reason())));
        state.allocations().find(allocation.lineage().previousId()).ifPresent(previous -> {
            boolean stayed = previous.nodeId().equals(allocation.nodeId());
            if (stayed
                    && (group.ephemeralDisk().sticky() || group.ephemeralDisk().migrate())) {
                reasons.add("The node held its sticky disk, which outranks all else");
            } else if (!stayed && previous.status() == ClientStatus.FAILED) {
                reasons.add("It avoided the node on which %s had failed".formatted(Ids.shorten(previous.id())));
            }
        });
        int preempted = allocation.lineage().preempted().size();
        if (preempted > 0) {
            reasons.add("No node had room, so it preempted %d of lower priority there".formatted(preempted));
        }
        return reasons;
    }

    private RivalNode rival(NodeScores candidate, int rank, Node own) {
        boolean chosen = candidate.node().id().equals(own.id());
        NodeNameRedactor naming = chosen ? new NodeNameRedactor(true) : names;
        return new RivalNode(
                naming.id(candidate.node()),
                naming.name(candidate.node()),
                chosen,
                rank,
                candidate.preference(),
                candidate.siblings(),
                candidate.packing());
    }

    private String comparison(List<NodeScores> standings, Node own) {
        if (standings.size() == 1) {
            return "No other node could take it now";
        }
        NodeScores best = standings.getFirst();
        if (!best.node().id().equals(own.id())) {
            NodeScores ownScores = standings.stream()
                    .filter(candidate -> candidate.node().id().equals(own.id()))
                    .findFirst()
                    .orElseThrow();
            return "Now %s would be chosen, %s; a change in ranking moves nothing"
                    .formatted(names.subject(best.node()), advantage(best, ownScores));
        }
        NodeScores next = standings.get(1);
        return NodeScores.BEST_FIRST.compare(best, next) == 0
                ? "Now it ties with %s, and chance decides ties".formatted(names.subject(next.node()))
                : "Now it is the best of %s, ahead of %s %s"
                        .formatted(
                                NodeNameRedactor.count(standings.size()),
                                names.subject(next.node()),
                                advantage(best, next));
    }

    private static String advantage(NodeScores better, NodeScores worse) {
        if (better.preference() > worse.preference()) {
            return "by its affinities and spreads";
        }
        return better.siblings() < worse.siblings() ? "by holding fewer of the group" : "by how full it would be";
    }
}
