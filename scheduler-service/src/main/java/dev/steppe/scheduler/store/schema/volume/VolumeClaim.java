package dev.steppe.scheduler.store.schema.volume;

import dev.steppe.model.Withers;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One allocation's use of one volume. While its allocation is live it reserves the volume against other placements.
 * Once granted it is a lock too, and outlives its allocation until the volume is known to be out of that node's reach.
 *
 * @param request the name of the group's {@code volume} block
 * @param volume the volume's key
 * @param attachment set if a controller attaches the volume, and so must detach it
 * @param problem why the controller's last call failed
 */
@SinceFeatureVersion(2)
@Withers
public record VolumeClaim(
        String allocationId,
        String request,
        String volume,
        String nodeId,
        AccessMode mode,
        boolean writes,
        boolean block,
        boolean csi,
        ClaimPhase phase,
        @Nullable Attachment attachment,
        String problem,
        long index)
        implements VolumeClaimBuilder.With {

    public enum ClaimPhase {
        /** Placed, and not granted yet. */
        RESERVED,
        ATTACHING,
        /** The node may have the volume mounted. */
        HELD,
        DETACHING
    }

    /** Enough to detach a volume that a restored state lacks. */
    public record Attachment(
            String pluginId, String externalId, String externalNodeId, Map<String, String> publishContext) {}

    public static VolumeClaim reserved(
            String allocationId,
            String request,
            String volume,
            String nodeId,
            AccessMode mode,
            boolean writes,
            boolean block,
            boolean csi) {
        return new VolumeClaim(
                allocationId, request, volume, nodeId, mode, writes, block, csi, ClaimPhase.RESERVED, null, "", 0);
    }

    public String key() {
        return allocationId + "/" + request;
    }

    public boolean granted() {
        return phase != ClaimPhase.RESERVED;
    }

    public boolean awaitsController() {
        return phase == ClaimPhase.ATTACHING || phase == ClaimPhase.DETACHING;
    }

    /** Whether two claims on one volume cannot both be honoured. Any claims of which no two conflict can be. */
    public boolean conflictsWith(VolumeClaim other) {
        if (allocationId.equals(other.allocationId)) {
            return false;
        }
        if (block != other.block || forbidsWritesOf(other) || other.forbidsWritesOf(this)) {
            return true;
        }
        // CSI publishes a volume again on a node only in the same mode, and only in some modes.
        return nodeId.equals(other.nodeId)
                ? csi && (mode != other.mode || (mode.singleNode() && mode.maxWriters() < 2))
                : mode.singleNode() || other.mode.singleNode();
    }

    /** A mode with one writer binds even if a reader has it, so that reader admits no writer who would admit more. */
    private boolean forbidsWritesOf(VolumeClaim other) {
        return mode.maxWriters() == 1 && other.writes && (writes || other.mode.maxWriters() > 1);
    }
}
