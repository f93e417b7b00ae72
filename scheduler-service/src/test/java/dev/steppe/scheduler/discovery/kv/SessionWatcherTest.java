package dev.steppe.scheduler.discovery.kv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.json.JsonInput;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.discovery.kv.KeyOperation.Verb;
import dev.steppe.scheduler.store.schema.kv.LockDelay;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SessionWatcherTest {
    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private final Deque<StateCommit> unseen = new ArrayDeque<>();
    private final Node node = writer.run(tx -> tx.put(SampleData.node("node-1")));
    private SessionWatcher watcher;

    @BeforeEach
    void lead() {
        writer.listen(unseen::add);
        failOver();
    }

    @Test
    void aSessionLastsTwiceItsTtlFromItsLastRenewal() {
        String session = create("{'TTL': '10s'}");
        pass(19);
        assertThat(renew(session)).isTrue();
        pass(19);
        assertThat(exists(session)).isTrue();
        pass(1);
        assertThat(renew(session)).isFalse();
    }

    @Test
    void aNewLeaderGivesEverySessionItsFullTimeAgain() {
        String session = create("{'TTL': '10s'}");
        pass(19);
        failOver();
        pass(19);
        assertThat(exists(session)).isTrue();
        pass(1);
        assertThat(exists(session)).isFalse();
    }

    @Test
    void theLockDelayOutlastsAChangeOfLeaderAndIsThenForgotten() {
        String lapsing = create("{'TTL': '10s'}");
        String next = create("{}");
        assertThat(lock(lapsing)).isTrue();
        pass(20);
        assertThat(writer.state().keys().find("lock").orElseThrow().session()).isEmpty();
        failOver();
        pass(14);
        assertThat(lock(next)).isFalse();
        pass(1);
        assertThat(lock(next)).isTrue();
        assertThat(writer.state().rows(LockDelay.TABLE).all()).isEmpty();
    }

    @Test
    void aSessionEndsWithItsNodeUnlessItHasNoChecks() {
        String checked = create("{'Behavior': 'delete'}");
        String unchecked = create("{'checks': []}");
        lock(checked);
        writer.change(tx -> tx.put(node.withStatus(NodeStatus.DOWN)));
        pass(0);

        assertThat(List.of(exists(checked), exists(unchecked))).containsExactly(false, true);
        assertThat(writer.state().keys().find("lock")).isEmpty();
        assertThatThrownBy(() -> create("{}")).hasMessageContaining("\"serfHealth\" is critical");

        writer.change(tx -> tx.delete(node));
        pass(0);
        assertThat(exists(unchecked)).isFalse();
    }

    @Test
    void aLockDelayIsTextOrSecondsOrNanoseconds() {
        assertThat(Stream.of("'5s'", "5", "5000000000").map(delay -> create("{'LockDelay': " + delay + "}")))
                .allMatch(id -> writer.state()
                        .rows(LockSession.TABLE)
                        .get(id)
                        .lockDelay()
                        .equals(Duration.ofSeconds(5)));
        assertThatThrownBy(() -> create("{'LockDelay': 'soon'}")).hasMessageContaining("LockDelay");
    }

    private void failOver() {
        unseen.clear();
        watcher = new SessionWatcher();
        watcher.begin(writer.state(), writer.instant());
    }

    private void pass(int seconds) {
        writer.advance(Duration.ofSeconds(seconds));
        do {
            while (!unseen.isEmpty()) {
                Optional.of(unseen.remove()).filter(watcher::wants).ifPresent(watcher::observe);
            }
            watcher.act(writer.state(), writer.instant(), writer);
        } while (!unseen.isEmpty());
    }

    private String create(String json) {
        byte[] body = json.replace('\'', '"').getBytes(StandardCharsets.UTF_8);
        return writer.run(JsonInput.read(body, SessionRequest.class).toCommand(node.name()))
                .id();
    }

    private boolean renew(String session) {
        return writer.run(tx -> watcher.renew(tx, session)).isPresent();
    }

    private boolean exists(String session) {
        return writer.state().rows(LockSession.TABLE).get(session) != null;
    }

    private boolean lock(String session) {
        try {
            writer.run(new KeyTransactionCommand(List.of(new KeyOperation(Verb.LOCK, "lock", "", 0, 0, session))));
            return true;
        } catch (KeyTransactionCommand.RolledBackException _) {
            return false;
        }
    }
}
