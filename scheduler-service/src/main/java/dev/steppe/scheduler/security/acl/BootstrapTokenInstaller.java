package dev.steppe.scheduler.security.acl;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.store.schema.acl.AclBootstrapRecord;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Bootstraps ACLs with the configured token, unless they were ever bootstrapped. A deleted token thus stays deleted. */
@Component
final class BootstrapTokenInstaller implements LeaderWatcher {
    private final @Nullable String token;

    BootstrapTokenInstaller(BootstrapTokenSettings settings, AclMode acl) {
        this.token = settings.bootstrapToken();
        if (token != null && !acl.on()) {
            throw new StartupException("--bootstrap-token needs ACLs; add --acl");
        }
    }

    /** Callers' own bootstraps call this first, so that none can get in before the watcher. */
    void install(StateCommandSubmitter commands) {
        if (token != null) {
            String hash = AclResolver.hash(token);
            commands.run(tx -> {
                if (AclBootstrapRecord.in(tx).isEmpty()) {
                    AclBootstrapController.createBootstrapToken(tx, hash, "");
                }
                return true;
            });
        }
    }

    @Override
    public void begin(ClusterState state, Instant now) {}

    @Override
    public boolean wants(StateCommit commit) {
        return false;
    }

    @Override
    public boolean observe(StateCommit commit) {
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        install(commands);
        return NEVER;
    }
}
