package dev.steppe.scheduler.scheduling.place.score;

import dev.steppe.model.node.Amount;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.store.schema.node.NodeUsageTree;
import java.util.OptionalDouble;

/** Scores, from 0 to 1, how well the nodes of one size would be used after one placement. */
public final class BinPackScorer {
    /**
     * How much it counts that an allocation needs most what a node has most of left, which would otherwise be stranded.
     * A higher weight packs a growing fleet a little tighter, but keeps nodes from emptying as work ends.
     */
    private static final double COMPLEMENT_WEIGHT = 1.5;

    private final SchedulerConfig.Algorithm algorithm;
    private final Amount wanted;
    private final Amount capacity;
    /** From -1, for an allocation that needs only memory, to 1 for one that needs only CPU. */
    private final double skew;

    public BinPackScorer(SchedulerConfig.Algorithm algorithm, Amount wanted, Amount capacity) {
        this.algorithm = algorithm;
        this.wanted = wanted;
        this.capacity = capacity;
        double cpu = share(wanted.cpu(), capacity.cpu());
        double memory = share(wanted.memoryMb(), capacity.memoryMb());
        this.skew = cpu + memory == 0 ? 0 : (cpu - memory) / (cpu + memory);
    }

    /** The arguments are what the node uses before the placement. */
    public double score(long usedCpu, long usedMemoryMb) {
        double fullness = (share(usedCpu + wanted.cpu(), capacity.cpu())
                        + share(usedMemoryMb + wanted.memoryMb(), capacity.memoryMb()))
                / 2;
        double complement = skew * (share(usedMemoryMb, capacity.memoryMb()) - share(usedCpu, capacity.cpu()));
        return switch (algorithm) {
            case BINPACK -> Math.min(1, (fullness + COMPLEMENT_WEIGHT * Math.max(0, complement)) / 2);
            case SPREAD -> 1 - fullness;
        };
    }

    /**
     * A score that none of the tree's nodes with room can beat, or empty if none has room. The score is convex, so it is
     * highest in a corner of the tree's ranges.
     */
    public OptionalDouble bestIn(NodeUsageTree nodes) {
        long leastCpu = nodes.cpu().least();
        long leastMemory = nodes.memoryMb().least();
        long mostCpu = Math.min(nodes.cpu().most(), capacity.cpu() - wanted.cpu());
        long mostMemory = Math.min(nodes.memoryMb().most(), capacity.memoryMb() - wanted.memoryMb());
        if (leastCpu > mostCpu || leastMemory > mostMemory) {
            return OptionalDouble.empty();
        }
        if (leastCpu == mostCpu && leastMemory == mostMemory) {
            return OptionalDouble.of(score(leastCpu, leastMemory));
        }
        return OptionalDouble.of(Math.max(
                Math.max(score(leastCpu, leastMemory), score(leastCpu, mostMemory)),
                Math.max(score(mostCpu, leastMemory), score(mostCpu, mostMemory))));
    }

    /** The mean of the shares of CPU and of memory. */
    public static double meanShare(Amount used, Amount capacity) {
        return (share(used.cpu(), capacity.cpu()) + share(used.memoryMb(), capacity.memoryMb())) / 2;
    }

    private static double share(long used, long capacity) {
        return capacity <= 0 ? 1 : Math.min(1, used / (double) capacity);
    }
}
