package dev.steppe.scheduler.store.schema.volume;

import dev.steppe.model.Withers;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.model.volume.VolumeSpec;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A volume that the cluster knows of.
 *
 * @param spec without its secrets
 * @param owner the slot that a {@code sticky} request has tied it to
 * @param deleting its data may be gone already, so it takes no claims
 */
@SinceFeatureVersion(2)
@Withers
public record StoredVolume(
        VolumeSpec spec,
        String sealedSecrets,
        @Nullable StickyOwner owner,
        boolean deleting,
        long createIndex,
        long modifyIndex)
        implements StoredVolumeBuilder.With {

    public record StickyOwner(JobKey job, String group, int index) {}

    public static StoredVolume of(VolumeSpec spec, String sealedSecrets) {
        return new StoredVolume(spec.withSecrets(Map.of()), sealedSecrets, null, false, 0, 0);
    }

    /** What the ciphertext of the secrets is bound to. */
    public static String secretOwner(VolumeSpec spec) {
        return "volume " + spec.key();
    }
}
