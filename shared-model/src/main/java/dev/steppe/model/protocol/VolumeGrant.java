package dev.steppe.model.protocol;

import dev.steppe.model.Withers;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.volume.VolumeSpec;
import java.util.List;
import java.util.Map;

/**
 * An allocation's right to use a volume, with all that its agent needs to mount it. The agent stores it before it
 * mounts, without the secrets, and shows it when it registers.
 *
 * @param request the name of the group's {@code volume} block
 * @param attachedTo the storage provider's name for the node, if a controller attaches the volume; otherwise empty
 */
@Withers
public record VolumeGrant(
        String allocationId,
        String request,
        VolumeSpec volume,
        AccessMode mode,
        boolean writes,
        boolean block,
        String attachedTo,
        Map<String, String> publishContext)
        implements VolumeGrantBuilder.With {

    /**
     * The body of {@code POST /internal/v1/node/{id}/volumes/acquire}, a blocking query, and of {@code .../release},
     * which says that the allocation will never use its volumes again and that they are unmounted.
     */
    public record GrantRequest(String allocationId) {}

    /** @param waitingFor why there are no grants yet; empty if there are */
    public record GrantReply(List<VolumeGrant> grants, String waitingFor, long index) {}

    @Override
    public String toString() {
        return "VolumeGrant[" + allocationId + ", " + request + "]";
    }
}
