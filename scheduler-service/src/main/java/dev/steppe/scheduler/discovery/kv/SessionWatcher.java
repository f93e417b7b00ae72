package dev.steppe.scheduler.discovery.kv;

import dev.steppe.model.Durations;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable;
import dev.steppe.scheduler.store.schema.kv.LockDelay;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.DeadlineQueue;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Gatherers;
import org.springframework.stereotype.Component;

/**
 * Ends the sessions that were not renewed in time, or that lost their node or a check, and forgets lock delays that
 * have passed. Renewals are not journalled, so a new leader gives every session its full time again.
 */
@Component
final class SessionWatcher implements LeaderWatcher {
    /** Clients such as Patroni count on Consul's doubling of the TTL. */
    private static final int TTL_MULTIPLIER = 2;

    private static final Duration MAX_LOCK_DELAY = Duration.ofSeconds(60);
    private static final int BATCH_SIZE = 1_024;

    /** Commands write and judge this, on the writer's thread, so no session ends just after it was told it is renewed. */
    private final Map<String, Instant> renewedUntil = new ConcurrentHashMap<>();

    private final DeadlineQueue<String> expiries = new DeadlineQueue<>();
    private final DeadlineQueue<String> delays = new DeadlineQueue<>();
    private final Set<String> changedNodes = new HashSet<>();

    /** Releases or deletes the session's keys, and keeps others from locking them for its lock delay. */
    static void end(Transaction tx, LockSession session) {
        Duration delay = Collections.min(List.of(session.lockDelay(), MAX_LOCK_DELAY));
        for (KeyValueTable.StoredKey row : tx.keys().lockedBy(session.id())) {
            if (session.deletesKeys()) {
                tx.delete(row);
            } else {
                tx.put(row.released());
            }
            if (delay.isPositive()) {
                tx.put(new LockDelay(row.key(), tx.now().plus(delay), tx.index()));
            }
        }
        tx.delete(session);
    }

    /** Returns the session unless it has ended. */
    Optional<LockSession> renew(Transaction tx, String id) {
        Optional<LockSession> session = tx.rows(LockSession.TABLE).find(id);
        session.flatMap(SessionWatcher::lifetime)
                .ifPresent(time -> renewedUntil.put(id, tx.now().plus(time)));
        return session;
    }

    @Override
    public void begin(ClusterState state, Instant now) {
        expiries.clear();
        delays.clear();
        renewedUntil.values().removeIf(now::isAfter);
        state.rows(LockSession.TABLE).all().forEach(session -> startClock(session, now));
        state.rows(LockDelay.TABLE).all().forEach(delay -> delays.set(delay.key(), delay.until()));
        changedNodes.addAll(state.rows(LockSession.TABLE).groupNames(LockSession.BY_NODE));
    }

    @Override
    public boolean wants(StateCommit commit) {
        return commit.touches(LockSession.TABLE)
                || (!commit.after().rows(LockSession.TABLE).all().isEmpty()
                        && SessionChecks.nodesChangedBy(commit)
                                .anyMatch(
                                        commit.after().rows(LockSession.TABLE).groupNames(LockSession.BY_NODE)
                                                ::contains));
    }

    @Override
    public boolean observe(StateCommit commit) {
        for (RowEdit<String, LockSession> edit : commit.edits(LockSession.TABLE)) {
            if (edit.after() == null) {
                expiries.remove(edit.key());
                renewedUntil.remove(edit.key());
            } else {
                startClock(edit.latest(), commit.time());
            }
        }
        commit.edits(LockDelay.TABLE)
                .forEach(edit -> delays.set(edit.key(), edit.latest().until()));
        SessionChecks.nodesChangedBy(commit).forEach(changedNodes::add);
        return true;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        List<String> broken = changedNodes.stream()
                .flatMap(node -> SessionChecks.brokenOn(state, node))
                .map(LockSession::id)
                .toList();
        changedNodes.clear();
        inBatches(
                commands,
                broken,
                (tx, id) -> tx.rows(LockSession.TABLE).find(id).ifPresent(session -> end(tx, session)));

        List<String> due = expiries.takeDue(now);
        inBatches(commands, due, (tx, id) -> {
            if (!renewedUntil.getOrDefault(id, Instant.MIN).isAfter(tx.now())) {
                renewedUntil.remove(id);
                tx.rows(LockSession.TABLE).find(id).ifPresent(session -> end(tx, session));
            }
        });
        due.forEach(id -> Optional.ofNullable(renewedUntil.get(id)).ifPresent(until -> expiries.set(id, until)));

        inBatches(
                commands,
                delays.takeDue(now),
                (tx, key) -> tx.rows(LockDelay.TABLE)
                        .find(key)
                        .filter(delay -> !delay.until().isAfter(now))
                        .ifPresent(tx::delete));
        return Collections.min(List.of(expiries.next(), delays.next()));
    }

    private void startClock(LockSession session, Instant now) {
        lifetime(session).ifPresent(time -> expiries.set(session.id(), now.plus(time)));
    }

    private static Optional<Duration> lifetime(LockSession session) {
        return Durations.parse(session.ttl()).filter(Duration::isPositive).map(ttl -> ttl.multipliedBy(TTL_MULTIPLIER));
    }

    private static void inBatches(
            StateCommandSubmitter commands, List<String> ids, BiConsumer<Transaction, String> change) {
        ids.stream()
                .gather(Gatherers.windowFixed(BATCH_SIZE))
                .forEach(batch -> commands.run(tx -> {
                    batch.forEach(id -> change.accept(tx, id));
                    return batch.size();
                }));
    }
}
