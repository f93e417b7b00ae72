package dev.steppe.agent.runtime.task;

import dev.steppe.driver.TaskStartException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The single lock of an allocation and its tasks. Their threads run plain blocking code that waits here for a
 * condition, and every update wakes them all. Once the lock is closed, a wait unwinds its thread and updates are
 * ignored, so an exiting agent leaves both its tasks and its stored state as they are.
 */
public final class AllocationLock {
    private static final Duration FOREVER = Duration.ofDays(100 * 365);
    private static final Logger log = LoggerFactory.getLogger(AllocationLock.class);

    private long updateCount;
    private boolean closed;

    /** Work that may block until its thread is interrupted. */
    public interface InterruptibleWork {
        void run() throws TaskStartException, InterruptedException;
    }

    /** Unwinds a runner's thread when the agent exits. */
    private static final class AgentStoppingException extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** Starts a virtual thread that ends quietly when it waits on the closed lock. */
    public Thread startThread(String name, Runnable body) {
        return Thread.ofVirtual().name(name).start(() -> {
            try {
                body.run();
            } catch (AgentStoppingException _) {
                // The next agent process goes on from what is stored.
            }
        });
    }

    /** Runs the action under the lock, and wakes all waiting threads. Does nothing once the lock is closed. */
    public synchronized void update(Runnable action) {
        if (!closed) {
            action.run();
            updateCount++;
            notifyAll();
        }
    }

    public void wakeWaiters() {
        update(() -> {});
    }

    public synchronized long updateCount() {
        return updateCount;
    }

    public synchronized void close() {
        closed = true;
        notifyAll();
    }

    public void await(BooleanSupplier condition) {
        await(condition, FOREVER);
    }

    /** Returns whether the condition came true in time. The condition is tested with the lock held. */
    public synchronized boolean await(BooleanSupplier condition, Duration timeout) {
        long startedAt = System.nanoTime();
        while (!closed) {
            long remainingNanos = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout)) - (System.nanoTime() - startedAt);
            boolean met = condition.getAsBoolean();
            if (met || remainingNanos <= 0) {
                return met;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, remainingNanos);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                break;
            }
        }
        throw new AgentStoppingException();
    }

    /**
     * Runs the work on its own thread, which is interrupted when {@code cancelled} comes true. Returns false if
     * cancelled.
     */
    public boolean runCancellable(InterruptibleWork work, BooleanSupplier cancelled) throws TaskStartException {
        CompletableFuture<Optional<TaskStartException>> outcome = new CompletableFuture<>();
        Thread worker = startThread(Thread.currentThread().getName() + "-work", () -> {
            try {
                outcome.complete(failureOf(work));
            } finally {
                outcome.complete(Optional.of(
                        TaskStartException.recoverable(TaskStartException.SETUP, "the agent failed; see its log")));
                wakeWaiters();
            }
        });
        try {
            await(() -> outcome.isDone() || cancelled.getAsBoolean());
            if (!outcome.isDone()) {
                worker.interrupt();
                await(outcome::isDone);
                return false;
            }
        } finally {
            worker.interrupt();
        }
        Optional<TaskStartException> failure = outcome.join();
        if (failure.isPresent()) {
            throw failure.get();
        }
        return true;
    }

    private static Optional<TaskStartException> failureOf(InterruptibleWork work) {
        try {
            work.run();
            return Optional.empty();
        } catch (TaskStartException e) {
            return Optional.of(e);
        } catch (InterruptedException | RuntimeException e) {
            if (e instanceof RuntimeException && !Thread.currentThread().isInterrupted()) {
                log.error("Preparing a task failed", e);
            }
            return Optional.of(TaskStartException.recoverable(TaskStartException.SETUP, e.toString()));
        }
    }
}
