package dev.steppe.agent.driver.docker;

import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerEngineStream;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.LogConfig;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Copies a container's output into its task's log files. The time of the last line of each stream is kept in a file, so
 * that the next agent process goes on from there, with no line lost or repeated. Podman gives many lines
 * the same time, so for it the file also counts those.
 */
final class ContainerLogCopier implements Closeable {
    /**
     * Timestamps of stdout and stderr are not strictly ordered against each other, so reading resumes this much
     * earlier.
     */
    private static final long OVERLAP_SECONDS = 5;

    private static final int TIMES_BYTES = 2 * Long.BYTES;

    private final DockerEngineClient engine;
    private final String container;
    private final boolean terminal;
    private final List<OutputStream> sinks;
    private final RandomAccessFile cursorFile;
    private final int storedBytes;
    /** The time of each stream's last line, and then how many of its lines have that time. */
    private final ByteBuffer cursor = ByteBuffer.allocate(2 * TIMES_BYTES);

    interface Frames extends Closeable {
        /** Null at the end. */
        DockerEngineStream.@Nullable Frame next() throws IOException;

        @Override
        default void close() {}
    }

    ContainerLogCopier(DockerEngineClient engine, TaskLaunchRequest launch) throws IOException {
        this.engine = engine;
        this.container = ContainerCreateRequestBuilder.nameOf(launch);
        this.terminal = new DockerTaskConfig(launch.config()).flag("tty");
        this.storedBytes = engine.capabilities().podman() ? cursor.capacity() : TIMES_BYTES;
        LogConfig config = launch.task().logConfig();
        this.sinks = List.of(
                launch.directory().stdout().writer(config),
                launch.directory().stderr().writer(config));
        this.cursorFile = new RandomAccessFile(cursorFileOf(launch).toFile(), "rw");
        cursor.putLong(TIMES_BYTES, Integer.MAX_VALUE).putLong(TIMES_BYTES + Long.BYTES, Integer.MAX_VALUE);
        if (cursorFile.length() == TIMES_BYTES || cursorFile.length() == cursor.capacity()) {
            cursorFile.readFully(cursor.array(), 0, (int) cursorFile.length());
        }
    }

    static Path cursorFileOf(TaskLaunchRequest launch) {
        return TaskDirectory.of(launch.directory())
                .allocation()
                .root()
                .resolve(ConfinedTaskFileAccess.PRIVATE_PREFIX + launch.runId() + ".cursor-1");
    }

    /** Copies what is new and, to {@code follow}, goes on until the container stops. */
    void copy(boolean follow) throws IOException {
        long[] copied = {cursor.getLong(0), cursor.getLong(Long.BYTES)};
        long[] toSkip = {cursor.getLong(TIMES_BYTES), cursor.getLong(TIMES_BYTES + Long.BYTES)};
        long since = Math.max(0, TimeUnit.NANOSECONDS.toSeconds(Math.max(copied[0], copied[1])) - OVERLAP_SECONDS);
        String path = "/containers/" + container + "/logs?stdout=1&stderr=1&timestamps=1&follow=" + follow + "&since="
                + since;
        try (DockerEngineStream stream = engine.stream("GET", path);
                Frames frames = follow && engine.capabilities().podman()
                        ? new ConfirmedLogFrames(engine, container, () -> next(stream))
                        : () -> next(stream)) {
            for (DockerEngineStream.Frame frame = frames.next(); frame != null; frame = frames.next()) {
                int streamIndex = frame.stream() == DockerEngineStream.STDOUT ? 0 : 1;
                ByteBuffer line = frame.bytes();
                long time = takeTime(line).orElse(cursor.getLong(streamIndex * Long.BYTES));
                if (time > copied[streamIndex] || (time == copied[streamIndex] && toSkip[streamIndex]-- <= 0)) {
                    byte[] text = new byte[line.remaining()];
                    line.get(text);
                    sinks.get(streamIndex).write(text);
                    advance(streamIndex * Long.BYTES, time);
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        for (Closeable each : List.of(cursorFile, sinks.getFirst(), sinks.getLast())) {
            each.close();
        }
    }

    private void advance(int offset, long time) throws IOException {
        long count = time == cursor.getLong(offset) ? cursor.getLong(TIMES_BYTES + offset) + 1 : 1;
        cursor.putLong(offset, time).putLong(TIMES_BYTES + offset, count);
        cursorFile.seek(0);
        cursorFile.write(cursor.array(), 0, storedBytes);
    }

    private DockerEngineStream.@Nullable Frame next(DockerEngineStream stream) throws IOException {
        if (!terminal) {
            return stream.nextFrame();
        }
        byte[] line = stream.nextLine();
        return line.length == 0 ? null : new DockerEngineStream.Frame(DockerEngineStream.STDOUT, ByteBuffer.wrap(line));
    }

    /** Steps over the timestamp that starts a line, and gives it in nanoseconds. */
    private static OptionalLong takeTime(ByteBuffer line) {
        String start = StandardCharsets.US_ASCII
                .decode(line.slice(0, Math.min(line.limit(), 40)))
                .toString();
        int space = start.indexOf(' ');
        try {
            Instant time = Instant.parse(start.substring(0, Math.max(space, 0)));
            line.position(space + 1);
            return OptionalLong.of(Instant.EPOCH.until(time).toNanos());
        } catch (DateTimeException | ArithmeticException _) {
            return OptionalLong.empty();
        }
    }
}
