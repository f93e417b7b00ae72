package dev.steppe.kit.client;

import dev.steppe.model.Refusal;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/** Ends a stream between a user and an agent when the user's token no longer allows it. */
public final class OpenStreamReauthorizer implements AutoCloseable {
    /** The delay before each check. Most streams end before the first one, and so cost a scheduler nothing. */
    private static final Duration CHECK_INTERVAL = Duration.ofMillis(500);

    /**
     * How long a stream goes on while its checks fail. It is longer than a failover, but finite, because a service that
     * reaches no scheduler would never learn that the token was revoked.
     */
    private static final Duration MAX_UNVERIFIED_TIME = Duration.ofSeconds(30);

    private final FailoverSchedulerClient schedulers;
    private final InternalHttpRequest authorizationCall;
    private final ReentrantLock lock = new ReentrantLock();
    private volatile boolean closed;

    public OpenStreamReauthorizer(FailoverSchedulerClient schedulers, InternalHttpRequest authorizationCall) {
        this.schedulers = schedulers;
        this.authorizationCall = authorizationCall;
    }

    /** Calls {@code endStream} at most once, with the reason, and never after {@link #close}. */
    public OpenStreamReauthorizer onRevoked(Consumer<String> endStream) {
        Thread.ofVirtual()
                .name("permit")
                .start(() -> awaitRevocation().ifPresent(reason -> {
                    lock.lock();
                    try {
                        if (!closed) {
                            endStream.accept(reason);
                        }
                    } finally {
                        lock.unlock();
                    }
                }));
        return this;
    }

    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
        } finally {
            lock.unlock();
        }
    }

    private Optional<String> awaitRevocation() {
        long trustedUntil = 0;
        boolean unverified = false;
        for (LockSupport.parkNanos(CHECK_INTERVAL.toNanos());
                !closed;
                LockSupport.parkNanos(CHECK_INTERVAL.toNanos())) {
            try {
                if (!schedulers.call(authorizationCall, Boolean.class)) {
                    break; // ACLs are off
                }
                unverified = false;
            } catch (Refusal refusal) {
                if (refusal.kind() == Refusal.Kind.FORBIDDEN || (unverified && System.nanoTime() - trustedUntil > 0)) {
                    return Optional.of(refusal.getMessage());
                }
                trustedUntil = unverified ? trustedUntil : System.nanoTime() + MAX_UNVERIFIED_TIME.toNanos();
                unverified = true;
            }
        }
        return Optional.empty();
    }
}
