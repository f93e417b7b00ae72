package dev.steppe.scheduler.scheduling.place.score;

import dev.steppe.model.job.Affinity;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Spread;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.ConstraintMatcher;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerAttributeValue;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A group's affinities and spreads as one score, in which each counts by its weight. */
public final class AffinityAndSpreadScorer {
    private final List<SpreadScorer> spreads = new ArrayList<>();
    private final Map<String, Double> affinityByNode = new HashMap<>();
    private final NodeScorer affinity;
    private final List<NodeScorer> scorers;
    private final NodeScorer total;
    private final @Nullable NodeScorer devices;
    private boolean unique;

    /** @param devices the affinities of the group's device blocks, whose score changes as a node's devices are taken */
    public AffinityAndSpreadScorer(
            Job job, TaskGroup group, AllocationCountsPerNode siblings, @Nullable NodeScorer devices) {
        this.devices = devices;
        unique = devices != null;
        Stream<Affinity> ofTasks = group.tasks().stream().flatMap(task -> task.affinities().stream());
        affinity = NodeScorer.mean(
                "node-affinity",
                Stream.concat(Stream.concat(job.affinities().stream(), group.affinities().stream()), ofTasks)
                        .map(rule -> scorerOf(rule, job.region()))
                        .toList());
        NodeScorer spread = NodeScorer.mean(
                "allocation-spread",
                Stream.concat(job.spreads().stream(), group.spreads().stream())
                        .map(rule -> scorerOf(rule, siblings.by(rule.attribute()), group.count()))
                        .toList());
        scorers = Stream.concat(
                        Stream.of(new NodeScorer(affinity.name(), affinity.weight(), this::affinityOf), spread),
                        Stream.ofNullable(devices))
                .filter(scorer -> scorer.weight() > 0)
                .toList();
        total = NodeScorer.mean("affinity-and-spread", scorers);
    }

    public List<NodeScorer> scorers() {
        return scorers;
    }

    public Stream<AllocationCountsPerAttributeValue> valueCounts() {
        return spreads.stream().map(SpreadScorer::valueCounts);
    }

    /** Whether a spread gives this value a share of its own. */
    public boolean hasTarget(AllocationCountsPerAttributeValue valueCounts, String value) {
        for (SpreadScorer spread : spreads) {
            if (spread.isTarget(value) && spread.valueCounts().equals(valueCounts)) {
                return true;
            }
        }
        return false;
    }

    /** Whether an affinity may tell nodes of one computed class apart. */
    public boolean hasUniqueAffinity() {
        return unique;
    }

    public double affinityOf(Node node) {
        if (affinity.weight() == 0) {
            return 0;
        }
        Double cached = affinityByNode.get(node.id());
        return cached != null ? cached : affinityByNode.computeIfAbsent(node.id(), _ -> affinity.score(node));
    }

    /** Equal for two nodes that no affinity tells apart just now. */
    public Object affinityKey(Node node) {
        return devices == null ? affinityOf(node) : List.of(affinityOf(node), devices.score(node));
    }

    /** Must be called before {@link #score} whenever the candidates or the plan have changed. */
    public void prepare(List<Node> candidates) {
        spreads.forEach(spread -> spread.prepare(candidates));
    }

    public double score(Node node) {
        return total.score(node);
    }

    private NodeScorer scorerOf(Affinity rule, String region) {
        ConstraintMatcher matcher = new ConstraintMatcher(rule.rule(), region);
        unique |= matcher.isUnique();
        return new NodeScorer(
                rule.rule().toString(),
                Math.abs(rule.weight()),
                node -> matcher.holds(node) ? Integer.signum(rule.weight()) : 0);
    }

    private NodeScorer scorerOf(Spread rule, AllocationCountsPerAttributeValue valueCounts, int count) {
        SpreadScorer spread = new SpreadScorer(rule, valueCounts, count);
        spreads.add(spread);
        return new NodeScorer(rule.attribute(), rule.weight(), spread::score);
    }
}
