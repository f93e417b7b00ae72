package dev.steppe.scheduler.scheduling.place.score;

/**
 * How much a group wants one more allocation on a node, apart from packing. The greater is the better.
 *
 * @param score by its affinities and spreads, which count first
 * @param siblings how many of its allocations the node has
 */
public record NodePreference(double score, int siblings) implements Comparable<NodePreference> {
    /** Rounds the score, so that sums which differ only in their order are equal. */
    public NodePreference {
        score = Math.round(score * 1e9) / 1e9;
    }

    @Override
    public int compareTo(NodePreference other) {
        return score != other.score ? Double.compare(score, other.score) : Integer.compare(other.siblings, siblings);
    }
}
