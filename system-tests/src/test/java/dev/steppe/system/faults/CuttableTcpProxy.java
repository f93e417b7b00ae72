package dev.steppe.system.faults;

import dev.steppe.system.harness.ProcessSandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** A TCP relay on loopback that can be cut. While it is, connections open and nothing comes through them. */
final class CuttableTcpProxy implements AutoCloseable {
    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final int target;
    private volatile boolean requestsCut;
    private volatile boolean repliesCut;

    CuttableTcpProxy(int target) throws IOException {
        this(InetAddress.getLoopbackAddress(), ProcessSandbox.freePort(), target);
    }

    CuttableTcpProxy(InetAddress host, int port, int target) throws IOException {
        this.listener = new ServerSocket(port, 50, host);
        this.target = target;
        Thread.startVirtualThread(this::accept);
    }

    URI uri() {
        return URI.create("http://127.0.0.1:" + listener.getLocalPort());
    }

    void cut() {
        cutRequests();
        cutReplies();
    }

    void cutRequests() {
        requestsCut = true;
    }

    void cutReplies() {
        repliesCut = true;
    }

    /** The connections that lost bytes are beyond repair, so they are dropped. */
    void mend() {
        if (requestsCut || repliesCut) {
            sockets.forEach(this::drop);
        }
        requestsCut = false;
        repliesCut = false;
    }

    private void accept() {
        while (!listener.isClosed()) {
            Socket near = null;
            try {
                near = listener.accept();
                sockets.add(near);
                Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
                sockets.add(far);
                carry(near, far, () -> requestsCut);
                carry(far, near, () -> repliesCut);
            } catch (IOException _) {
                Optional.ofNullable(near).ifPresent(this::drop);
            }
        }
    }

    private void carry(Socket from, Socket to, BooleanSupplier cut) {
        Thread.startVirtualThread(() -> {
            byte[] buffer = new byte[8192];
            try {
                to.setTcpNoDelay(true);
                for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
                    to.getOutputStream().write(buffer, 0, cut.getAsBoolean() ? 0 : count);
                }
            } catch (IOException _) {
                // Either end may go away at any time.
            } finally {
                drop(from);
                drop(to);
            }
        });
    }

    private void drop(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException _) {
            // It is gone either way.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        sockets.forEach(this::drop);
    }
}
