package dev.steppe.scheduler.store.state;

import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Withholds a new allocation from its agent while an earlier one in its slot is still stopping on another node, so that
 * the two never run together. On a single node the agent ensures that itself. The stopping allocations of an
 * unreachable node are marked as lost, so the wait always ends.
 */
final class ReplacementAllocationStartGate {
    private record HandoverSlot(String group, int index) {
        static HandoverSlot of(Allocation allocation) {
            return new HandoverSlot(allocation.group(), allocation.index());
        }
    }

    private ReplacementAllocationStartGate() {}

    static void apply(Transaction tx) {
        if (tx.featureVersion() < 2) {
            return; // The wait cannot be stored yet, and an older scheduler would not honour it.
        }
        Map<JobKey, List<Allocation>> placed = new TreeMap<>();
        for (RowEdit<String, Allocation> edit : tx.edits(AllocationTable.TABLE)) {
            Allocation before = edit.before();
            Allocation after = edit.after();
            JobKey job = edit.latest().job();
            if (before == null
                    && after != null
                    && after.live()
                    && !after.stray()
                    && !after.canary()
                    && !tx.allocations().stoppingOf(job).isEmpty()) {
                placed.computeIfAbsent(job, _ -> new ArrayList<>()).add(after);
            } else if (before != null
                    && before.stopping()
                    && (after == null || !after.stopping())
                    && !tx.allocations().waitingOf(job).isEmpty()) {
                placed.computeIfAbsent(job, _ -> new ArrayList<>());
            }
        }
        placed.forEach((job, fresh) -> apply(tx, job, fresh));
    }

    private static void apply(Transaction tx, JobKey job, List<Allocation> placed) {
        if (tx.jobs()
                .stored(job)
                .filter(allocation -> !allocation.type().runsOnEveryNode())
                .isEmpty()) {
            return;
        }
        // A passive node never says that anything has ended.
        Map<HandoverSlot, List<Allocation>> stopping = tx.allocations().stoppingOf(job).stream()
                .filter(allocation -> tx.nodeCredentials()
                        .find(allocation.nodeId())
                        .filter(key -> !key.passive())
                        .isPresent())
                .collect(Collectors.groupingBy(HandoverSlot::of));
        for (Allocation allocation : Stream.concat(placed.stream(), tx.allocations().waitingOf(job).stream())
                .toList()) {
            String earlier = stopping.getOrDefault(HandoverSlot.of(allocation), List.of()).stream()
                    .filter(other -> !other.nodeId().equals(allocation.nodeId()))
                    .map(Allocation::id)
                    .findFirst()
                    .orElse("");
            if (!earlier.equals(allocation.lineage().waitsFor())) {
                tx.put(allocation.waitingFor(earlier));
            }
        }
    }
}
