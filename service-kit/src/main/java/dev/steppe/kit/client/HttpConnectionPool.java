package dev.steppe.kit.client;

import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingDeque;

/**
 * A thread-safe pool of HttpCore connections to any number of services, with no retries.
 *
 * <p>It is kept in place of Apache HttpClient 5.6 for a measured gain. With HttpClient's minimal client behind the same
 * methods, gateway and scheduler together used 13% more CPU time in {@code race.py}'s {@code scale}, 3% more in {@code
 * small}, and 29% more for reads sent one at a time. A connection must be checked before each write, so that a failure
 * is known not to have applied; HttpClient's check blocks for a millisecond, and this pool's does not block.
 * docs/performance.md has the figures.
 */
public final class HttpConnectionPool implements AutoCloseable {
    private static final int MAX_IDLE_PER_ADDRESS = 512;
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);

    private final Map<URI, Deque<HttpConnection>> idle = new ConcurrentHashMap<>();
    private final Thread sweeper = Thread.ofVirtual().name("idle-connections").start(this::sweep);
    private final ClientTlsContextSource transport;
    private volatile boolean closed;

    public HttpConnectionPool() {
        this(ClientTlsContextSource.PLAIN);
    }

    public HttpConnectionPool(ClientTlsContextSource transport) {
        this.transport = transport;
    }

    public InternalHttpResponse open(URI address, InternalHttpRequest call) throws IOException {
        return exchange(lease(address), call, InternalCallAuthHeaders.none());
    }

    @Override
    public void close() {
        closed = true;
        sweeper.interrupt();
        closeIdle(Duration.ZERO);
    }

    /** If this fails, nothing has been sent. */
    HttpConnection lease(URI address) throws IOException {
        Deque<HttpConnection> pool = pool(address);
        for (HttpConnection connection = pool.pollFirst(); connection != null; connection = pool.pollFirst()) {
            if (connection.isUsable()) {
                return connection;
            }
            connection.close();
        }
        return new HttpConnection(address, transport);
    }

    InternalHttpResponse exchange(
            HttpConnection connection, InternalHttpRequest call, InternalCallAuthHeaders credential)
            throws IOException {
        try {
            InternalHttpResponse response = connection.exchange(call, credential);
            return response.whenClosed(() -> release(connection, response.leavesConnectionReusable()));
        } catch (IOException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private void release(HttpConnection connection, boolean reusable) {
        connection.markIdle();
        if (closed || !reusable || !pool(connection.address()).offerFirst(connection)) {
            connection.close();
        }
    }

    private Deque<HttpConnection> pool(URI address) {
        return idle.computeIfAbsent(address, _ -> new LinkedBlockingDeque<>(MAX_IDLE_PER_ADDRESS));
    }

    private void sweep() {
        try {
            while (true) {
                Thread.sleep(IDLE_TIMEOUT);
                closeIdle(IDLE_TIMEOUT);
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    private void closeIdle(Duration longerThan) {
        for (Deque<HttpConnection> pool : idle.values()) {
            for (HttpConnection connection : List.copyOf(pool)) {
                if (connection.idleFor().compareTo(longerThan) >= 0 && pool.remove(connection)) {
                    connection.close();
                }
            }
        }
    }
}
