package dev.steppe.model.protocol;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Withers;
import dev.steppe.model.volume.VolumeSnapshot;
import dev.steppe.model.volume.VolumeSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the leader asks of an agent: one call to its CSI controller, or to make or delete a host volume. Each is safe to
 * repeat.
 *
 * @param volume names the plug-in and holds the secrets, even for a step that concerns no one volume
 * @param grant what to attach or detach
 * @param index of the state that the call was decided on, by which a late attach or detach is known
 */
@Withers
public record VolumeCall(
        Step step,
        VolumeSpec volume,
        @Nullable VolumeGrant grant,
        @Nullable VolumeSnapshot snapshot,
        long perPage,
        String nextToken,
        String incarnation,
        long index)
        implements VolumeCallBuilder.With {
    public static final String ROUTE = "/internal/v1/volume-call";

    /** The longest that one call to a plug-in may take. */
    public static final Duration TIMEOUT = Duration.ofSeconds(100);

    public enum Step {
        CREATE,
        VALIDATE,
        DELETE,
        ATTACH,
        DETACH,
        LIST,
        CREATE_SNAPSHOT,
        DELETE_SNAPSHOT,
        LIST_SNAPSHOTS
    }

    public record ExternalVolume(
            String externalId,
            long capacityBytes,
            Map<String, String> volumeContext,
            List<String> publishedExternalNodeIds,
            @JsonProperty("IsAbnormal") boolean abnormal,
            String status) {}

    /** Each step fills in its own fields. A {@code failure} is the plug-in's or the node's own word. */
    @Withers
    public record VolumeCallResult(
            String failure,
            @Nullable VolumeSpec created,
            Map<String, String> publishContext,
            List<ExternalVolume> volumes,
            List<VolumeSnapshot> snapshots,
            String nextToken)
            implements VolumeCallVolumeCallResultBuilder.With {
        public static final VolumeCallResult DONE = new VolumeCallResult("", null, Map.of(), List.of(), List.of(), "");
    }

    public static VolumeCall of(Step step, VolumeSpec volume) {
        return new VolumeCall(step, volume, null, null, 0, "", "", 0);
    }
}
