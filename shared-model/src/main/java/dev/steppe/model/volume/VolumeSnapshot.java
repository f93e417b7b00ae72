package dev.steppe.model.volume;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Withers;
import java.util.Map;

/**
 * A snapshot, which only its storage provider keeps track of.
 *
 * @param createTime in seconds since the epoch
 */
@Withers
public record VolumeSnapshot(
        String id,
        String name,
        String pluginId,
        String sourceVolumeId,
        String externalSourceVolumeId,
        long sizeBytes,
        long createTime,
        @JsonProperty("IsReady") boolean ready,
        Map<String, String> secrets,
        Map<String, String> parameters)
        implements VolumeSnapshotBuilder.With {

    @Override
    public String toString() {
        return "VolumeSnapshot[" + id + "]";
    }
}
