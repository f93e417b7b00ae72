package dev.steppe.scheduler.api;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.TableRegistry;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.writer.CommitListener;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Parks blocking queries until a commit touches a scope that they watch. */
@Component
public final class BlockingQueryNotifier implements CommitListener {
    private final Map<Table<?, ?>, Map<BlockingQueryWatchScope, Set<Semaphore>>> parked = new HashMap<>();

    public BlockingQueryNotifier() {
        TableRegistry.TABLES.forEach(table -> parked.put(table, new ConcurrentHashMap<>()));
    }

    /**
     * Returns the first state that passes {@code awaited}, or the newest when time is up. The predicate is tested again
     * only after a change in one of the scopes.
     */
    public ClusterState await(
            Supplier<ClusterState> newest,
            List<BlockingQueryWatchScope> scopes,
            Predicate<ClusterState> awaited,
            Duration wait) {
        ClusterState state = newest.get();
        if (awaited.test(state)) {
            return state;
        }
        long deadline = System.nanoTime() + wait.toNanos();
        Semaphore waiter = new Semaphore(0);
        scopes.forEach(scope -> subscribe(scope, waiter));
        try {
            do {
                waiter.drainPermits();
                state = newest.get();
                if (awaited.test(state)) {
                    return state;
                }
            } while (waiter.tryAcquire(deadline - System.nanoTime(), TimeUnit.NANOSECONDS));
            return newest.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Refusal.unavailable("this scheduler is shutting down");
        } finally {
            scopes.forEach(scope -> unsubscribe(scope, waiter));
        }
    }

    @Override
    public void committed(StateCommit commit) {
        Set<BlockingQueryWatchScope> notified = new HashSet<>();
        for (RowEdit<?, ?> edit : commit.edits()) {
            Map<BlockingQueryWatchScope, Set<Semaphore>> waiting = parkedOn(edit.table());
            if (!waiting.isEmpty()) {
                edit.forEachScope(scope -> {
                    Set<Semaphore> waiters = waiting.get(scope);
                    if (waiters != null && notified.add(scope)) {
                        waiters.forEach(Semaphore::release);
                    }
                });
            }
        }
    }

    @Override
    public void replaced(ClusterState state) {
        parked.values().forEach(waiting -> waiting.values().forEach(waiters -> waiters.forEach(Semaphore::release)));
    }

    private void subscribe(BlockingQueryWatchScope scope, Semaphore waiter) {
        parkedOn(scope.table()).compute(scope, (_, waiters) -> {
            Set<Semaphore> joined = waiters == null ? ConcurrentHashMap.newKeySet() : waiters;
            joined.add(waiter);
            return joined;
        });
    }

    private void unsubscribe(BlockingQueryWatchScope scope, Semaphore waiter) {
        parkedOn(scope.table()).computeIfPresent(scope, (_, waiters) -> {
            waiters.remove(waiter);
            return waiters.isEmpty() ? null : waiters;
        });
    }

    private Map<BlockingQueryWatchScope, Set<Semaphore>> parkedOn(Table<?, ?> table) {
        return requireNonNull(parked.get(table));
    }
}
