package dev.steppe.scheduler.store.schema.allocation;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Withers;
import dev.steppe.model.json.UnixNanos;
import dev.steppe.model.version.SinceFeatureVersion;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an allocation relates to those before and after it. Most have no such links, and share {@link #NONE}.
 *
 * @param rescheduleAt when it is to be replaced, having failed
 * @param graceEnds until when it may still be running on its unreachable node
 * @param waitsFor the allocation on another node that must end before this one starts, or empty
 * @param gaveWay it was stopped because another allocation holds its slot
 */
@Withers
public record AllocationLineage(
        String previousId,
        String nextId,
        String followUpEvalId,
        List<Reschedule> reschedules,
        List<String> preempted,
        String preemptedBy,
        @Nullable Instant rescheduleAt,
        @Nullable Instant graceEnds,
        @SinceFeatureVersion(2) String waitsFor,
        @SinceFeatureVersion(2) boolean gaveWay)
        implements AllocationLineageBuilder.With {

    public static final AllocationLineage NONE =
            new AllocationLineage("", "", "", List.of(), List.of(), "", null, null, "", false);

    /** One replacement of a failed ancestor. */
    @JsonTypeName("LineageReschedule")
    public record Reschedule(
            @UnixNanos Instant rescheduleTime, String prevAllocId, String prevNodeId, Duration delay) {}
}
