package dev.steppe.model.evaluation;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.List;
import java.util.Map;

/**
 * The result of a search for a node: how many nodes each rule filtered out or each resource exhausted, and the best
 * scores.
 *
 * @param quotaExhausted the limits of the namespace's quota that kept the allocation off nodes
 */
@Withers
public record PlacementMetrics(
        int nodesEvaluated,
        int nodesInPool,
        Map<String, Integer> nodesAvailable,
        int nodesFiltered,
        Map<String, Integer> classFiltered,
        Map<String, Integer> constraintFiltered,
        int nodesExhausted,
        Map<String, Integer> classExhausted,
        Map<String, Integer> dimensionExhausted,
        List<NodeScore> scoreMetaData,
        int coalescedFailures,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<String> quotaExhausted)
        implements PlacementMetricsBuilder.With {

    public static final PlacementMetrics NONE =
            new PlacementMetrics(0, 0, Map.of(), 0, Map.of(), Map.of(), 0, Map.of(), Map.of(), List.of(), 0);

    public PlacementMetrics(
            int nodesEvaluated,
            int nodesInPool,
            Map<String, Integer> nodesAvailable,
            int nodesFiltered,
            Map<String, Integer> classFiltered,
            Map<String, Integer> constraintFiltered,
            int nodesExhausted,
            Map<String, Integer> classExhausted,
            Map<String, Integer> dimensionExhausted,
            List<NodeScore> scoreMetaData,
            int coalescedFailures) {
        this(
                nodesEvaluated,
                nodesInPool,
                nodesAvailable,
                nodesFiltered,
                classFiltered,
                constraintFiltered,
                nodesExhausted,
                classExhausted,
                dimensionExhausted,
                scoreMetaData,
                coalescedFailures,
                List.of());
    }

    public record NodeScore(String nodeId, double normScore, Map<String, Double> scores) {}
}
