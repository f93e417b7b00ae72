package dev.steppe.agent.api.task;

import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** One task's {@code secrets/api.sock}. It only carries bytes to and from the {@link TaskApiConnector}. */
final class TaskApiSocket implements AutoCloseable {
    /** Further connections wait, so that one task cannot use up the agent's file descriptors. */
    private static final int MAX_CONNECTIONS = 256;

    private final ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final Semaphore permits = new Semaphore(MAX_CONNECTIONS);
    private final TaskApiConnector connector;
    private volatile boolean closed;

    TaskApiSocket(TaskDirectory task, TaskApiConnector connector) throws IOException {
        this.connector = connector;
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(task)) {
            files.bindInSecrets(listener, "api.sock", connector.directory());
        } catch (IOException e) {
            listener.close();
            throw e;
        }
        start(this::accept);
    }

    /** An interrupt closes the channel that a thread uses. */
    @Override
    public void close() {
        closed = true;
        threads.forEach(Thread::interrupt);
    }

    private void accept() throws IOException, InterruptedException {
        try (listener) {
            while (true) {
                permits.acquire();
                SocketChannel client = listener.accept();
                start(() -> serve(client));
            }
        }
    }

    private void serve(SocketChannel client) throws IOException {
        try (client;
                SocketChannel server = connector.connect()) {
            start(() -> copy(client, server));
            copy(server, client);
        } finally {
            permits.release();
        }
    }

    private static void copy(SocketChannel from, SocketChannel to) throws IOException {
        try {
            ByteBuffer buffer = ByteBuffer.allocate(8 * 1024);
            while (from.read(buffer.clear()) >= 0) {
                for (buffer.flip(); buffer.hasRemaining(); ) {
                    to.write(buffer);
                }
            }
        } finally {
            to.shutdownOutput();
        }
    }

    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private void start(Work work) {
        Thread.ofVirtual().name("task-api").start(() -> {
            threads.add(Thread.currentThread());
            if (closed) {
                Thread.currentThread().interrupt();
            }
            try {
                work.run();
            } catch (IOException | InterruptedException _) {
                // One side has hung up, or the task has ended.
            } finally {
                threads.remove(Thread.currentThread());
            }
        });
    }
}
