package dev.steppe.agent.api.stats;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskUsageSample;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Measures tasks only when asked, so an idle node does no work. CPU is the mean since the last reading, or the start. */
final class TaskStatsCollector {
    /** Over less time than this, a kernel's coarse counters say little. */
    static final Duration MIN_SAMPLE_INTERVAL = Duration.ofSeconds(1);

    private final double mhzPerCore;
    private final Map<RunningTask, Reading> lastReadings = new WeakHashMap<>();

    private record Reading(Instant time, TaskUsageSample usage, ResourceUsage.CpuUsage cpu) {}

    TaskStatsCollector(double mhzPerCore) {
        this.mhzPerCore = mhzPerCore;
    }

    /** Empty when the task is not running. */
    Optional<ResourceUsage> read(TaskHookContext task, Instant now) {
        RunningTask run = task.running().orElse(null);
        if (run == null) {
            return Optional.empty();
        }
        try {
            TaskUsageSample usage = run.usage();
            Instant started = requireNonNullElse(task.state().startedAt(), now);
            return Optional.of(new ResourceUsage(memory(usage), cpu(run, started, usage, now)));
        } catch (IOException _) {
            return Optional.empty(); // The task has just exited.
        }
    }

    /** By process ID, or null if the driver cannot tell. CPU is the mean since the task started. */
    @Nullable
    Map<Long, ResourceUsage> readProcesses(TaskHookContext task, Instant now) {
        Duration age = Duration.between(requireNonNullElse(task.state().startedAt(), now), now);
        Duration span = age.compareTo(MIN_SAMPLE_INTERVAL) < 0 ? MIN_SAMPLE_INTERVAL : age;
        Map<Long, ResourceUsage> byId = new TreeMap<>();
        task.running()
                .ifPresent(run -> run.usageByProcess()
                        .forEach((id, usage) -> byId.put(
                                id, new ResourceUsage(memory(usage), meanCpu(TaskUsageSample.NONE, usage, span)))));
        return byId.isEmpty() ? null : byId;
    }

    /** The start of the interval that the task's next reading will cover. Empty when the task is not running. */
    synchronized Optional<Instant> lastRead(TaskHookContext task) {
        return task.running()
                .flatMap(run -> Optional.ofNullable(lastReadings.get(run))
                        .map(Reading::time)
                        .or(() -> Optional.ofNullable(task.state().startedAt())));
    }

    private synchronized ResourceUsage.CpuUsage cpu(
            RunningTask run, Instant started, TaskUsageSample usage, Instant now) {
        Reading before = lastReadings.getOrDefault(
                run, new Reading(started, TaskUsageSample.NONE, ResourceUsage.NONE.cpuStats()));
        Duration span = Duration.between(before.time(), now);
        if (span.compareTo(MIN_SAMPLE_INTERVAL) < 0) {
            return before.cpu();
        }
        ResourceUsage.CpuUsage cpu = meanCpu(before.usage(), usage, span);
        lastReadings.put(run, new Reading(now, usage, cpu));
        return cpu;
    }

    private ResourceUsage.CpuUsage meanCpu(TaskUsageSample from, TaskUsageSample to, Duration span) {
        double user = percent(to.userCpu().minus(from.userCpu()), span);
        double system = percent(to.systemCpu().minus(from.systemCpu()), span);
        double seconds = to.userCpu().plus(to.systemCpu()).toMillis() / 1000.0;
        return new ResourceUsage.CpuUsage(
                user,
                system,
                (user + system) / 100 * mhzPerCore,
                to.throttledPeriods(),
                to.throttledTime(),
                seconds * mhzPerCore);
    }

    private static ResourceUsage.MemoryUsage memory(TaskUsageSample usage) {
        return new ResourceUsage.MemoryUsage(usage.residentBytes(), usage.cacheBytes(), usage.swapBytes());
    }

    private static double percent(Duration used, Duration span) {
        return Math.max(0, 100.0 * used.toMillis() / span.toMillis());
    }
}
