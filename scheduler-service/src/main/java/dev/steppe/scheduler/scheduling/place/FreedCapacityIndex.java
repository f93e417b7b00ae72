package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.job.Job;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The free capacity of the nodes that have gained some, computed once and shared by all blocked evaluations. */
public final class FreedCapacityIndex {
    private static final int EVICTS_NOTHING = Integer.MIN_VALUE;

    private final StateTableReadAccess state;
    private final List<Gain> gains;
    private final Map<Integer, Offers> byMaxVictimPriority = new HashMap<>();
    private final Map<SizeKey, List<FreeCapacity>> bySize = new HashMap<>();

    /** A schedulable node, and the index at which it last gained capacity. */
    public record Gain(Node node, long index) {}

    /** @param usage what stays on the node once everything that may be preempted is gone */
    record FreeCapacity(Node node, long gainedAt, NodeResourceUsage usage, Amount free) {}

    /** @param most the most of each resource that any of them has free */
    private record Offers(List<FreeCapacity> all, Amount most) {}

    private record SizeKey(int maxVictimPriority, Amount least) {}

    /** @param gains the latest first */
    public FreedCapacityIndex(StateTableReadAccess state, List<Gain> gains) {
        this.state = state;
        this.gains = gains;
    }

    StateTableReadAccess state() {
        return state;
    }

    /** What each node could offer the job, with preemption if that is allowed. The latest gain comes first. */
    List<FreeCapacity> allFor(Job job) {
        return offersUpTo(maxVictimPriority(job)).all();
    }

    /** The entries of {@link #allFor} that have at least {@code least} free. */
    List<FreeCapacity> withRoomFor(Job job, Amount least) {
        int priority = maxVictimPriority(job);
        Offers offers = offersUpTo(priority);
        if (!fits(least, offers.most())) {
            return List.of();
        }
        return bySize.computeIfAbsent(
                new SizeKey(priority, least),
                _ -> offers.all().stream()
                        .filter(each -> fits(least, each.free()))
                        .toList());
    }

    private Offers offersUpTo(int maxVictimPriority) {
        return byMaxVictimPriority.computeIfAbsent(maxVictimPriority, priority -> {
            List<FreeCapacity> all =
                    gains.stream().map(gain -> measure(gain, priority)).toList();
            return new Offers(
                    all, all.stream().map(FreeCapacity::free).reduce(Amount.ZERO, FreedCapacityIndex::mostOfEach));
        });
    }

    private static Amount mostOfEach(Amount one, Amount other) {
        return new Amount(
                Math.max(one.cpu(), other.cpu()),
                Math.max(one.memoryMb(), other.memoryMb()),
                Math.max(one.diskMb(), other.diskMb()));
    }

    private static boolean fits(Amount least, Amount free) {
        return least.cpu() <= free.cpu() && least.memoryMb() <= free.memoryMb() && least.diskMb() <= free.diskMb();
    }

    private int maxVictimPriority(Job job) {
        boolean evicts = state.schedulerConfig().current().preemptionConfig().allows(job.type());
        return evicts ? PreemptionFinder.maxVictimPriority(job) : EVICTS_NOTHING;
    }

    private FreeCapacity measure(Gain gain, int maxVictimPriority) {
        Node node = gain.node();
        NodeResourceUsage usage = state.allocations().usageOf(node.id());
        if (maxVictimPriority != EVICTS_NOTHING) {
            for (Allocation each : state.allocations().onNode(node.id())) {
                if (each.live()
                        && !each.stray()
                        && state.releases().specOf(each).priority() <= maxVictimPriority) {
                    usage = usage.minus(each.grant());
                }
            }
        }
        return new FreeCapacity(node, gain.index(), usage, node.capacity().minus(usage.used()));
    }
}
