package dev.steppe.scheduler.scheduling.place.occupancy;

import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeValue;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How many allocations run on the nodes with each value of one attribute. Nodes that lack the attribute are not
 * counted.
 */
public final class AllocationCountsPerAttributeValue {
    private final NodeValue attribute;
    private final String region;
    private final Map<String, ValueCount> byValue = new HashMap<>();
    private final Map<String, ValueCount> byNode = new HashMap<>();
    private int total;

    /** One value of the attribute. Its count follows the plan. */
    public static final class ValueCount {
        private final String value;
        private int count;

        private ValueCount(String value) {
            this.value = value;
        }

        public String value() {
            return value;
        }

        public int count() {
            return count;
        }
    }

    AllocationCountsPerAttributeValue(NodeValue attribute, String region) {
        this.attribute = attribute;
        this.region = region;
    }

    public NodeValue attribute() {
        return attribute;
    }

    /** Null if the node lacks the attribute. */
    public @Nullable ValueCount on(Node node) {
        ValueCount known = byNode.get(node.id());
        if (known == null) {
            String value = attribute.on(node, region);
            if (value != null) {
                known = byValue.computeIfAbsent(value, ValueCount::new);
                byNode.put(node.id(), known);
            }
        }
        return known;
    }

    public @Nullable String valueOn(Node node) {
        ValueCount known = on(node);
        return known == null ? null : known.value;
    }

    public int count(String value) {
        ValueCount known = byValue.get(value);
        return known == null ? 0 : known.count;
    }

    public int total() {
        return total;
    }

    void add(Node node, int allocations) {
        ValueCount known = on(node);
        if (known != null) {
            known.count += allocations;
            total += allocations;
        }
    }
}
