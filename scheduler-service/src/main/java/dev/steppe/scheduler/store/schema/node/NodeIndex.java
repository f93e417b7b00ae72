package dev.steppe.scheduler.store.schema.node;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.node.NodeUsageTree.IndexedNode;
import dev.steppe.scheduler.store.table.KeyOrder;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/**
 * The nodes by computed class, and within a class by what they use. It is immutable and part of the state, so a change to
 * one node or its allocations costs the logarithm of the fleet.
 */
public final class NodeIndex {
    public static final NodeIndex EMPTY =
            new NodeIndex(KeyOrder.<String, NodeClass>emptyMap(), KeyOrder.<String, IndexedNode>emptyMap());

    private final TreePMap<String, NodeClass> classes;
    private final TreePMap<String, IndexedNode> byId;

    /** Nodes of one size that only a rule on something {@code unique} can tell apart. Never empty. */
    public record NodeClass(String key, @Nullable NodeUsageTree schedulable, TreePMap<String, Node> others) {
        public Node sample() {
            return schedulable != null
                    ? schedulable.root().node()
                    : requireNonNull(others.firstEntry()).getValue();
        }

        public int size() {
            return others.size() + (schedulable == null ? 0 : schedulable.size());
        }

        private NodeClass plus(IndexedNode added) {
            return added.node().schedulable()
                    ? new NodeClass(key, NodeUsageTree.plus(schedulable, added), others)
                    : new NodeClass(key, schedulable, others.plus(added.node().id(), added.node()));
        }

        private NodeClass minus(IndexedNode removed) {
            return removed.node().schedulable()
                    ? new NodeClass(key, NodeUsageTree.minus(schedulable, removed), others)
                    : new NodeClass(
                            key, schedulable, others.minus(removed.node().id()));
        }
    }

    private NodeIndex(TreePMap<String, NodeClass> classes, TreePMap<String, IndexedNode> byId) {
        this.classes = classes;
        this.byId = byId;
    }

    public Collection<NodeClass> classes() {
        return classes.values();
    }

    public @Nullable IndexedNode find(String nodeId) {
        return byId.get(nodeId);
    }

    /** The index with a node as it is now. A null {@code node} has been removed. */
    @SuppressWarnings("ReferenceEquality") // rows are immutable, and comparing whole nodes would be slow
    public NodeIndex with(String nodeId, @Nullable Node node, Amount used) {
        IndexedNode old = byId.get(nodeId);
        if (node == null) {
            return old == null ? this : new NodeIndex(classesWithout(old), byId.minus(nodeId));
        }
        if (old != null && old.node() == node) {
            if (old.used().equals(used)) {
                return this;
            }
            NodeClass same = requireNonNull(classes.get(old.classKey()));
            return plus(classes, same.minus(old), node, used);
        }
        TreePMap<String, NodeClass> rest = old == null ? classes : classesWithout(old);
        String key = ComputedNodeClass.of(node);
        NodeClass joined = rest.getOrDefault(key, new NodeClass(key, null, KeyOrder.<String, Node>emptyMap()));
        return plus(rest, joined, node, used);
    }

    private NodeIndex plus(TreePMap<String, NodeClass> rest, NodeClass joined, Node node, Amount used) {
        IndexedNode added = new IndexedNode(node, joined.key(), used);
        return new NodeIndex(
                rest.plus(joined.key(), joined.plus(added)),
                byId.plus(added.node().id(), added));
    }

    private TreePMap<String, NodeClass> classesWithout(IndexedNode entry) {
        NodeClass rest = requireNonNull(classes.get(entry.classKey())).minus(entry);
        return rest.size() == 0 ? classes.minus(rest.key()) : classes.plus(rest.key(), rest);
    }
}
