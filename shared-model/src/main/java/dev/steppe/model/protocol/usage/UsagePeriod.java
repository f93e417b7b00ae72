package dev.steppe.model.protocol.usage;

import java.time.Duration;
import java.time.Instant;

/**
 * What one task used in a stretch of time. Each sample is of one allocation, so the figures compare with the task's
 * {@code resources}.
 *
 * @param kills how often the task was killed for memory
 * @param killedAtMb the highest limit on its memory under which that happened
 */
public record UsagePeriod(
        Instant start, Instant end, UsageHistogram cpu, UsageHistogram memory, int kills, int killedAtMb) {

    public static UsagePeriod ofSample(Instant start, Instant end, double cpuMhz, double memoryMb) {
        long seconds = Math.max(1, Math.round(Duration.between(start, end).toMillis() / 1000.0));
        return new UsagePeriod(
                start, end, UsageHistogram.of(cpuMhz, seconds), UsageHistogram.of(memoryMb, seconds), 0, 0);
    }

    public static UsagePeriod ofKill(Instant time, int limitMb) {
        return new UsagePeriod(time, time, UsageHistogram.EMPTY, UsageHistogram.EMPTY, 1, limitMb);
    }

    public UsagePeriod plus(UsagePeriod other) {
        return new UsagePeriod(
                start.isBefore(other.start) ? start : other.start,
                end.isAfter(other.end) ? end : other.end,
                cpu.plus(other.cpu),
                memory.plus(other.memory),
                kills + other.kills,
                Math.max(killedAtMb, other.killedAtMb));
    }

    public UsagePeriod shifted(Duration by) {
        return new UsagePeriod(start.plus(by), end.plus(by), cpu, memory, kills, killedAtMb);
    }

    public boolean isWellFormed() {
        return !end.isBefore(start) && cpu.isWellFormed() && memory.isWellFormed() && kills >= 0 && killedAtMb >= 0;
    }
}
