package dev.steppe.agent.spi.hook;

import dev.steppe.model.protocol.VolumeGrant;
import java.util.List;
import java.util.function.Predicate;

/** Tells each registration which volumes the node may have mounted, so that the cluster's claims match them. */
public interface MountedVolumes {
    /**
     * Before a registration. Also resumes the unmounts that an earlier agent process left.
     *
     * @param isActive whether this agent has the allocation, and it has not ended
     */
    List<VolumeGrant> list(Predicate<String> isActive);

    /** After it. A release may have overtaken the registration, and must then be sent again. */
    void registered(List<VolumeGrant> listed);
}
