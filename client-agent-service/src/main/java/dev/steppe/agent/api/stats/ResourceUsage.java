package dev.steppe.agent.api.stats;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Duration;
import java.util.List;

/** CPU in percent of one core, and memory in bytes. {@code measured} tells clients which columns to show. */
record ResourceUsage(
        MemoryUsage memoryStats, @JsonProperty("CpuStats") CpuUsage cpuStats) {
    static final ResourceUsage NONE =
            new ResourceUsage(new MemoryUsage(0, 0, 0), new CpuUsage(0, 0, 0, 0, Duration.ZERO, 0));

    record MemoryUsage(long rss, long cache, long swap) {
        @JsonProperty("Measured")
        List<String> measured() {
            return List.of("RSS", "Cache", "Swap");
        }
    }

    /** {@code totalTicks} is in MHz. The fields after it count from the start of the run, the last in millions of cycles. */
    record CpuUsage(
            double userMode,
            double systemMode,
            double totalTicks,
            long throttledPeriods,
            Duration throttledTime,
            @JsonIgnore double ticksCount) {
        @JsonProperty("Percent")
        double percent() {
            return userMode + systemMode;
        }

        @JsonProperty("Measured")
        List<String> measured() {
            return List.of("System Mode", "User Mode", "Percent");
        }
    }

    ResourceUsage plus(ResourceUsage other) {
        MemoryUsage memory = other.memoryStats;
        CpuUsage cpu = other.cpuStats;
        return new ResourceUsage(
                new MemoryUsage(
                        memoryStats.rss + memory.rss, memoryStats.cache + memory.cache, memoryStats.swap + memory.swap),
                new CpuUsage(
                        cpuStats.userMode + cpu.userMode,
                        cpuStats.systemMode + cpu.systemMode,
                        cpuStats.totalTicks + cpu.totalTicks,
                        cpuStats.throttledPeriods + cpu.throttledPeriods,
                        cpuStats.throttledTime.plus(cpu.throttledTime),
                        cpuStats.ticksCount + cpu.ticksCount));
    }
}
