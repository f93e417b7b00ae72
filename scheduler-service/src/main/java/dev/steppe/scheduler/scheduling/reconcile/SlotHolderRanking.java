package dev.steppe.scheduler.scheduling.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.Disconnect;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Chooses which of several live allocations keeps their slot, as when an original returns to find its replacement. */
final class SlotHolderRanking {
    private static final Comparator<Allocation> NEWEST =
            Comparator.comparingLong(Allocation::createIndex).thenComparing(Allocation::id);
    private static final Comparator<Allocation> RUNNING =
            Comparator.comparing(it -> it.status() == ClientStatus.RUNNING);
    private static final Comparator<Allocation> UP_TO_DATE = Comparator.<Allocation, Boolean>comparing(
                    it -> !it.transition().migrate())
            .thenComparingLong(Allocation::release);

    private SlotHolderRanking() {}

    /** A newer spec always wins, since the other would have to be replaced anyway. Between equals the oldest wins. */
    static Optional<Allocation> best(TaskGroup group, List<Allocation> rivals) {
        return rivals.stream()
                .max(UP_TO_DATE.thenComparing(preference(group, rivals)).thenComparing(NEWEST.reversed()));
    }

    private static Comparator<Allocation> preference(TaskGroup group, List<Allocation> rivals) {
        Disconnect disconnect = group.disconnect();
        if (disconnect == null || rivals.stream().allMatch(it -> it.lineage().graceEnds() == null)) {
            return RUNNING;
        }
        return switch (disconnect.reconcile()) {
            case KEEP_ORIGINAL -> NEWEST.reversed();
            case KEEP_REPLACEMENT -> NEWEST;
            case LONGEST_RUNNING -> RUNNING.thenComparing(it -> runningSince(group, it), Comparator.reverseOrder());
            // A large plan records the scores of its first placements only.
            case BEST_SCORE ->
                rivals.stream().anyMatch(it -> it.metrics().scoreMetaData().isEmpty())
                        ? RUNNING
                        : RUNNING.thenComparingDouble(
                                it -> it.metrics().scoreMetaData().getFirst().normScore());
        };
    }

    /** The latest start or restart among the main tasks. */
    private static Instant runningSince(TaskGroup group, Allocation allocation) {
        return group.tasks().stream()
                .filter(task -> task.lifecycle() == null)
                .map(task -> allocation.report().taskStates().getOrDefault(task.name(), TaskState.NEW))
                .map(state -> requireNonNullElse(state.startedAt(), Instant.MAX))
                .max(Comparator.naturalOrder())
                .orElse(Instant.MAX);
    }
}
