package dev.steppe.scheduler.scheduling.reconcile.rules;

import dev.steppe.model.DependencyOrder;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** How far the current release of a batch job has come, and which groups must still wait for those that they are after. */
public final class BatchProgress {
    private final StateTableReadAccess state;
    private final Map<String, TaskGroup> groups = new HashMap<>();
    private final Map<String, List<Allocation>> allocations = new HashMap<>();
    private final Map<String, Boolean> finished = new HashMap<>();

    public BatchProgress(StateTableReadAccess state, StoredJob job) {
        this.state = state;
        state.jobs().current(job).taskGroups().forEach(group -> groups.put(group.name(), group));
        for (Allocation allocation : state.allocations().ofJob(job.key())) {
            if (allocation.release() == job.current().release()) {
                allocations
                        .computeIfAbsent(allocation.group(), _ -> new ArrayList<>())
                        .add(allocation);
            }
        }
        DependencyOrder.of(groups.keySet(), name -> group(name).after())
                .order()
                .forEach(name -> finished.put(
                        name,
                        awaitedBy(group(name)).isEmpty()
                                && unfinishedSlots(name).isEmpty()));
    }

    public boolean isComplete() {
        return !finished.containsValue(false);
    }

    /** The groups that must finish before this one starts. Once it has started, a scale of those no longer holds it. */
    public List<String> awaitedBy(TaskGroup group) {
        return allocations.containsKey(group.name())
                ? List.of()
                : group.after().stream()
                        .filter(name -> !finished.getOrDefault(name, false))
                        .toList();
    }

    /** Whether a slot of the group has failed, and will not be tried again. */
    public boolean hasFailed(String name) {
        BitSet unfinished = unfinishedSlots(name);
        return allocations.getOrDefault(name, List.of()).stream()
                .anyMatch(it -> unfinished.get(it.index())
                        && AllocationStatusPredicates.failed(it, JobType.BATCH)
                        && it.lineage().nextId().isEmpty()
                        && new RescheduleCalculator(state, it).due().isEmpty());
    }

    /** What each group that has not started waits for, in words, by the group's name. */
    public Map<String, String> describeWaits() {
        Set<String> failed = groups.keySet().stream().filter(this::hasFailed).collect(Collectors.toSet());
        Map<String, String> waits = new TreeMap<>();
        groups.forEach((name, group) -> {
            String awaited = awaitedBy(group).stream()
                    .map(it -> Problems.quote(it) + (failed.contains(it) ? " (which has failed)" : ""))
                    .collect(Collectors.joining(", "));
            if (!awaited.isEmpty()) {
                waits.put(name, "group %s starts once these are complete: %s".formatted(Problems.quote(name), awaited));
            }
        });
        return waits;
    }

    /** Whether any of the job's groups waits for others. */
    public static boolean isOrdered(Job job) {
        return job.taskGroups().stream().anyMatch(group -> !group.after().isEmpty());
    }

    private BitSet unfinishedSlots(String name) {
        BitSet slots = new BitSet();
        slots.set(0, group(name).count());
        allocations.getOrDefault(name, List.of()).stream()
                .filter(AllocationStatusPredicates::succeeded)
                .forEach(it -> slots.clear(it.index()));
        return slots;
    }

    private TaskGroup group(String name) {
        return Objects.requireNonNull(groups.get(name));
    }
}
