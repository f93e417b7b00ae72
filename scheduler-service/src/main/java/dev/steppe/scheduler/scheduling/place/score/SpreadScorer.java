package dev.steppe.scheduler.scheduling.place.score;

import dev.steppe.model.job.Spread;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerAttributeValue;
import dev.steppe.scheduler.scheduling.place.occupancy.AllocationCountsPerAttributeValue.ValueCount;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Scores a node by how far its value of one attribute is below the share of allocations that a spread gives it. */
final class SpreadScorer {
    private static final String ANY_OTHER = "*";

    private final AllocationCountsPerAttributeValue valueCounts;
    private final int position;
    private final Map<String, Double> shares = new HashMap<>();
    private int minCount;
    private int maxCount;
    private int untargetedCount;

    /** @param position its place in {@link ScoreInputs#spreadCounts} */
    SpreadScorer(Spread spread, AllocationCountsPerAttributeValue valueCounts, int count, int position) {
        this.position = position;
        this.valueCounts = valueCounts;
        spread.targets().forEach(target -> shares.put(target.value(), count * (target.percent() / 100.0)));
        if (!shares.isEmpty()) {
            int unclaimed = 100
                    - spread.targets().stream().mapToInt(Spread.Share::percent).sum();
            shares.merge(ANY_OTHER, count * (unclaimed / 100.0), Double::sum);
        }
    }

    AllocationCountsPerAttributeValue valueCounts() {
        return valueCounts;
    }

    /** Recomputes the counts that scores are relative to. Must be called again after each placement. */
    void prepare(List<ScoreInputs> candidates) {
        if (!shares.isEmpty()) {
            untargetedCount = valueCounts.total();
            shares.keySet().forEach(value -> untargetedCount -= isTarget(value) ? valueCounts.count(value) : 0);
            return;
        }
        minCount = Integer.MAX_VALUE;
        maxCount = 0;
        for (ScoreInputs node : candidates) {
            ValueCount own = node.spreadCounts().get(position);
            if (own != null) {
                minCount = Math.min(minCount, own.count());
                maxCount = Math.max(maxCount, own.count());
            }
        }
    }

    double score(ScoreInputs node) {
        ValueCount own = node.spreadCounts().get(position);
        if (own == null) {
            return -1;
        }
        if (shares.isEmpty()) {
            return maxCount <= minCount ? 1 : (maxCount - own.count()) / (double) (maxCount - minCount);
        }
        // Webster's method: the next allocation goes where it leaves the share least fulfilled, which rounds shares
        // fairly.
        boolean targeted = isTarget(own.value());
        double share = shares.getOrDefault(targeted ? own.value() : ANY_OTHER, 0.0);
        double held = (targeted ? own.count() : untargetedCount) + 0.5;
        return (share - held) / (share + held);
    }

    boolean isTarget(String value) {
        return shares.containsKey(value) && !value.equals(ANY_OTHER);
    }
}
