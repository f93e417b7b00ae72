package dev.steppe.scheduler.scheduling.place.score;

import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * A name, and a function from a node to a score between -1 and 1, where higher is better.
 *
 * @param <N> a node, or its {@link ScoreInputs}
 */
public record NodeScorer<N>(String name, int weight, ToDoubleFunction<N> function) {
    public double score(N node) {
        return function.applyAsDouble(node);
    }

    /** The scorers' mean, each counting by its weight. */
    static <N> NodeScorer<N> mean(String name, List<NodeScorer<N>> parts) {
        int total = parts.stream().mapToInt(NodeScorer::weight).sum();
        return new NodeScorer<>(name, total, node -> {
            double sum = 0;
            for (NodeScorer<N> part : parts) {
                sum += part.weight() * part.score(node);
            }
            return total == 0 ? 0 : sum / total;
        });
    }
}
