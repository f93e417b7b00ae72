package dev.steppe.scheduler.store.schema.usage;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.protocol.usage.UsagePeriod;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A week of what one task used, in all of its allocations. Its size does not grow with their number.
 *
 * @param days one for each day in UTC, oldest first
 * @param points for a chart, oldest first: the newest as they came, and the rest merged into a few for each day
 */
public record UsageHistory(List<UsagePeriod> days, List<Point> points) {
    public static final UsageHistory EMPTY = new UsageHistory(List.of(), List.of());
    public static final Duration KEPT = Duration.ofDays(7);

    private static final int FINE_POINTS = 24;
    private static final Duration COARSE_STEP = Duration.ofHours(4);

    /**
     * The use of one allocation in the step that begins at {@code time}.
     *
     * @param seconds how long was measured, summed over the allocations
     */
    @JsonTypeName("UsagePoint")
    public record Point(
            Instant time, long seconds, double cpuMean, int cpuPeak, double memoryMean, int memoryPeak, int kills) {
        private Point plus(Point other) {
            double share = (double) other.seconds / Math.max(1, seconds + other.seconds);
            return new Point(
                    time,
                    seconds + other.seconds,
                    cpuMean + share * (other.cpuMean - cpuMean),
                    Math.max(cpuPeak, other.cpuPeak),
                    memoryMean + share * (other.memoryMean - memoryMean),
                    Math.max(memoryPeak, other.memoryPeak),
                    kills + other.kills);
        }
    }

    public static UsageHistory of(UsagePeriod window, Duration step) {
        Point point = new Point(
                floor(window.end(), step),
                window.cpu().seconds(),
                window.cpu().mean(),
                window.cpu().peak(),
                window.memory().mean(),
                window.memory().peak(),
                window.kills());
        return new UsageHistory(List.of(window), List.of(point));
    }

    /** Both together, without what is over a week old. */
    public UsageHistory plus(UsageHistory other, Instant now) {
        Instant oldest = now.minus(KEPT);
        Map<Instant, UsagePeriod> byDay = new TreeMap<>();
        Stream.concat(days.stream(), other.days.stream())
                .filter(day -> day.end().isAfter(oldest))
                .forEach(day -> byDay.merge(day.end().truncatedTo(ChronoUnit.DAYS), day, UsagePeriod::plus));
        Map<Instant, Point> byTime = new TreeMap<>();
        Stream.concat(points.stream(), other.points.stream())
                .filter(point -> point.time().isAfter(oldest))
                .forEach(point -> byTime.merge(point.time(), point, Point::plus));
        List<Point> thinned = new ArrayList<>();
        int coarse = byTime.size() - FINE_POINTS;
        for (Point point : byTime.values()) {
            boolean merges = coarse-- > 0
                    && !thinned.isEmpty()
                    && floor(thinned.getLast().time(), COARSE_STEP).equals(floor(point.time(), COARSE_STEP));
            thinned.add(merges ? thinned.removeLast().plus(point) : point);
        }
        return new UsageHistory(List.copyOf(byDay.values()), List.copyOf(thinned));
    }

    /** The whole history as one period; empty if there is none. */
    public Optional<UsagePeriod> total() {
        return days.stream().reduce(UsagePeriod::plus);
    }

    private static Instant floor(Instant time, Duration step) {
        return Instant.ofEpochMilli(time.toEpochMilli() - Math.floorMod(time.toEpochMilli(), step.toMillis()));
    }
}
