package dev.steppe.scheduler.discovery.kv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.scheduler.discovery.kv.KeyOperation.Verb;
import dev.steppe.scheduler.restore.RestoredStateFactory;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class LocksAfterRestoreTest {
    private final InMemoryStateWriter writer = new InMemoryStateWriter();

    @Test
    void eachLockStaysWithTheSessionThatHasItNow() {
        writer.run(tx -> tx.put(SampleData.node("node-1")));
        LockSession old = session("old", Duration.ZERO);
        session("stays", Duration.ZERO);
        List.of("passed-on", "dropped").forEach(key -> run(Verb.LOCK, key, "old"));
        List.of("kept", "released").forEach(key -> run(Verb.LOCK, key, "stays"));
        ClusterState backup = writer.state();
        end(old);
        session("new", Duration.ZERO);
        List.of("passed-on", "later").forEach(key -> run(Verb.LOCK, key, "new"));
        run(Verb.UNLOCK, "released", "stays");
        LockSession silent = session("silent", Duration.ofSeconds(15));
        run(Verb.LOCK, "delayed", "silent");
        end(silent);

        restore(backup, writer.state());

        assertThat(writer.state().keys().withPrefix("").map(key -> key.key() + "=" + key.session()))
                .containsExactly("dropped=", "kept=stays", "later=new", "passed-on=new", "released=");
        assertThat(writer.state().rows(LockSession.TABLE).all())
                .extracting(LockSession::id)
                .containsExactly("new", "stays");
        assertThatThrownBy(() -> run(Verb.LOCK, "delayed", "new"))
                .isInstanceOf(KeyTransactionCommand.RolledBackException.class);
    }

    @Test
    void aClusterThatHasLostItsStateTakesTheBackupsLocks() {
        session("old", Duration.ZERO);
        run(Verb.LOCK, "a", "old");

        restore(writer.state(), ClusterState.NEW);

        assertThat(writer.state().keys().lockedBy("old")).hasSize(1);
    }

    private void restore(ClusterState backup, ClusterState current) {
        writer.load(RestoredStateFactory.of(backup, current, 1_000, writer.instant(), new SplittableRandom(1)));
    }

    private LockSession session(String id, Duration lockDelay) {
        return writer.run(tx -> tx.put(new LockSession(id, "", "node-1", lockDelay, false, "", List.of(), tx.index())));
    }

    private void end(LockSession session) {
        writer.run(tx -> {
            SessionWatcher.end(tx, session);
            return true;
        });
    }

    private void run(Verb verb, String key, String session) {
        writer.run(new KeyTransactionCommand(List.of(new KeyOperation(verb, key, "", 0, 0, session))));
    }
}
