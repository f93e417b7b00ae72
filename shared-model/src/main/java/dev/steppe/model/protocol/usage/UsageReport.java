package dev.steppe.model.protocol.usage;

import dev.steppe.model.protocol.GroupUsage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * The body of {@code POST /internal/v1/node/{id}/usage}: what the node's allocations use now, and the windows of history
 * that the leader lacks. A leader stores history only now and then, so an agent keeps its recent windows, and sends
 * them again when a reply shows that a new leader does not have them.
 *
 * @param sentAt by the agent's clock, which may differ from the leader's
 * @param present by allocation ID; one that has only just started is left out
 * @param after the sequence number that {@code windows} follow
 * @param delivered the highest sequence number that any leader has taken
 */
public record UsageReport(
        Instant sentAt, Map<String, GroupUsage.Figures> present, long after, long delivered, List<Window> windows) {
    public static final int MAX_WINDOWS = 500;

    /** The leader stores a task's history once in this many window lengths. */
    public static final int WINDOWS_PER_STORE = 12;

    /** What a task's copies on the node used. {@code allocationId} is any one of them, and so names the job and group. */
    public record Window(long sequence, String allocationId, String task, UsagePeriod usage) {}

    /**
     * @param interval until the next report
     * @param received the highest sequence number that this leader has from the node
     */
    public record Reply(Duration interval, Duration windowLength, long received) {}
}
