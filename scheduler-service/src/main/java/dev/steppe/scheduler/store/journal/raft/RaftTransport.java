package dev.steppe.scheduler.store.journal.raft;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.client.ServerPorts;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls between servers, each on a pooled {@link RaftConnection}. Ratis's own transports cannot check a shared secret
 * without TLS, nor reload a certificate, and would add Netty to every server's memory.
 */
final class RaftTransport implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(RaftTransport.class);
    private static final int MAX_INBOUND = 256;
    private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(5);
    private static final Duration SWEEP_INTERVAL = Duration.ofMillis(200);
    private static final int ANSWERED = 0;
    private static final int REFUSED = 1;

    /** The ordinals are on the wire, so a new call goes last. */
    enum PeerCall {
        STATUS,
        CHANGE_MEMBERS,
        REQUEST_VOTE,
        APPEND_ENTRIES,
        INSTALL_SNAPSHOT,
        START_ELECTION
    }

    interface PeerCallHandler {
        byte[] answer(PeerCall call, byte[] request) throws IOException;

        /** A server that had proved itself has hung up, as it does when its process dies. */
        void disconnected();
    }

    private final RaftOptions options;
    private final Set<RaftConnection> open = ConcurrentHashMap.newKeySet();
    private final Map<String, Deque<RaftConnection>> idle = new ConcurrentHashMap<>();
    private final Semaphore inbound = new Semaphore(MAX_INBOUND);
    private @Nullable ServerSocketChannel listener;
    private @Nullable Thread acceptor;
    private volatile boolean closed;

    RaftTransport(RaftOptions options) {
        this.options = options;
        Thread.ofPlatform().name("raft-timeouts").daemon().start(this::closeOverdue);
    }

    /** Platform threads answer, since busy request threads must not be able to delay a heartbeat. */
    void listen(InetSocketAddress address, PeerCallHandler handler) throws IOException {
        ServerSocketChannel server = ServerSocketChannel.open();
        listener = server;
        server.bind(address);
        acceptor = Thread.ofPlatform().name("raft-accept").daemon().start(() -> accept(server, handler));
    }

    /** Throws {@link InterruptedIOException} only if interrupted, since Ratis takes that as the order to stop. */
    byte[] call(String address, PeerCall call, byte[] request, Duration timeout) throws IOException {
        Deque<RaftConnection> pool = idle.computeIfAbsent(address, _ -> new ConcurrentLinkedDeque<>());
        while (true) {
            RaftConnection pooled = pool.poll();
            boolean reused = pooled != null && open.contains(pooled);
            RaftConnection connection = pooled != null && reused ? pooled : track(SocketChannel.open());
            RaftConnection.Frame reply;
            try {
                if (!reused) {
                    connection.connect(ServerPorts.raftOf(address), options);
                }
                connection.expireIn(timeout);
                connection.write(call.ordinal(), request);
                reply = connection.read();
            } catch (IOException e) {
                discard(connection);
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException();
                } else if (connection.isOverdue()) {
                    throw new IOException("it did not answer in time", e);
                } else if (reused) {
                    continue; // the peer may have restarted, and every call is safe to repeat
                }
                throw e;
            }
            connection.expireIn(IDLE_TIMEOUT);
            pool.push(connection);
            if (reply.tag() == REFUSED) {
                throw new IOException(new String(reply.body(), UTF_8));
            }
            return reply.body();
        }
    }

    static String describe(Exception failure) {
        return requireNonNullElse(failure.getMessage(), "the connection was closed");
    }

    @Override
    public void close() {
        closed = true;
        open.forEach(this::discard);
        try {
            if (listener != null) {
                listener.close();
            }
            if (acceptor != null) {
                acceptor.join(); // the port is free only once that thread has left accept
            }
        } catch (IOException e) {
            log.debug("The Raft port did not close: {}", e.toString());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void accept(ServerSocketChannel server, PeerCallHandler handler) {
        while (!closed) {
            try {
                RaftConnection connection = track(server.accept());
                if (inbound.tryAcquire()) {
                    Thread.ofPlatform().name("raft-peer").daemon().start(() -> serve(connection, handler));
                } else {
                    discard(connection);
                }
            } catch (IOException e) {
                log.debug("A Raft connection was not accepted: {}", e.toString());
                LockSupport.parkNanos(closed ? 0 : SWEEP_INTERVAL.toNanos());
            }
        }
    }

    private void serve(RaftConnection connection, PeerCallHandler handler) {
        boolean proven = false;
        try {
            connection.accept(options);
            proven = true;
            while (true) {
                connection.expireIn(IDLE_TIMEOUT);
                RaftConnection.Frame reply = answer(connection.read(), handler);
                connection.write(reply.tag(), reply.body());
            }
        } catch (IOException e) {
            log.debug("A Raft connection ended: {}", e.toString());
        } finally {
            discard(connection);
            inbound.release();
            if (proven) {
                handler.disconnected();
            }
        }
    }

    private static RaftConnection.Frame answer(RaftConnection.Frame request, PeerCallHandler handler) {
        try {
            return new RaftConnection.Frame(ANSWERED, handler.answer(PeerCall.values()[request.tag()], request.body()));
        } catch (IOException | RuntimeException e) {
            return new RaftConnection.Frame(REFUSED, describe(e).getBytes(UTF_8));
        }
    }

    private RaftConnection track(SocketChannel channel) throws IOException {
        RaftConnection connection = new RaftConnection(channel, HANDSHAKE_TIMEOUT);
        open.add(connection);
        if (closed) {
            discard(connection);
            throw new IOException("this server is stopping");
        }
        return connection;
    }

    private void discard(RaftConnection connection) {
        open.remove(connection);
        connection.close();
    }

    private void closeOverdue() {
        while (!closed) {
            open.stream().filter(RaftConnection::isOverdue).forEach(this::discard);
            LockSupport.parkNanos(SWEEP_INTERVAL.toNanos());
        }
    }
}
