package dev.steppe.scheduler.replication.upgrade;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.model.version.SoftwareRelease;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import dev.steppe.scheduler.store.state.ClusterState;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

@ConfigurationProperties("steppe")
public record UpgradeSettings(
        @Flag("Keeps the feature version until `steppe cluster upgrade`, so that the last release can be brought back.")
        boolean holdUpgrade,

        @Flag("How long a scheduler on Redis must have met no other, before it raises the feature version by itself.")
        @DefaultValue("15m")
        Duration loneAfter) {

    public UpgradeSettings {
        if (loneAfter.isNegative()) {
            throw new StartupException("--lone-after cannot be negative");
        }
    }

    /** What a new cluster begins with: the current feature version, unless it is held or an older scheduler is up. */
    public ClusterState firstState(List<ReplicaMember> members) {
        boolean allCurrent = members.stream()
                .allMatch(
                        member -> SoftwareRelease.parse(member.release()).featureVersion() >= FeatureVersions.CURRENT);
        return allCurrent && !holdUpgrade ? ClusterState.NEW : ClusterState.EMPTY;
    }
}
