package dev.steppe.agent.discovery.dns;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves DNS at one address, over UDP and TCP. One thread answers all datagrams that the catalogue can answer, and a query
 * that waits for another server gets a virtual thread.
 */
final class DnsListener implements AutoCloseable {
    static final int MAX_QUERY_BYTES = 4_096;
    private static final Logger log = LoggerFactory.getLogger(DnsListener.class);
    private static final int MAX_CONNECTIONS = 256;
    private static final int MAX_WAITING = 1_024;
    private static final int IDLE_MILLIS = 10_000;

    private final ServerSocket tcp;
    private final DatagramChannel udp;
    private final Supplier<DnsResponder> responder;
    private final Predicate<InetAddress> admits;
    private final Semaphore connections = new Semaphore(MAX_CONNECTIONS);
    private final Semaphore waiting = new Semaphore(MAX_WAITING);

    enum Binding {
        ALONE,
        /** In front of a {@link DnsPortKeeper}. */
        KEPT,
        /** As after {@link #share}. */
        SHARED
    }

    /** @param responder asked at each query, so that an agent that gets none loads no DNS library */
    DnsListener(
            InetSocketAddress address, Supplier<DnsResponder> responder, Predicate<InetAddress> admits, Binding binding)
            throws IOException {
        this.responder = responder;
        this.admits = admits;
        this.udp = address.getAddress() instanceof Inet4Address
                ? DatagramChannel.open(StandardProtocolFamily.INET)
                : DatagramChannel.open();
        this.tcp = new ServerSocket();
        try {
            // TCP goes first, because its port is never shared, and so shows whether another server is here.
            if (binding == Binding.SHARED) {
                tcp.close();
            } else {
                tcp.bind(address);
            }
            // Once the option is off again, no other program can bind beside this socket and take its queries.
            udp.setOption(StandardSocketOptions.SO_REUSEADDR, binding != Binding.ALONE)
                    .bind(address)
                    .setOption(StandardSocketOptions.SO_REUSEADDR, binding == Binding.SHARED);
        } catch (IOException e) {
            tcp.close();
            udp.close();
            throw e;
        }
        // A busy virtual thread never gives up its carrier, of which a small machine has few.
        Thread.ofPlatform().name("dns").daemon().start(this::receive);
        Thread.ofVirtual().name("dns-tcp").start(this::accept);
    }

    /** Gives up TCP, and lets another server bind the port of every address. Datagrams to this address still come here. */
    void share() {
        try {
            tcp.close();
            udp.setOption(StandardSocketOptions.SO_REUSEADDR, true);
        } catch (IOException e) {
            log.debug("Cannot share a DNS port: {}", e.getMessage());
        }
    }

    boolean isShared() {
        return tcp.isClosed();
    }

    @Override
    public void close() throws IOException {
        udp.close();
        tcp.close();
    }

    static byte[] read(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        byte[] message = new byte[in.readUnsignedShort()];
        in.readFully(message);
        return message;
    }

    static void write(Socket socket, byte[] message) throws IOException {
        socket.getOutputStream()
                .write(ByteBuffer.allocate(2 + message.length)
                        .putChar((char) message.length)
                        .put(message)
                        .array());
    }

    private void receive() {
        ByteBuffer buffer = ByteBuffer.allocate(MAX_QUERY_BYTES);
        while (udp.isOpen()) {
            try {
                InetSocketAddress client = (InetSocketAddress) udp.receive(buffer.clear());
                DnsResponder.Reply reply = admits.test(client.getAddress())
                        ? responder.get().respond(Arrays.copyOf(buffer.array(), buffer.position()), false)
                        : null;
                if (reply != null && !reply.waits()) {
                    send(reply, client);
                } else if (reply != null && waiting.tryAcquire()) {
                    Thread.startVirtualThread(() -> {
                        send(reply, client);
                        waiting.release();
                    });
                }
            } catch (IOException | RuntimeException e) {
                log.debug("Cannot take a DNS query", e);
            }
        }
    }

    private void send(DnsResponder.Reply reply, InetSocketAddress client) {
        try {
            udp.send(ByteBuffer.wrap(reply.bytes().get()), client);
        } catch (IOException | RuntimeException e) {
            log.debug("Cannot answer a DNS query", e);
        }
    }

    private void accept() {
        while (!tcp.isClosed()) {
            try {
                Socket client = tcp.accept();
                if (admits.test(client.getInetAddress()) && connections.tryAcquire()) {
                    Thread.startVirtualThread(() -> converse(client));
                } else {
                    client.close();
                }
            } catch (IOException e) {
                log.debug("Cannot take a DNS connection: {}", e.getMessage());
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100)); // The process may be out of descriptors.
            }
        }
    }

    private void converse(Socket client) {
        try (client) {
            client.setSoTimeout(IDLE_MILLIS);
            DnsResponder.Reply reply;
            while ((reply = responder.get().respond(read(client), true)) != null && !tcp.isClosed()) {
                write(client, reply.bytes().get());
            }
        } catch (IOException _) {
            // The client has left, or is idle.
        } finally {
            connections.release();
        }
    }
}
