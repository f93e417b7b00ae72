package dev.steppe.model.job;

import dev.steppe.model.version.SinceFeatureVersion;
import java.util.Map;

/** A volume that a group requests from its node. */
public record Volume(
        String name,
        String type,
        String source,
        boolean readOnly,
        boolean perAlloc,
        String accessMode,
        String attachmentMode,
        Map<String, Object> mountOptions,
        @SinceFeatureVersion(2) boolean sticky) {

    public Volume(
            String name,
            String type,
            String source,
            boolean readOnly,
            boolean perAlloc,
            String accessMode,
            String attachmentMode,
            Map<String, Object> mountOptions) {
        this(name, type, source, readOnly, perAlloc, accessMode, attachmentMode, mountOptions, false);
    }
}
