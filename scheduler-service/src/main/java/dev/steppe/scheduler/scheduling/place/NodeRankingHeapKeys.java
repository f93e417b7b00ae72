package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerAttributeValue;
import dev.steppe.scheduler.scheduling.place.score.AffinityAndSpreadScorer;
import dev.steppe.scheduler.store.schema.node.NodeUsageTree;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says which nodes share a heap of a {@link NodeRanking}: those that a group's affinities, spreads and distinct properties
 * cannot tell apart.
 *
 * <p>A value that many nodes have, such as a rack, is part of the key. A rare one, such as a node's name, would make
 * thousands of heaps. But the rules go only by how many allocations a value holds, so that number stands in for it,
 * and its few nodes move to another heap when the number changes.
 */
final class NodeRankingHeapKeys {
    private final AffinityAndSpreadScorer affinities;
    private final List<Attribute> attributes;

    private record Attribute(
            AllocationCountsPerAttributeValue valueCounts, Map<String, List<NodeUsageTree>> nodesByRareValue) {}

    NodeRankingHeapKeys(GroupRequirements requirements, List<NodeUsageTree> nodesByClass) {
        this.affinities = requirements.affinities();
        this.attributes = Stream.concat(
                        affinities.valueCounts(), requirements.distinctChecker().valueCounts())
                .distinct()
                .map(valueCounts -> new Attribute(valueCounts, rareValues(valueCounts, nodesByClass)))
                .toList();
    }

    /** Whether all nodes of one computed class have the same key. */
    boolean dependsOnClassOnly() {
        return !affinities.hasUniqueAffinity()
                && attributes.stream()
                        .noneMatch(it -> it.valueCounts().attribute().isUnique());
    }

    List<?> of(Node node) {
        if (attributes.isEmpty() && affinities.scorers().isEmpty()) {
            return List.of();
        }
        List<@Nullable Object> key = new ArrayList<>(attributes.size() + 1);
        key.add(affinities.affinityKey(node));
        for (Attribute attribute : attributes) {
            String value = attribute.valueCounts().valueOn(node);
            if (value != null && attribute.nodesByRareValue().containsKey(value)) {
                key.add(attribute.valueCounts().count(value));
            } else {
                key.add(value);
            }
        }
        return key;
    }

    /** Visits the nodes whose key may change when an allocation comes to this node, or leaves it. */
    void forEachMovedBy(Node node, Consumer<NodeUsageTree.IndexedNode> action) {
        for (Attribute attribute : attributes) {
            String value = attribute.valueCounts().valueOn(node);
            if (value != null) {
                attribute.nodesByRareValue().getOrDefault(value, List.of()).forEach(nodes -> nodes.forEach(action));
            }
        }
    }

    private Map<String, List<NodeUsageTree>> rareValues(
            AllocationCountsPerAttributeValue valueCounts, List<NodeUsageTree> nodesByClass) {
        Map<String, List<NodeUsageTree>> nodesByValue = new HashMap<>();
        Consumer<NodeUsageTree> add = alike -> {
            String value = valueCounts.valueOn(alike.root().node());
            if (value != null && !affinities.hasTarget(valueCounts, value)) {
                nodesByValue.computeIfAbsent(value, _ -> new ArrayList<>(1)).add(alike);
            }
        };
        for (NodeUsageTree nodes : nodesByClass) {
            if (valueCounts.attribute().isUnique()) {
                nodes.forEach(it -> add.accept(NodeUsageTree.of(it)));
            } else {
                add.accept(nodes);
            }
        }
        // Balances the heaps that each placement looks at against the nodes that it moves, which cost more each.
        double maxNodesOfRareValue = Math.max(1, Math.sqrt(sizeOf(nodesByClass)) / 4);
        nodesByValue.values().removeIf(it -> sizeOf(it) > maxNodesOfRareValue);
        return nodesByValue;
    }

    private static int sizeOf(List<NodeUsageTree> trees) {
        return trees.stream().mapToInt(NodeUsageTree::size).sum();
    }
}
