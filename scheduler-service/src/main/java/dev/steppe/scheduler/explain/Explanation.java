package dev.steppe.scheduler.explain;

import java.util.List;
import java.util.Map;

/**
 * Why a job's work is where it is, or nowhere. {@code docs/explain.md} describes each field.
 *
 * @param complete false if time ran out during the search for suggestions
 */
public record Explanation(
        String namespace,
        String jobId,
        long index,
        List<String> notes,
        boolean complete,
        List<Group> groups,
        List<Placed> placements) {

    public record Group(
            String name,
            int desired,
            int placed,
            int waiting,
            List<String> notes,
            List<Stage> funnel,
            List<Miss> nearestMisses,
            List<Suggestion> suggestions) {}

    /** A rule, with the nodes that it is the first to remove. */
    public record Stage(String rule, int removed, int left) {}

    public record Miss(String nodeId, String nodeName, List<String> broken, Map<String, Long> lacks, String text) {}

    public record Placed(
            String allocId,
            String name,
            String nodeId,
            String nodeName,
            List<String> reasons,
            Map<String, Double> scores,
            List<Rival> ranking) {}

    public record Rival(
            String nodeId,
            String nodeName,
            boolean chosen,
            int rank,
            double preference,
            int siblings,
            double packing) {}
}
