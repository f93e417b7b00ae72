package dev.steppe.scheduler.security.acl;

import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.acl.OneTimeToken;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Gatherers;
import org.springframework.stereotype.Component;

/** Deletes tokens an hour after they expire. Until then, their holders are told "expired" rather than "not found". */
@Component
final class ExpiredTokenCollector implements LeaderWatcher {
    private static final Duration RETENTION = Duration.ofHours(1);
    private static final Duration INTERVAL = Duration.ofMinutes(5);
    private static final int BATCH_SIZE = 4_096;

    static void remove(Transaction tx, AclToken token) {
        tx.delete(token);
        tx.rows(OneTimeToken.TABLE).find(token.accessorId()).ifPresent(tx::delete);
    }

    @Override
    public void begin(ClusterState state, Instant now) {}

    @Override
    public boolean wants(StateCommit commit) {
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        state.aclTokens()
                .withPrefix("")
                .filter(token -> token.expiredAt(now.minus(RETENTION)))
                .gather(Gatherers.windowFixed(BATCH_SIZE))
                .forEach(batch -> commands.run(tx -> {
                    batch.forEach(token -> remove(tx, token));
                    return batch.size();
                }));
        return now.plus(INTERVAL);
    }
}
