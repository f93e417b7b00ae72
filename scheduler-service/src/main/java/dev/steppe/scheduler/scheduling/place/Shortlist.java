package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.node.Node;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * The schedulable nodes that pass a group's fixed rules.
 *
 * @param kinds the nodes, in sets of one kind, none of them empty
 * @param metrics how many were looked at, and why the others fell out
 */
record Shortlist(List<List<Node>> kinds, PlacementMetrics metrics) {
    static Shortlist of(Needs needs) {
        Territory territory = needs.pass().territory();
        Metrics metrics = new Metrics();
        List<List<Node>> kinds = new ArrayList<>();
        for (Collection<Node> kind : territory.kindsInPool()) {
            List<Node> nodes = new ArrayList<>(kind);
            metrics.inPool(nodes.size());
            nodes.removeIf(node -> !node.schedulable());
            if (!nodes.isEmpty() && territory.inDatacenters(nodes.getFirst())) {
                metrics.evaluated(nodes.getFirst().datacenter(), nodes.size());
                sift(nodes, needs.filters(), metrics);
                kinds.add(nodes);
            }
        }
        kinds.removeIf(List::isEmpty);
        return new Shortlist(kinds, metrics.result());
    }

    Stream<Node> nodes() {
        return kinds.stream().flatMap(List::stream);
    }

    private static void sift(List<Node> kind, Filters filters, Metrics metrics) {
        Veto ofAll = filters.vetoOfKind(kind.getFirst());
        if (ofAll != null) {
            metrics.vetoed(kind.getFirst(), ofAll, kind.size());
            kind.clear();
        }
        kind.removeIf(node -> {
            Veto veto = filters.vetoOfNode(node);
            if (veto != null) {
                metrics.vetoed(node, veto, 1);
            }
            return veto != null;
        });
    }
}
