package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.JobDatacenterAndPoolNodes;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFeasibilityFilters;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeRejectionReason;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.schema.node.NodeUsageTree;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The schedulable nodes that pass a group's static feasibility filters.
 *
 * @param nodesByClass the nodes, in one tree for each computed node class
 * @param metrics how many nodes were evaluated, and why the others were filtered out
 */
record FeasibleNodes(List<NodeUsageTree> nodesByClass, PlacementMetrics metrics) {
    static FeasibleNodes of(GroupRequirements requirements) {
        JobDatacenterAndPoolNodes nodeScope = requirements.context().nodeScope();
        PlacementMetricsCollector metrics = new PlacementMetricsCollector();
        List<NodeUsageTree> nodesByClass = new ArrayList<>();
        for (NodeIndex.NodeClass nodeClass :
                requirements.context().state().nodeIndex().classes()) {
            Node sample = nodeClass.sample();
            if (nodeScope.inPool(sample)) {
                metrics.inPool(nodeClass.size());
                NodeUsageTree schedulable = nodeClass.schedulable();
                if (schedulable != null && nodeScope.inDatacenters(sample)) {
                    metrics.evaluated(sample.datacenter(), schedulable.size());
                    NodeUsageTree passed = filterClass(schedulable, requirements.filters(), metrics);
                    if (passed != null) {
                        nodesByClass.add(passed);
                    }
                }
            }
        }
        return new FeasibleNodes(nodesByClass, metrics.result());
    }

    Stream<Node> nodes() {
        return nodesByClass.stream().mapMulti((nodes, next) -> nodes.forEach(it -> next.accept(it.node())));
    }

    private static @Nullable NodeUsageTree filterClass(
            NodeUsageTree nodes, NodeFeasibilityFilters filters, PlacementMetricsCollector metrics) {
        NodeRejectionReason classVeto = filters.classVeto(nodes.root().node());
        if (classVeto != null) {
            metrics.vetoed(nodes.root().node(), classVeto, nodes.size());
            return null;
        }
        if (filters.dependsOnClassOnly()) {
            return nodes;
        }
        return nodes.filter(node -> {
            NodeRejectionReason veto = filters.nodeVeto(node);
            if (veto != null) {
                metrics.vetoed(node, veto, 1);
            }
            return veto == null;
        });
    }
}
