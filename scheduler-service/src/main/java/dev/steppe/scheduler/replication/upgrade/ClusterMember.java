package dev.steppe.scheduler.replication.upgrade;

import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.model.version.SoftwareRelease;

/**
 * A scheduler, gateway or agent, with the release that it was last seen running.
 *
 * @param featureVersion the newest that it knows
 * @param ready whether it knows the newest feature version that this scheduler does
 */
record ClusterMember(ServiceRole role, String name, String release, int featureVersion, boolean up, boolean ready) {
    static ClusterMember of(ServiceRole role, String name, SoftwareRelease release, boolean up) {
        return new ClusterMember(
                role,
                name,
                release.name(),
                release.featureVersion(),
                up,
                release.featureVersion() >= FeatureVersions.CURRENT);
    }

    /** An agent that is down holds nothing up: when it returns, it gets only the jobs that it understands. */
    boolean holdsUpRaise() {
        return !ready && (up || role == ServiceRole.SCHEDULER);
    }

    /** Whether a raise would stop a scheduler that is serving. */
    boolean wouldBeLockedOut() {
        return !ready && up && role == ServiceRole.SCHEDULER;
    }
}
