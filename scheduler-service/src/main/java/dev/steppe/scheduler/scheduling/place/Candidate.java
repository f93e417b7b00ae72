package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.node.Node;

/**
 * A node as it was scored at one revision of the {@link Ledger}. The better of two sorts first: the one with fewer of
 * the group's allocations, then the one that would be better used.
 *
 * @param luck breaks ties, so that workers who plan at once open different empty nodes
 */
record Candidate(Node node, int revision, int siblings, double packing, int luck) implements Comparable<Candidate> {
    @Override
    public int compareTo(Candidate other) {
        if (siblings != other.siblings) {
            return Integer.compare(siblings, other.siblings);
        }
        int byPacking = Double.compare(other.packing, packing);
        return byPacking != 0 ? byPacking : Integer.compare(luck, other.luck);
    }
}
