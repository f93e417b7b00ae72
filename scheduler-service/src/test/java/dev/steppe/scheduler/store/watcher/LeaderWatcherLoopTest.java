package dev.steppe.scheduler.store.watcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class LeaderWatcherLoopTest {
    @Test
    void aWatcherThatFailedStartsOverFromTheNewestStateThoughItWantsNoCommit() throws InterruptedException {
        BlockingQueue<Long> actedOn = new LinkedBlockingQueue<>();
        Semaphore mayFail = new Semaphore(0);
        LeaderWatcher failing = new LeaderWatcher() {
            @Override
            public void begin(ClusterState state, Instant now) {}

            @Override
            public boolean wants(StateCommit commit) {
                return false;
            }

            @Override
            public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
                actedOn.add(state.index());
                mayFail.acquireUninterruptibly();
                throw Refusal.unavailable("not now");
            }
        };
        LeaderWatcherLoop loop = LeaderWatcherLoop.start(failing, ClusterState.EMPTY, null, InstantSource.system());
        try {
            assertThat(actedOn.poll(1, TimeUnit.MINUTES)).isZero();
            loop.offer(ClusterState.EMPTY.replay(1, Instant.EPOCH, List.of()));
            mayFail.release();

            assertThat(actedOn.poll(1, TimeUnit.MINUTES)).isOne();
        } finally {
            loop.stop();
            mayFail.release();
        }
    }
}
