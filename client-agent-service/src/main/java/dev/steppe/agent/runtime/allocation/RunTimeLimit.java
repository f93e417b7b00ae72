package dev.steppe.agent.runtime.allocation;

import dev.steppe.agent.runtime.task.AllocationLock;
import dev.steppe.agent.runtime.task.TaskRunnerStage;
import dev.steppe.model.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fails an allocation that outlasts its group's {@code max_run_duration}. The time counts from the first start of any
 * task. That moment is stored, so the limit needs no scheduler, and no restart of a task or of the agent resets it.
 */
record RunTimeLimit(ManagedAllocation allocation, BooleanSupplier workIsOver) {
    private static final String FIRST_START = "first-start";

    /** A driver tells of an adopted run's exit a moment after it has found the run. */
    private static final Duration TIME_TO_READ_EXITS = Duration.ofSeconds(1);

    boolean isSet() {
        return limit() != null;
    }

    /** Returns false, and starts no thread, if the group has no limit. */
    boolean startIfSet() {
        boolean set = isSet();
        if (set) {
            allocation.lock().startThread(Thread.currentThread().getName() + "-limit", this::run);
        }
        return set;
    }

    /** An update may change or drop the limit, so the deadline is worked out again after every change. */
    private void run() {
        AllocationLock lock = allocation.lock();
        boolean adopts = firstStart().isPresent();
        lock.await(() -> allocation.isEnding() || (firstStart().isPresent() && isAdopted()));
        if (allocation.isEnding()) {
            return;
        }
        allocation
                .tasks()
                .getFirst()
                .saveHookState(FIRST_START, firstStart().orElseThrow().toString());
        if (adopts) {
            lock.await(allocation::isEnding, TIME_TO_READ_EXITS);
        }
        while (!allocation.isEnding()) {
            long seenUpdates = lock.updateCount();
            Duration limit = limit();
            if (limit == null || !isAdopted()) {
                lock.await(() -> lock.updateCount() != seenUpdates);
                continue;
            }
            Duration left = limit.minus(Duration.between(firstStart().orElseThrow(), Instant.now()));
            if (left.isPositive()) {
                lock.await(() -> lock.updateCount() != seenUpdates, left);
                continue;
            }
            if (!workIsOver.getAsBoolean()) {
                allocation.timeOut("Exceeded max_run_duration of " + Durations.format(limit));
            }
            return;
        }
    }

    private @Nullable Duration limit() {
        return allocation.assignment().group().maxRunDuration();
    }

    private Optional<Instant> firstStart() {
        return allocation.tasks().stream()
                .flatMap(task -> Stream.concat(
                        task.hookState(FIRST_START).map(Instant::parse).stream(),
                        Stream.ofNullable(task.state().startedAt())))
                .min(Comparator.naturalOrder());
    }

    /** Work that finished while the agent was away must not be failed before its exit has been read. */
    private boolean isAdopted() {
        return allocation.managedTasks().stream()
                .allMatch(task -> task.storedState().stage() != TaskRunnerStage.RUNNING
                        || task.running().isPresent());
    }
}
