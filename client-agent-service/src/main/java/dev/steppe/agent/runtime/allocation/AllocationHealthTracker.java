package dev.steppe.agent.runtime.allocation;

import dev.steppe.agent.runtime.task.AllocationLock;
import dev.steppe.agent.runtime.task.PendingTaskInstruction;
import dev.steppe.agent.runtime.task.StoredTaskState;
import dev.steppe.agent.runtime.task.TaskRunnerStage;
import dev.steppe.model.Durations;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.job.HealthCheck;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Decides whether an allocation is healthy, once for each deployment that the allocation is part of. */
final class AllocationHealthTracker {
    private final ManagedAllocation allocation;
    private final AllocationLock lock;

    AllocationHealthTracker(ManagedAllocation allocation) {
        this.allocation = allocation;
        this.lock = allocation.lock();
    }

    void run() {
        while (!allocation.isEnding()) {
            lock.await(() -> allocation.isEnding()
                    || (allocation.isConfirmed() && pendingCriteria().isPresent()));
            pendingCriteria().ifPresent(this::awaitHealthyOrDeadline);
        }
    }

    /** A service that exits before its health was decided counts as unhealthy. */
    void markUnhealthyIfUndecided() {
        lock.update(() -> pendingCriteria()
                .ifPresent(
                        criteria -> allocation.setHealth(new Health(false, criteria.deploymentId(), Instant.now()))));
    }

    /**
     * The allocation must stay healthy for a whole {@code minHealthyTime}. A restart or a failing check resets that
     * timer.
     */
    private void awaitHealthyOrDeadline(AllocationHealthCriteria criteria) {
        long startedAt = System.nanoTime();
        long healthySince = startedAt;
        long restartsWhenHealthy = -1;
        while (true) {
            long seenUpdates = lock.updateCount();
            if (!stillApplies(criteria)) {
                return;
            }
            long now = System.nanoTime();
            boolean healthyNow = allocation.isHealthy(criteria.check());
            long restarts = healthyNow
                    ? allocation.tasks().stream()
                            .mapToLong(task -> task.state().restarts())
                            .sum()
                    : -1;
            if (restarts != restartsWhenHealthy) {
                restartsWhenHealthy = restarts;
                healthySince = now;
            }
            Duration untilDeadline = criteria.deadline().minusNanos(now - startedAt);
            Duration untilHealthy =
                    healthyNow ? criteria.minHealthyTime().minusNanos(now - healthySince) : untilDeadline;
            Duration untilDecision = Collections.min(List.of(untilHealthy, untilDeadline));
            if (!untilDecision.isPositive()) {
                reportHealth(criteria, healthyNow && !untilHealthy.isPositive());
                return;
            }
            lock.await(() -> lock.updateCount() != seenUpdates, untilDecision);
        }
    }

    private void reportHealth(AllocationHealthCriteria criteria, boolean healthy) {
        lock.update(() -> {
            if (!stillApplies(criteria)) {
                return;
            }
            if (!healthy && !criteria.deploymentId().isEmpty()) {
                String message = "%s for min_healthy_time of %s by healthy_deadline of %s"
                        .formatted(
                                tasksAreUp(allocation) && criteria.check() == HealthCheck.CHECKS
                                        ? "Checks not passing"
                                        : "Task not running",
                                Durations.format(criteria.minHealthyTime()),
                                Durations.format(criteria.deadline()));
                allocation.tasks().forEach(task -> task.emitEvent("Alloc Unhealthy", message));
            }
            allocation.setHealth(new Health(healthy, criteria.deploymentId(), Instant.now()));
        });
    }

    static boolean tasksAreUp(ManagedAllocation allocation) {
        return allocation.managedTasks().stream().allMatch(task -> {
            StoredTaskState stored = task.storedState();
            boolean running =
                    stored.stage() == TaskRunnerStage.RUNNING && stored.order() == PendingTaskInstruction.NONE;
            return switch (task.role()) {
                case MAIN, PRESTART_SIDECAR, POSTSTART_SIDECAR -> running;
                case PRESTART, POSTSTART -> running || (stored.dead() && !stored.failed());
                case POSTSTOP -> true;
            };
        });
    }

    private boolean stillApplies(AllocationHealthCriteria criteria) {
        return !allocation.isEnding() && pendingCriteria().equals(Optional.of(criteria));
    }

    private Optional<AllocationHealthCriteria> pendingCriteria() {
        return AllocationHealthCriteria.pendingFor(
                allocation.assignment(), allocation.storedState().health());
    }
}
