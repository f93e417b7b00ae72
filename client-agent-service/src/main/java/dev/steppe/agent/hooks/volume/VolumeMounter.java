package dev.steppe.agent.hooks.volume;

import dev.steppe.model.job.MountOptions;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.apache.commons.codec.digest.DigestUtils;

/** The node's steps for one kind of volume. Both are safe to repeat, and come one at a time for each volume. */
interface VolumeMounter {
    VolumeSpec.VolumeKind kind();

    /**
     * Returns where the volume is on the host.
     *
     * @param asked the job's own options
     * @param tell adds an event to the tasks
     */
    Path mount(VolumeGrant grant, MountOptions asked, Consumer<String> tell) throws IOException, InterruptedException;

    /**
     * Comes even if {@link #mount} did not, and never deletes what is on the volume.
     *
     * @param last whether nothing else on the node uses the volume
     */
    void unmount(VolumeGrant grant, boolean last) throws IOException, InterruptedException;

    /** A file's name that stands for users' text. */
    static String fileName(String text) {
        return DigestUtils.sha256Hex(text).substring(0, 24);
    }

    static String mountPointName(VolumeGrant grant) {
        return fileName(grant.allocationId() + "/" + grant.request());
    }
}
