package dev.steppe.agent.discovery.external;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.model.Refusal;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Sends a scheduler all that is registered with this agent: after each change, and every minute to repair the catalogue.
 * Its thread starts with the first change.
 */
final class ExternalServiceSender {
    private static final Logger log = LoggerFactory.getLogger(ExternalServiceSender.class);
    private static final Duration RESYNC_INTERVAL = Duration.ofMinutes(1);
    private static final Duration MAX_WAIT = Duration.ofSeconds(5);

    private final LongSupplier send;
    private final Semaphore wakeUp = new Semaphore(0);
    private final Thread thread = Thread.ofVirtual().name("external-services").unstarted(this::run);
    private long changes;
    private long sentChanges;
    private long sentIndex;
    private boolean failing;

    /** {@code send} returns the catalogue's index. */
    ExternalServiceSender(LongSupplier send) {
        this.send = send;
    }

    synchronized void changed() {
        if (changes++ == 0) {
            thread.start();
        }
        wakeUp.release();
    }

    /** Waits until a scheduler has every change so far, unless they are away. Returns the catalogue's index. */
    synchronized long awaitSent() throws InterruptedException {
        long wanted = changes;
        long deadline = System.nanoTime() + MAX_WAIT.toNanos();
        while (!failing && sentChanges < wanted && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return sentIndex;
    }

    void stop() {
        thread.interrupt();
    }

    private void run() {
        try {
            while (true) {
                boolean _ = wakeUp.tryAcquire(RESYNC_INTERVAL.toSeconds(), TimeUnit.SECONDS);
                wakeUp.drainPermits();
                long sending = changeCount();
                try {
                    sent(sending, send.getAsLong());
                } catch (RuntimeException e) {
                    failed(e);
                    NodeSchedulerClient.sleepBeforeRetry();
                    wakeUp.release();
                }
            }
        } catch (InterruptedException _) {
            // The agent is stopping.
        }
    }

    private synchronized long changeCount() {
        return changes;
    }

    private synchronized void sent(long count, long index) {
        sentChanges = count;
        sentIndex = index;
        failing = false;
        notifyAll();
    }

    private synchronized void failed(RuntimeException cause) {
        boolean refused = cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.INVALID;
        log.atLevel(refused && !failing ? Level.WARN : Level.DEBUG)
                .log("Cannot put the external services in the catalogue: {}", cause.getMessage());
        failing = true;
        notifyAll();
    }
}
