package dev.steppe.scheduler.store.schema.node;

import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Schedulable nodes of one class, as an immutable tree in which nodes of like usage are neighbours. Each subtree knows
 * the least and the most that its nodes use, so a search can judge it whole and open only the promising ones.
 *
 * <p>It is a treap whose priorities come from the nodes' IDs. Its shape thus depends only on what it holds, and every
 * scheduler searches it in the same order. Null is the empty tree.
 */
public final class NodeUsageTree {
    private final IndexedNode root;
    private final @Nullable NodeUsageTree left;
    private final @Nullable NodeUsageTree right;
    private final int size;
    private final Range cpu;
    private final Range memoryMb;
    private final Range hashes;

    /** @param hash of the node's ID, from 0 to 2³² − 1 */
    public record IndexedNode(Node node, String classKey, Amount used, long hash) {
        IndexedNode(Node node, String classKey, Amount used) {
            this(node, classKey, used, mix(node.id().hashCode()) >>> 32);
        }
    }

    public record Range(long least, long most) {
        private Range with(Range other) {
            if (least <= other.least && other.most <= most) {
                return this;
            }
            return new Range(Math.min(least, other.least), Math.max(most, other.most));
        }

        private Range with(long value) {
            return with(new Range(value, value));
        }
    }

    private NodeUsageTree(IndexedNode root, @Nullable NodeUsageTree left, @Nullable NodeUsageTree right) {
        this.root = root;
        this.left = left;
        this.right = right;
        this.size = 1 + (left == null ? 0 : left.size) + (right == null ? 0 : right.size);
        this.cpu = span(root.used().cpu(), left == null ? null : left.cpu, right == null ? null : right.cpu);
        this.memoryMb = span(
                root.used().memoryMb(), left == null ? null : left.memoryMb, right == null ? null : right.memoryMb);
        this.hashes = span(root.hash(), left == null ? null : left.hashes, right == null ? null : right.hashes);
    }

    public static NodeUsageTree of(IndexedNode only) {
        return new NodeUsageTree(only, null, null);
    }

    /** The mixing function of SplitMix64. */
    public static long mix(long value) {
        long bits = (value ^ (value >>> 30)) * 0xbf58476d1ce4e5b9L;
        bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
        return bits ^ (bits >>> 31);
    }

    public IndexedNode root() {
        return root;
    }

    public @Nullable NodeUsageTree left() {
        return left;
    }

    public @Nullable NodeUsageTree right() {
        return right;
    }

    public int size() {
        return size;
    }

    public Range cpu() {
        return cpu;
    }

    public Range memoryMb() {
        return memoryMb;
    }

    public Range hashes() {
        return hashes;
    }

    public void forEach(Consumer<IndexedNode> action) {
        if (left != null) {
            left.forEach(action);
        }
        action.accept(root);
        if (right != null) {
            right.forEach(action);
        }
    }

    public @Nullable NodeUsageTree filter(Predicate<Node> kept) {
        NodeUsageTree lower = left == null ? null : left.filter(kept);
        NodeUsageTree higher = right == null ? null : right.filter(kept);
        return kept.test(root.node()) ? new NodeUsageTree(root, lower, higher) : join(lower, higher);
    }

    static NodeUsageTree plus(@Nullable NodeUsageTree tree, IndexedNode added) {
        if (tree == null) {
            return of(added);
        }
        if (compare(added, tree.root) < 0) {
            NodeUsageTree lower = plus(tree.left, added);
            return isAbove(lower.root, tree.root)
                    ? new NodeUsageTree(lower.root, lower.left, new NodeUsageTree(tree.root, lower.right, tree.right))
                    : new NodeUsageTree(tree.root, lower, tree.right);
        }
        NodeUsageTree higher = plus(tree.right, added);
        return isAbove(higher.root, tree.root)
                ? new NodeUsageTree(higher.root, new NodeUsageTree(tree.root, tree.left, higher.left), higher.right)
                : new NodeUsageTree(tree.root, tree.left, higher);
    }

    static @Nullable NodeUsageTree minus(@Nullable NodeUsageTree tree, IndexedNode removed) {
        if (tree == null) {
            return null;
        }
        int order = compare(removed, tree.root);
        if (order == 0) {
            return join(tree.left, tree.right);
        }
        return order < 0
                ? new NodeUsageTree(tree.root, minus(tree.left, removed), tree.right)
                : new NodeUsageTree(tree.root, tree.left, minus(tree.right, removed));
    }

    private static @Nullable NodeUsageTree join(@Nullable NodeUsageTree lower, @Nullable NodeUsageTree higher) {
        if (lower == null || higher == null) {
            return lower == null ? higher : lower;
        }
        return isAbove(lower.root, higher.root)
                ? new NodeUsageTree(lower.root, lower.left, join(lower.right, higher))
                : new NodeUsageTree(higher.root, join(lower, higher.left), higher.right);
    }

    private static boolean isAbove(IndexedNode one, IndexedNode other) {
        return one.hash() != other.hash() ? mix(one.hash()) > mix(other.hash()) : compare(one, other) < 0;
    }

    /** Z-order: by whichever of CPU and memory differs in the higher bit. That keeps both ranges of a subtree narrow. */
    private static int compare(IndexedNode one, IndexedNode other) {
        long cpuBits = one.used().cpu() ^ other.used().cpu();
        long memoryBits = one.used().memoryMb() ^ other.used().memoryMb();
        if (Long.numberOfLeadingZeros(memoryBits) < Long.numberOfLeadingZeros(cpuBits)) {
            return Long.compare(one.used().memoryMb(), other.used().memoryMb());
        } else if (cpuBits != 0) {
            return Long.compare(one.used().cpu(), other.used().cpu());
        }
        return one.hash() != other.hash()
                ? Long.compare(one.hash(), other.hash())
                : one.node().id().compareTo(other.node().id());
    }

    private static Range span(long value, @Nullable Range one, @Nullable Range other) {
        if (one == null) {
            return other == null ? new Range(value, value) : other.with(value);
        }
        return (other == null ? one : one.with(other)).with(value);
    }
}
