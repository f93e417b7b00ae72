package dev.steppe.agent.hooks.service;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.model.protocol.Advertisements.Offer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Sends this node's service registrations to the scheduler, in order and in batches. It periodically sends all of them
 * again, which repairs the catalogue after a restore or a disconnection.
 */
final class ServiceRegistrationSender implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ServiceRegistrationSender.class);
    private static final Duration RESYNC_INTERVAL = Duration.ofMinutes(1);
    private static final Duration MAX_WAIT = Duration.ofSeconds(5);
    private static final int BATCH_SIZE = 50;

    private final Consumer<Advertisements> scheduler;
    private final Map<OwnerKey, Offer> offers = new HashMap<>();
    private final Set<OwnerKey> unsent = new LinkedHashSet<>();
    private final Set<OwnerKey> inFlight = new HashSet<>();
    private final Thread sender = Thread.ofVirtual().name("advertiser").unstarted(this::sendForever);
    private Instant nextResync = Instant.now().plus(RESYNC_INTERVAL);
    private boolean failing;

    private record OwnerKey(String allocationId, String task) {
        static OwnerKey of(Offer offer) {
            return new OwnerKey(offer.allocationId(), offer.task());
        }
    }

    ServiceRegistrationSender(Consumer<Advertisements> scheduler) {
        this.scheduler = scheduler;
        sender.start();
    }

    synchronized void enqueue(Offer offer) {
        offers.put(OwnerKey.of(offer), offer);
        unsent.add(OwnerKey.of(offer));
        notifyAll();
    }

    /**
     * Waits until the scheduler has the registration. Returns early if calls are failing, so that a stop is not held
     * up.
     */
    synchronized void awaitSent(Offer offer) throws InterruptedException {
        OwnerKey owner = OwnerKey.of(offer);
        Instant deadline = Instant.now().plus(MAX_WAIT);
        while (!failing
                && (unsent.contains(owner) || inFlight.contains(owner))
                && Instant.now().isBefore(deadline)) {
            waitUntil(deadline);
        }
    }

    /** Sends everything now, and again once a restored cluster has had time to learn of this node's allocations. */
    synchronized void resendSoon() {
        unsent.addAll(offers.keySet());
        nextResync = Instant.now().plus(MAX_WAIT);
        notifyAll();
    }

    @Override
    public void close() {
        sender.interrupt();
    }

    private void sendForever() {
        try {
            while (true) {
                List<Offer> batch = nextBatch();
                boolean sent = send(batch);
                finish(batch, sent);
                if (!sent) {
                    NodeSchedulerClient.sleepBeforeRetry();
                }
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    private boolean send(List<Offer> batch) {
        try {
            scheduler.accept(new Advertisements(batch));
            return true;
        } catch (RuntimeException e) {
            // A batch that can never be accepted is dropped, so that it does not block the others.
            boolean unrecoverable = e instanceof Refusal refusal && refusal.kind() == Refusal.Kind.TOO_LARGE;
            log.atLevel(unrecoverable ? Level.WARN : Level.DEBUG)
                    .log("Cannot update the catalogue: {}", e.getMessage());
            return unrecoverable;
        }
    }

    private synchronized List<Offer> nextBatch() throws InterruptedException {
        while (unsent.isEmpty()) {
            waitUntil(nextResync);
            if (!Instant.now().isBefore(nextResync)) {
                nextResync = Instant.now().plus(RESYNC_INTERVAL);
                unsent.addAll(offers.keySet());
            }
        }
        unsent.stream().limit(BATCH_SIZE).forEach(inFlight::add);
        unsent.removeAll(inFlight);
        return inFlight.stream().map(owner -> requireNonNull(offers.get(owner))).toList();
    }

    private synchronized void finish(List<Offer> batch, boolean sent) {
        failing = !sent;
        if (!sent) {
            unsent.addAll(inFlight);
        }
        inFlight.clear();
        batch.stream()
                .filter(offer -> offer.entries().isEmpty() && !unsent.contains(OwnerKey.of(offer)))
                .forEach(offer -> offers.remove(OwnerKey.of(offer)));
        notifyAll();
    }

    private void waitUntil(Instant time) throws InterruptedException {
        TimeUnit.MILLISECONDS.timedWait(
                this, Math.max(1, Instant.now().until(time).toMillis()));
    }
}
