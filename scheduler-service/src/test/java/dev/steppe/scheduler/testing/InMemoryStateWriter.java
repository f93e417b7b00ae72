package dev.steppe.scheduler.testing;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.CommitListener;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Decides commands at once, on the caller's thread, with no journal and a clock that only tests move. */
public final class InMemoryStateWriter implements StateCommandSubmitter, InstantSource {
    private final RandomGenerator random;
    private final List<CommitListener> listeners = new CopyOnWriteArrayList<>();
    private final List<String> refusedForVersion = new CopyOnWriteArrayList<>();
    private volatile ClusterState state = ClusterState.NEW;
    private volatile Instant now = Instant.parse("2030-01-01T00:00:00Z");

    public InMemoryStateWriter() {
        this(1);
    }

    public InMemoryStateWriter(long seed) {
        random = new SplittableRandom(seed);
    }

    @Override
    public synchronized <R> CompletableFuture<R> submit(Command<R> command) {
        Transaction tx = new Transaction(state, now, random);
        R reply;
        try {
            reply = command.decide(tx);
        } catch (RuntimeException e) {
            if (e instanceof Refusal refusal && refusal.code() == ErrorCode.UPGRADE_REQUIRED) {
                refusedForVersion.add(refusal.getMessage());
            }
            return CompletableFuture.failedFuture(e);
        }
        tx.commit().ifPresent(commit -> {
            state = commit.after();
            listeners.forEach(listener -> listener.committed(commit));
        });
        return CompletableFuture.completedFuture(reply);
    }

    public void change(Consumer<Transaction> change) {
        run(tx -> {
            change.accept(tx);
            return true;
        });
    }

    /** Takes another state in place of its own, as a restore does. No listener hears of it. */
    public synchronized void load(ClusterState restored) {
        state = restored;
    }

    public void listen(CommitListener listener) {
        listeners.add(listener);
    }

    /** What the feature version has kept commands from writing. */
    public List<String> refusedForVersion() {
        return refusedForVersion;
    }

    public ClusterState state() {
        return state;
    }

    @Override
    public Instant instant() {
        return now;
    }

    public synchronized void advance(Duration time) {
        now = now.plus(time);
    }
}
