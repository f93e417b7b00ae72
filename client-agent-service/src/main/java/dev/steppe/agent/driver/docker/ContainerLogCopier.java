package dev.steppe.agent.driver.docker;

import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerEngineStream;
import dev.steppe.agent.driver.docker.engine.DockerTaskConfig;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskLaunchRequest;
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
 * that the next agent process goes on from there, with no line lost or repeated.
 */
final class ContainerLogCopier implements Closeable {
    /**
     * Timestamps of stdout and stderr are not strictly ordered against each other, so reading resumes this much
     * earlier.
     */
    private static final long OVERLAP_SECONDS = 5;

    private final DockerEngineClient engine;
    private final String container;
    private final boolean terminal;
    private final List<OutputStream> sinks;
    private final RandomAccessFile cursorFile;
    private final ByteBuffer cursor = ByteBuffer.allocate(2 * Long.BYTES);

    ContainerLogCopier(DockerEngineClient engine, TaskLaunchRequest launch) throws IOException {
        this.engine = engine;
        this.container = ContainerCreateRequestBuilder.nameOf(launch);
        this.terminal = new DockerTaskConfig(launch.config()).flag("tty");
        LogConfig config = launch.task().logConfig();
        this.sinks = List.of(
                launch.directory().stdout().writer(config),
                launch.directory().stderr().writer(config));
        this.cursorFile = new RandomAccessFile(cursorFileOf(launch).toFile(), "rw");
        if (cursorFile.length() == cursor.capacity()) {
            cursorFile.readFully(cursor.array());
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
        long since = Math.max(0, TimeUnit.NANOSECONDS.toSeconds(Math.max(copied[0], copied[1])) - OVERLAP_SECONDS);
        String path = "/containers/" + container + "/logs?stdout=1&stderr=1&timestamps=1&follow=" + follow + "&since="
                + since;
        try (DockerEngineStream stream = engine.stream("GET", path)) {
            for (DockerEngineStream.Frame frame = next(stream); frame != null; frame = next(stream)) {
                int streamIndex = frame.stream() == DockerEngineStream.STDOUT ? 0 : 1;
                ByteBuffer line = frame.bytes();
                long time = takeTime(line).orElse(cursor.getLong(streamIndex * Long.BYTES));
                if (time > copied[streamIndex]) {
                    byte[] text = new byte[line.remaining()];
                    line.get(text);
                    sinks.get(streamIndex).write(text);
                    cursorFile.seek(0);
                    cursorFile.write(
                            cursor.putLong(streamIndex * Long.BYTES, time).array());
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
