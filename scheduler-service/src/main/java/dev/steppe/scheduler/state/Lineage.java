package dev.steppe.scheduler.state;

import dev.steppe.model.Withers;
import dev.steppe.model.json.UnixNanos;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** How an allocation relates to those before and after it. Most have none, and share {@link #NONE}. */
@Withers
public record Lineage(
        String previousId,
        String nextId,
        String followUpEvalId,
        List<Reschedule> reschedules,
        List<String> preempted,
        String preemptedBy)
        implements LineageBuilder.With {

    public static final Lineage NONE = new Lineage("", "", "", List.of(), List.of(), "");

    /** One replacement of a failed ancestor. */
    public record Reschedule(
            @UnixNanos Instant rescheduleTime, String prevAllocId, String prevNodeId, Duration delay) {}
}
