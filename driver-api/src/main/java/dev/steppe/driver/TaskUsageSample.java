package dev.steppe.driver;

import java.time.Duration;

/** The memory that a run holds now, and the CPU time that it has used so far. */
public record TaskUsageSample(
        long residentBytes,
        long cacheBytes,
        long swapBytes,
        Duration userCpu,
        Duration systemCpu,
        long throttledPeriods,
        Duration throttledTime) {
    public static final TaskUsageSample NONE = new TaskUsageSample(0, 0, 0, Duration.ZERO, Duration.ZERO);

    /** For a run that has no hard limit on its CPU, and so is never throttled. */
    public TaskUsageSample(long residentBytes, long cacheBytes, long swapBytes, Duration userCpu, Duration systemCpu) {
        this(residentBytes, cacheBytes, swapBytes, userCpu, systemCpu, 0, Duration.ZERO);
    }

    public TaskUsageSample plus(TaskUsageSample other) {
        return new TaskUsageSample(
                residentBytes + other.residentBytes,
                cacheBytes + other.cacheBytes,
                swapBytes + other.swapBytes,
                userCpu.plus(other.userCpu),
                systemCpu.plus(other.systemCpu),
                throttledPeriods + other.throttledPeriods,
                throttledTime.plus(other.throttledTime));
    }
}
