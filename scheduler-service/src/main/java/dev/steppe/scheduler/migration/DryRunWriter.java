package dev.steppe.scheduler.migration;

import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.InstantSource;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** Runs commands at once on a private copy of the state, each seeing those before it. For one thread. */
final class DryRunWriter implements StateCommandSubmitter {
    private final SplittableRandom random = new SplittableRandom();
    private final InstantSource clock;
    private ClusterState state;

    DryRunWriter(ClusterState state, InstantSource clock) {
        this.state = state;
        this.clock = clock;
    }

    @Override
    public <R> CompletableFuture<R> submit(Command<R> command) {
        Transaction tx = new Transaction(state, clock.instant(), random);
        try {
            R reply = command.decide(tx);
            state = tx.commit().map(StateCommit::after).orElse(state);
            return CompletableFuture.completedFuture(reply);
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
