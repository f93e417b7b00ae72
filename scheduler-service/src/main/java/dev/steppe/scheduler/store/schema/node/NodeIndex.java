package dev.steppe.scheduler.store.schema.node;

import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The nodes, grouped by computed class and numbered, for fast scans. All plans share one index until a node changes.
 */
public final class NodeIndex {
    private final List<NodeClass> classes = new ArrayList<>();
    private final Map<String, IndexedNode> byId = new HashMap<>();

    /** A schedulable node, numbered from 0, with its base capacity computed in advance for scoring. */
    public record IndexedNode(Node node, int number, Amount capacity) {}

    /** Nodes that only a rule on something {@code unique} can tell apart. {@code size} counts the unschedulable too. */
    public record NodeClass(Node sample, int size, List<IndexedNode> schedulable) {}

    private NodeIndex(Stream<Collection<Node>> nodesByClass) {
        Map<Amount, Amount> capacities = new HashMap<>();
        nodesByClass.forEach(nodes -> {
            List<IndexedNode> schedulable = new ArrayList<>();
            for (Node node : nodes) {
                if (node.schedulable()) {
                    IndexedNode indexed = new IndexedNode(
                            node, byId.size(), capacities.computeIfAbsent(node.baseCapacity(), it -> it));
                    byId.put(node.id(), indexed);
                    schedulable.add(indexed);
                }
            }
            classes.add(new NodeClass(nodes.iterator().next(), nodes.size(), List.copyOf(schedulable)));
        });
    }

    public List<NodeClass> classes() {
        return Collections.unmodifiableList(classes);
    }

    public int size() {
        return byId.size();
    }

    /** Null unless the node is schedulable. */
    public @Nullable IndexedNode find(String nodeId) {
        return byId.get(nodeId);
    }

    /** The index of one version of the node table, built on first use. */
    static final class Lazy {
        private @Nullable NodeIndex index;

        synchronized NodeIndex of(Supplier<Stream<Collection<Node>>> nodesByClass) {
            if (index == null) {
                index = new NodeIndex(nodesByClass.get());
            }
            return index;
        }
    }
}
