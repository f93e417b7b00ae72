package dev.steppe.kit.http;

import dev.steppe.model.Refusal;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Limits the expensive reads of one service. A read holds a <em>slot</em> until it ends, which bounds memory. It holds
 * a <em>CPU permit</em> only while it computes, which leaves processors for other requests, because virtual threads are
 * not preempted. The limiter is thread-safe; each request uses it through an {@link PerRequestExpensiveReadThrottle}.
 */
final class ExpensiveReadLimiter {
    private static final Duration RECHECK_INTERVAL = Duration.ofMillis(250);

    private final ReadLimits limits;
    private final Semaphore slots;
    private final Semaphore cpuPermits;
    private final AtomicInteger waiting = new AtomicInteger();
    private final Set<PerRequestExpensiveReadThrottle> admitted = ConcurrentHashMap.newKeySet();

    /**
     * @param slotTimeout how long a read waits for a slot
     * @param stallWhenFull how long a client may block its response in total before its slot goes to a waiting read
     * @param longestStall the same limit while no read waits for a slot
     */
    record ReadLimits(
            int slots,
            int cpuPermits,
            long waiting,
            Duration slotTimeout,
            Duration stallWhenFull,
            Duration longestStall) {
        static final ReadLimits DEFAULT = new ReadLimits(
                64,
                Math.max(1, Runtime.getRuntime().availableProcessors() / 2),
                Runtime.getRuntime().maxMemory() / 8 / BufferedResponseBodyStream.HELD_BYTES,
                Duration.ofSeconds(10),
                Duration.ofSeconds(2),
                Duration.ofMinutes(10));
    }

    ExpensiveReadLimiter(ReadLimits limits) {
        this.limits = limits;
        this.slots = new Semaphore(limits.slots(), true);
        this.cpuPermits = new Semaphore(limits.cpuPermits(), true);
    }

    Duration longestStall() {
        return limits.longestStall();
    }

    void admit(PerRequestExpensiveReadThrottle read) {
        try {
            if (waiting.incrementAndGet() > limits.waiting() || !awaitSlot()) {
                throw new Refusal(
                        Refusal.Kind.OVERLOADED,
                        "too many long reads at once: the limit is %d; try again shortly, or ask for less with per_page"
                                .formatted(limits.slots()));
            }
            admitted.add(read);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw Refusal.unavailable("the read was interrupted");
        } finally {
            waiting.decrementAndGet();
        }
    }

    void leave(PerRequestExpensiveReadThrottle read) {
        admitted.remove(read);
        slots.release();
    }

    void acquireCpuPermit() {
        try {
            cpuPermits.acquire();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw Refusal.unavailable("the read was interrupted");
        }
    }

    void releaseCpuPermit() {
        cpuPermits.release();
    }

    private boolean awaitSlot() throws InterruptedException {
        long deadline = System.nanoTime() + limits.slotTimeout().toNanos();
        while (!slots.tryAcquire(RECHECK_INTERVAL.toNanos(), TimeUnit.NANOSECONDS)) {
            if (System.nanoTime() - deadline >= 0) {
                return false;
            }
            cutOffSlowest();
        }
        return true;
    }

    private void cutOffSlowest() {
        admitted.stream()
                .map(read -> Map.entry(read, read.stall()))
                .filter(stalled -> stalled.getValue().compareTo(limits.stallWhenFull()) > 0)
                .max(Map.Entry.comparingByValue())
                .ifPresent(slowest -> slowest.getKey().cutOff());
    }
}
