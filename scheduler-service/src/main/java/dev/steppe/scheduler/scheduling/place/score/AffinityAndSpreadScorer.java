package dev.steppe.scheduler.scheduling.place.score;

import dev.steppe.model.job.Affinity;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Spread;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.feasibility.ConstraintMatcher;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerAttributeValue;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerAttributeValue.ValueCount;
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
    private final NodeScorer<Node> affinity;
    private final List<NodeScorer<ScoreInputs>> scorers;
    private final NodeScorer<ScoreInputs> total;
    private final @Nullable NodeScorer<Node> devices;
    private boolean unique;

    /** @param devices the affinities of the group's device blocks, whose score changes as a node's devices are taken */
    public AffinityAndSpreadScorer(
            Job job, TaskGroup group, AllocationCountsPerNode siblings, @Nullable NodeScorer<Node> devices) {
        this.devices = devices;
        unique = devices != null;
        Stream<Affinity> ofTasks = group.tasks().stream().flatMap(task -> task.affinities().stream());
        affinity = NodeScorer.mean(
                "node-affinity",
                Stream.concat(Stream.concat(job.affinities().stream(), group.affinities().stream()), ofTasks)
                        .map(rule -> scorerOf(rule, job.region()))
                        .toList());
        NodeScorer<ScoreInputs> spread = NodeScorer.mean(
                "allocation-spread",
                Stream.concat(job.spreads().stream(), group.spreads().stream())
                        .map(rule -> scorerOf(rule, siblings.by(rule.attribute()), group.count()))
                        .toList());
        scorers = Stream.concat(
                        Stream.of(new NodeScorer<>(affinity.name(), affinity.weight(), ScoreInputs::affinity), spread),
                        Stream.ofNullable(devices)
                                .map(it -> new NodeScorer<ScoreInputs>(
                                        it.name(), it.weight(), inputs -> it.score(inputs.node()))))
                .filter(scorer -> scorer.weight() > 0)
                .toList();
        total = NodeScorer.mean("affinity-and-spread", scorers);
    }

    public List<NodeScorer<ScoreInputs>> scorers() {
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

    private double affinityOf(Node node) {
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

    public ScoreInputs inputsOf(Node node) {
        List<@Nullable ValueCount> spreadCounts = new ArrayList<>(spreads.size());
        spreads.forEach(spread -> spreadCounts.add(spread.valueCounts().on(node)));
        return new ScoreInputs(node, affinityOf(node), spreadCounts);
    }

    /** Must be called before {@link #score} whenever the candidates or the plan have changed. */
    public void prepare(List<Node> candidates) {
        prepareInputs(candidates.stream().map(this::inputsOf).toList());
    }

    public void prepareInputs(List<ScoreInputs> candidates) {
        spreads.forEach(spread -> spread.prepare(candidates));
    }

    public double score(Node node) {
        return score(inputsOf(node));
    }

    public double score(ScoreInputs node) {
        return total.score(node);
    }

    private NodeScorer<Node> scorerOf(Affinity rule, String region) {
        ConstraintMatcher matcher = new ConstraintMatcher(rule.rule(), region);
        unique |= matcher.isUnique();
        return new NodeScorer<>(
                rule.rule().toString(),
                Math.abs(rule.weight()),
                node -> matcher.holds(node) ? Integer.signum(rule.weight()) : 0);
    }

    private NodeScorer<ScoreInputs> scorerOf(Spread rule, AllocationCountsPerAttributeValue valueCounts, int count) {
        SpreadScorer spread = new SpreadScorer(rule, valueCounts, count, spreads.size());
        spreads.add(spread);
        return new NodeScorer<>(rule.attribute(), rule.weight(), spread::score);
    }
}
