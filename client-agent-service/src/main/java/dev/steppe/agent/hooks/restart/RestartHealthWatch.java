package dev.steppe.agent.hooks.restart;

import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.ServiceCheck;
import dev.steppe.model.job.UpdateStrategy;
import java.time.Duration;
import java.util.Comparator;
import java.util.stream.Stream;

/** Judges an allocation after a restart, by the rules of its {@code update} block. */
final class RestartHealthWatch {
    static final UpdateStrategy AT_ONCE = new UpdateStrategy(
            0,
            HealthCheck.TASK_STATES,
            Duration.ZERO,
            Duration.ofMinutes(5),
            Duration.ZERO,
            Duration.ZERO,
            0,
            false,
            false);

    private final GroupHookContext group;
    private final UpdateStrategy update;
    private final Duration minHealthyTime;
    private final long startedAt = System.nanoTime();
    private long healthySince = startedAt;
    private long restartsWhenHealthy = -1;

    /** Unless they are {@code freshChecks}, the group's checks may still show a result from before the restart. */
    RestartHealthWatch(GroupHookContext group, UpdateStrategy update, boolean freshChecks) {
        this.group = group;
        this.update = update;
        Stream<Duration> intervals = freshChecks || update.healthCheck() == HealthCheck.TASK_STATES
                ? Stream.of()
                : group.assignment().group().services().stream()
                        .flatMap(service -> service.checks().stream())
                        .map(ServiceCheck::interval)
                        .filter(interval -> interval.compareTo(update.healthyDeadline()) < 0);
        this.minHealthyTime = Stream.concat(Stream.of(update.minHealthyTime()), intervals)
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    /** Looks at the allocation, and says whether it has been healthy at every look for long enough. */
    boolean hasSettled() {
        long now = System.nanoTime();
        long restarts = group.isHealthy(update.healthCheck())
                ? group.tasks().stream()
                        .mapToLong(task -> task.state().restarts())
                        .sum()
                : -1;
        if (restarts != restartsWhenHealthy) {
            restartsWhenHealthy = restarts;
            healthySince = now;
        }
        return restarts >= 0 && !minHealthyTime.minusNanos(now - healthySince).isPositive();
    }

    boolean isOverdue() {
        return update.healthyDeadline()
                .minusNanos(System.nanoTime() - startedAt)
                .isNegative();
    }
}
