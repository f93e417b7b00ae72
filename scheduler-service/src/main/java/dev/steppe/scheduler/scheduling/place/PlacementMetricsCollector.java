package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeRejectionReason;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Counts what became of each node in a search. */
public final class PlacementMetricsCollector {
    private final Map<String, Integer> available = new HashMap<>();
    private final Map<String, Integer> classFiltered = new TreeMap<>();
    private final Map<String, Integer> filtered = new TreeMap<>();
    private final Map<String, Integer> classExhausted = new TreeMap<>();
    private final Map<String, Integer> exhausted = new TreeMap<>();
    private final Set<String> quotaExhausted = new TreeSet<>();
    private int inPool;

    PlacementMetricsCollector() {}

    /** The metrics of two searches over different nodes, as of one search over them all. */
    public static PlacementMetrics sum(PlacementMetrics one, PlacementMetrics other) {
        return new PlacementMetricsCollector().add(one).add(other).result();
    }

    PlacementMetricsCollector add(PlacementMetrics counted) {
        inPool += counted.nodesInPool();
        addAll(available, counted.nodesAvailable());
        addAll(classFiltered, counted.classFiltered());
        addAll(filtered, counted.constraintFiltered());
        addAll(classExhausted, counted.classExhausted());
        addAll(exhausted, counted.dimensionExhausted());
        quotaExhausted.addAll(counted.quotaExhausted());
        return this;
    }

    PlacementMetricsCollector inPool(int nodes) {
        inPool += nodes;
        return this;
    }

    PlacementMetricsCollector evaluated(String datacenter, int nodes) {
        available.merge(datacenter, nodes, Integer::sum);
        return this;
    }

    /** Counts a veto for {@code nodes} nodes like this one. */
    PlacementMetricsCollector vetoed(Node node, NodeRejectionReason veto, int nodes) {
        if (veto instanceof NodeRejectionReason.OverQuota over) {
            return overQuota(over);
        }
        boolean isExhausted = veto instanceof NodeRejectionReason.Exhausted;
        (isExhausted ? exhausted : filtered).merge(veto.reason(), nodes, Integer::sum);
        if (!node.nodeClass().isEmpty()) {
            (isExhausted ? classExhausted : classFiltered).merge(node.nodeClass(), nodes, Integer::sum);
        }
        return this;
    }

    PlacementMetricsCollector overQuota(NodeRejectionReason.OverQuota veto) {
        veto.shortfalls().forEach(it -> quotaExhausted.add(it.text()));
        return this;
    }

    PlacementMetrics result() {
        return new PlacementMetrics(
                total(available),
                inPool,
                immutableCopy(available),
                total(filtered),
                immutableCopy(classFiltered),
                immutableCopy(filtered),
                total(exhausted),
                immutableCopy(classExhausted),
                immutableCopy(exhausted),
                List.of(),
                0,
                List.copyOf(quotaExhausted));
    }

    private static void addAll(Map<String, Integer> counts, Map<String, Integer> more) {
        more.forEach((name, count) -> counts.merge(name, count, Integer::sum));
    }

    private static int total(Map<String, Integer> counts) {
        return counts.values().stream().mapToInt(Integer::intValue).sum();
    }

    private static Map<String, Integer> immutableCopy(Map<String, Integer> counts) {
        return counts.size() <= 1 ? Map.copyOf(counts) : Collections.unmodifiableMap(new TreeMap<>(counts));
    }
}
