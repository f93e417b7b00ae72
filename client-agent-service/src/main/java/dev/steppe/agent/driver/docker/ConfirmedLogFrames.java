package dev.steppe.agent.driver.docker;

import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerEngineStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * The frames of a log that Podman follows. Once the container has ended, Podman drops lines from the middle of such a
 * stream. So a frame is passed on only if the container still ran after it arrived; the rest is read without following.
 */
final class ConfirmedLogFrames implements ContainerLogCopier.Frames {
    private static final int BACKLOG_BYTES = 4 * 1024 * 1024;
    private static final int BYTES_PER_FRAME = 64;
    /** Bounds how often the engine is asked about a task that writes all the time. */
    private static final Duration PAUSE = Duration.ofMillis(100);

    private final DockerEngineClient engine;
    private final String container;
    private final BlockingQueue<Optional<DockerEngineStream.Frame>> arrived = new LinkedBlockingQueue<>();
    private final Deque<Optional<DockerEngineStream.Frame>> confirmed = new ArrayDeque<>();
    private final Semaphore room = new Semaphore(BACKLOG_BYTES + BYTES_PER_FRAME);
    private final Thread reader;

    ConfirmedLogFrames(DockerEngineClient engine, String container, ContainerLogCopier.Frames source) {
        this.engine = engine;
        this.container = container;
        this.reader = Thread.startVirtualThread(() -> readAhead(source));
    }

    @Override
    public DockerEngineStream.@Nullable Frame next() throws IOException {
        if (confirmed.isEmpty()) {
            try {
                confirmed.add(arrived.take());
                Thread.sleep(PAUSE);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                return null;
            }
            arrived.drainTo(confirmed);
            if (engine.inspect(container).filter(DockerEngineClient::isRunning).isEmpty()) {
                return null;
            }
        }
        Optional<DockerEngineStream.Frame> frame = confirmed.remove();
        frame.ifPresent(it -> room.release(weightOf(it)));
        return frame.orElse(null);
    }

    @Override
    public void close() {
        reader.interrupt();
    }

    private void readAhead(ContainerLogCopier.Frames source) {
        try {
            for (DockerEngineStream.Frame frame = source.next(); frame != null; frame = source.next()) {
                room.acquire(weightOf(frame));
                arrived.add(Optional.of(frame));
            }
        } catch (IOException | InterruptedException _) {
            // The copy ends here, and the next goes on from its last line.
        } finally {
            arrived.add(Optional.empty());
        }
    }

    private static int weightOf(DockerEngineStream.Frame frame) {
        return frame.bytes().capacity() + BYTES_PER_FRAME;
    }
}
