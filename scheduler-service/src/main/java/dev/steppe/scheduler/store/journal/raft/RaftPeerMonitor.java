package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.JournalException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Asks each other server for its {@link RaftPeerStatus}, twice a second and on demand, on a thread for each. */
final class RaftPeerMonitor implements AutoCloseable {
    private static final Duration INTERVAL = Duration.ofMillis(500);
    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(50);

    /**
     * The outcome of asking one server.
     *
     * @param status its newest answer, which {@code failure} may have followed
     * @param askedAt when the question that it answered was sent
     * @param ownIndex the end of this server's log at that time
     * @param stableSince when it last began, or ceased, to answer
     */
    record Sighting(
            long round,
            @Nullable RaftPeerStatus status,
            long askedAt,
            long ownIndex,
            @Nullable IOException failure,
            Instant stableSince) {
        Optional<RaftPeerStatus> answer() {
            return Optional.ofNullable(status).filter(_ -> failure == null);
        }

        Duration age() {
            return Duration.ofNanos(System.nanoTime() - askedAt);
        }
    }

    private final RaftTransport transport;
    private final LongSupplier ownIndex;
    private final Supplier<String> introduction;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition wanted = lock.newCondition();
    private final Condition answered = lock.newCondition();
    private final Map<String, Thread> askers = new ConcurrentHashMap<>();
    private final Map<String, Sighting> sightings = new ConcurrentHashMap<>();
    private long round;

    /** @param introduction this server's address while it asks as a member of a cluster, or else empty */
    RaftPeerMonitor(RaftTransport transport, LongSupplier ownIndex, Supplier<String> introduction) {
        this.introduction = introduction;
        this.transport = transport;
        this.ownIndex = ownIndex;
    }

    /** Asks exactly these servers from now on. */
    void watch(Set<String> addresses) {
        lock.lock();
        try {
            askers.keySet().retainAll(addresses);
            sightings.keySet().retainAll(addresses);
            for (String address : addresses) {
                askers.computeIfAbsent(
                        address,
                        _ -> Thread.ofPlatform().name("raft-status").daemon().start(() -> keepAsking(address)));
            }
        } finally {
            lock.unlock();
        }
    }

    Optional<Sighting> sighting(String address) {
        return Optional.ofNullable(sightings.get(address));
    }

    Collection<Sighting> sightings() {
        return sightings.values();
    }

    /** The address at which that server answered. */
    String addressOf(RaftPeerStatus peer) {
        return sightings.entrySet().stream()
                .filter(it -> it.getValue().status() != null
                        && it.getValue().status().id().equals(peer.id()))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElseThrow(() -> new JournalException("another server has taken that address"));
    }

    /** What the servers that answer said last. */
    List<RaftPeerStatus> answers() {
        return answersSince(0);
    }

    /**
     * Asks all servers now, and returns their answers as soon as those are {@code enough}, all are in, or time is up.
     * Callers that come together share one question.
     */
    List<RaftPeerStatus> ask(Duration timeout, Predicate<List<RaftPeerStatus>> enough) {
        lock.lock();
        try {
            long asked = ++round;
            wanted.signalAll();
            long left = timeout.toNanos();
            while (left > 0 && !enough.test(answersSince(asked)) && !isComplete(asked)) {
                left = answered.awaitNanos(left);
            }
            return answersSince(asked);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return List.of();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        watch(Set.of());
    }

    private List<RaftPeerStatus> answersSince(long asked) {
        return sightings.values().stream()
                .filter(sighting -> sighting.round() >= asked)
                .flatMap(sighting -> sighting.answer().stream())
                .toList();
    }

    private boolean isComplete(long asked) {
        return sightings.values().stream().filter(it -> it.round() >= asked).count() == askers.size();
    }

    private void keepAsking(String address) {
        Sighting last = new Sighting(-1, null, System.nanoTime(), 0, null, Instant.now());
        while (true) {
            long next;
            lock.lock();
            try {
                if (!Thread.currentThread().equals(askers.get(address))) {
                    return;
                }
                if (last.round() >= 0) {
                    sightings.put(address, last);
                    answered.signalAll();
                }
                if (round == last.round()) {
                    var _ = wanted.awaitNanos(INTERVAL.toNanos());
                }
                next = round;
            } catch (InterruptedException _) {
                return;
            } finally {
                lock.unlock();
            }
            if (last.failure() != null) {
                LockSupport.parkNanos(PAUSE_AFTER_FAILURE.toNanos());
            }
            last = askOnce(address, next, last);
        }
    }

    private Sighting askOnce(String address, long round, Sighting last) {
        long askedAt = System.nanoTime();
        long index = ownIndex.getAsLong();
        boolean wasAnswering = last.answer().isPresent();
        try {
            byte[] reply = transport.call(
                    address,
                    RaftTransport.PeerCall.STATUS,
                    introduction.get().getBytes(StandardCharsets.UTF_8),
                    TIMEOUT);
            RaftPeerStatus status = Json.MAPPER.readValue(reply, RaftPeerStatus.class);
            return new Sighting(round, status, askedAt, index, null, wasAnswering ? last.stableSince() : Instant.now());
        } catch (IOException | JacksonException e) {
            IOException failure = e instanceof IOException io ? io : new IOException("its answer cannot be read", e);
            return new Sighting(
                    round,
                    last.status(),
                    last.askedAt(),
                    last.ownIndex(),
                    failure,
                    wasAnswering ? Instant.now() : last.stableSince());
        }
    }
}
