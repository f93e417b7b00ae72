package dev.steppe.agent.api.stats;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskUsageSample;
import dev.steppe.model.node.NodeResources;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Measures tasks for the stats routes, the metrics and the usage reports. It measures only when asked, and those who ask
 * within a second share one reading. CPU is the mean since the reading before, or since the start.
 */
@Component
final class TaskStatsCollector {
    /** Over less time than this, a kernel's coarse counters say little. */
    static final Duration MIN_SAMPLE_INTERVAL = Duration.ofSeconds(1);

    private final double mhzPerCore;
    private final Map<RunningTask, Reading> lastReadings = Collections.synchronizedMap(new WeakHashMap<>());

    record Reading(Instant time, TaskUsageSample counters, ResourceUsage usage) {}

    TaskStatsCollector(LocalNodeDescription node) {
        NodeResources.Cpu cpu = node.current().nodeResources().cpu();
        this.mhzPerCore = (double) cpu.shares() / cpu.cores();
    }

    /** Empty when the task is not running. */
    Optional<ResourceUsage> read(TaskHookContext task, Instant now) {
        return reading(task, now).map(Reading::usage);
    }

    Optional<Reading> reading(TaskHookContext task, Instant now) {
        RunningTask run = task.running().orElse(null);
        if (run == null) {
            return Optional.empty();
        }
        Reading last = lastReadings.get(run);
        if (last != null && Duration.between(last.time(), now).abs().compareTo(MIN_SAMPLE_INTERVAL) < 0) {
            return Optional.of(last);
        }
        Reading before = last == null ? atStart(task, now) : last;
        try {
            TaskUsageSample counters = run.usage();
            Duration span = Duration.between(before.time(), now);
            if (span.abs().compareTo(MIN_SAMPLE_INTERVAL) < 0) {
                return Optional.of(new Reading(
                        now,
                        counters,
                        new ResourceUsage(memory(counters), before.usage().cpuStats())));
            }
            Reading reading = new Reading(
                    now, counters, new ResourceUsage(memory(counters), meanCpu(before.counters(), counters, span)));
            lastReadings.put(run, reading);
            return Optional.of(reading);
        } catch (IOException _) {
            return Optional.empty(); // The task has just exited.
        }
    }

    /** What the task's counters were when its run began. */
    static Reading atStart(TaskHookContext task, Instant now) {
        return new Reading(requireNonNullElse(task.state().startedAt(), now), TaskUsageSample.NONE, ResourceUsage.NONE);
    }

    /** The mean between two readings of one run. */
    ResourceUsage.CpuUsage meanCpu(Reading from, Reading to) {
        return meanCpu(from.counters(), to.counters(), Duration.between(from.time(), to.time()));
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
