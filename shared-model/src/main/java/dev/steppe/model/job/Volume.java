package dev.steppe.model.job;

import dev.steppe.model.version.SinceFeatureVersion;
import java.util.Map;

/** A volume that a group requests. */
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
    public static final String FILE_SYSTEM = "file-system";
    public static final String BLOCK_DEVICE = "block-device";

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

    /** Whether it asks for a directory of the node, and not for a CSI volume or a share. */
    public boolean isHost() {
        return type.equals("host");
    }

    public boolean isBlock() {
        return !isHost() && attachmentMode.equals(BLOCK_DEVICE);
    }

    /** With {@code per_alloc}, the allocation {@code web[2]} needs the volume {@code data[2]}. */
    public String sourceFor(int index) {
        return perAlloc ? source + "[" + index + "]" : source;
    }

    /** The mode that it asks for, or else {@code unset}. */
    public AccessMode modeOr(AccessMode unset) {
        return accessMode.isEmpty() ? unset : AccessMode.spelt(accessMode).orElse(unset);
    }

    /** Whether it writes, and lets no other allocation do so. */
    public boolean writesAlone() {
        return writes() && modeOr(AccessMode.MULTI_NODE_MULTI_WRITER).maxWriters() == 1;
    }

    public boolean writes() {
        return !readOnly && modeOr(AccessMode.MULTI_NODE_MULTI_WRITER).maxWriters() > 0;
    }
}
