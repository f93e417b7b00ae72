package dev.steppe.agent.api.stats;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.GroupUsage;
import dev.steppe.model.protocol.usage.UsagePeriod;
import dev.steppe.model.protocol.usage.UsageReport;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The node's recent history: for each task a window that gathers samples, and the closed windows, which a new leader may
 * ask for again. A task's copies share a window, and a child job's tasks count as its parent's. Not thread-safe.
 */
final class UsageWindows {
    static final int MAX_CLOSED = 5_000;

    /** A little longer than a leader may take to store a window. */
    private static final int LENGTHS_KEPT = UsageReport.WINDOWS_PER_STORE + 3;

    private static final Duration KEPT_UNDELIVERED = Duration.ofDays(1);

    private final Map<Key, Open> open = new HashMap<>();
    private final Deque<UsageReport.Window> closed;
    private Duration length = Duration.ofMinutes(5);
    private long sequence;
    private long delivered;

    /** What the present leader is believed to have. */
    private long received;

    private record Key(JobKey job, String group, String task) {}

    private record Open(String allocationId, UsagePeriod usage, Instant closesAt) {}

    /** {@code delivered} is the highest sequence number that any leader has taken. */
    UsageWindows(List<UsageReport.Window> saved, long delivered) {
        this.closed = new ArrayDeque<>(saved);
        this.delivered = delivered;
        this.sequence = saved.isEmpty() ? delivered : saved.getLast().sequence();
    }

    /** A window stays open for no longer than the task had run, so that a new task has figures soon. */
    void add(Assignment allocation, String task, Instant startedAt, UsagePeriod usage) {
        Job job = allocation.job();
        Duration age = Duration.between(startedAt, usage.start());
        Instant closesAt = usage.kills() > 0 ? usage.end() : usage.start().plus(Collections.min(List.of(age, length)));
        open.merge(
                new Key(
                        job.parentId().isEmpty() ? job.key() : new JobKey(job.namespace(), job.parentId()),
                        allocation.group().name(),
                        task),
                new Open(allocation.id(), usage, closesAt),
                (before, added) -> new Open(
                        allocation.id(), before.usage().plus(usage), usage.kills() > 0 ? closesAt : before.closesAt()));
    }

    /** Closes the windows that are due by {@code dueBy}, and forgets the old ones. */
    void close(Instant dueBy, Instant now) {
        for (var entries = open.entrySet().iterator(); entries.hasNext(); ) {
            Map.Entry<Key, Open> entry = entries.next();
            Open window = entry.getValue();
            if (!window.closesAt().isAfter(dueBy)) {
                // From the clock, so that the numbers also rise across a restart that lost the newest windows.
                sequence = Math.max(sequence + 1, ChronoUnit.MICROS.between(Instant.EPOCH, now));
                closed.add(new UsageReport.Window(
                        sequence, window.allocationId(), entry.getKey().task(), window.usage()));
                entries.remove();
            }
        }
        while (closed.size() > MAX_CLOSED || (!closed.isEmpty() && isOld(closed.getFirst(), now))) {
            closed.removeFirst();
        }
    }

    UsageReport report(Instant now, Map<String, GroupUsage.Figures> present) {
        List<UsageReport.Window> lacking = closed.stream()
                .filter(window -> window.sequence() > received)
                .limit(UsageReport.MAX_WINDOWS)
                .toList();
        return new UsageReport(now, present, received, delivered, lacking);
    }

    void acknowledge(UsageReport.Reply reply) {
        length = reply.windowLength();
        received = reply.received();
        delivered = Math.max(delivered, received);
        sequence = Math.max(sequence, received);
    }

    List<UsageReport.Window> closed() {
        return List.copyOf(closed);
    }

    long delivered() {
        return delivered;
    }

    Duration length() {
        return length;
    }

    boolean isEmpty() {
        return open.isEmpty() && closed.isEmpty();
    }

    private boolean isOld(UsageReport.Window window, Instant now) {
        Duration kept = window.sequence() > delivered ? KEPT_UNDELIVERED : length.multipliedBy(LENGTHS_KEPT);
        return window.usage().end().plus(kept).isBefore(now);
    }
}
