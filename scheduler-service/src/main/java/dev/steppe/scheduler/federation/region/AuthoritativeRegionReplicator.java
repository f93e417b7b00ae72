package dev.steppe.scheduler.federation.region;

import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Polls the authoritative region to keep this region's copy of the {@link ReplicatedRegionData} current. While that
 * region is down, the last copy stays in force.
 */
@Component
final class AuthoritativeRegionReplicator implements LeaderWatcher {
    private static final Logger LOG = LoggerFactory.getLogger(AuthoritativeRegionReplicator.class);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

    private final FederationClient federation;
    private final AuthMethodReplication authMethods;
    private String revision = "";
    private boolean reachable = true;

    AuthoritativeRegionReplicator(FederationClient federation, AuthMethodReplication authMethods) {
        this.authMethods = authMethods;
        this.federation = federation;
    }

    @Override
    public void begin(ClusterState state, Instant now) {
        revision = "";
    }

    @Override
    public boolean wants(StateCommit commit) {
        return commit.touches(FeatureVersionRow.TABLE);
    }

    @Override
    public boolean observe(StateCommit commit) {
        if (commit.touches(FeatureVersionRow.TABLE)) {
            revision = ""; // there is now more that this region may store
        }
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        String authoritativeRegion = federation.remoteAuthoritativeRegion().orElse(null);
        if (authoritativeRegion == null) {
            return NEVER;
        }
        try {
            ReplicatedRegionData.ReplicationResponse reply = federation.call(
                    authoritativeRegion,
                    InternalHttpRequest.get(FederationController.SHARED).query("since", revision),
                    ReplicatedRegionData.ReplicationResponse.class);
            if (reply.rows() != null) {
                commands.run(reply.rows()
                        .withAuthMethods(authMethods.incoming(reply.rows().authMethods(), state)));
            }
            revision = reply.revision();
            reachable = true;
        } catch (Refusal refusal) {
            if (reachable) {
                LOG.warn("Cannot copy from the authoritative region, and will keep trying: {}", refusal.getMessage());
            }
            reachable = false;
        }
        return now.plus(POLL_INTERVAL);
    }
}
