package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.command.InspectExecResponse;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerEngineStream;
import dev.steppe.driver.ExecSession;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A command inside a container. */
final class ContainerExecSession implements ExecSession {
    private static final Logger log = LoggerFactory.getLogger(ContainerExecSession.class);

    private final DockerEngineClient engine;
    private final String id;
    private final boolean terminal;
    private final DockerEngineStream stream;
    private final Pipe stdout = Pipe.open();
    private final Pipe stderr = Pipe.open();
    private final Thread pump;

    ContainerExecSession(DockerEngineClient engine, String container, List<String> command, boolean terminal)
            throws IOException {
        this.engine = engine;
        this.terminal = terminal;
        try {
            this.id = engine.call(docker -> docker.execCreateCmd(container)
                    .withCmd(command.toArray(String[]::new))
                    .withTty(terminal)
                    .withAttachStdin(true)
                    .withAttachStdout(true)
                    .withAttachStderr(true)
                    .exec()
                    .getId());
            this.stream = engine.stream("POST", "/exec/" + id + "/start", Json.bytes(Map.of("Tty", terminal)));
        } catch (IOException e) {
            closePipes();
            throw e;
        }
        this.pump = Thread.startVirtualThread(this::pump);
    }

    @Override
    public OutputStream stdin() {
        return stream.input();
    }

    @Override
    public InputStream stdout() {
        return Channels.newInputStream(stdout.source());
    }

    @Override
    public InputStream stderr() {
        return Channels.newInputStream(stderr.source());
    }

    @Override
    public void resize(int rows, int columns) throws IOException {
        if (terminal) {
            engine.call(
                    docker -> docker.resizeExecCmd(id).withSize(rows, columns).exec());
        }
    }

    @Override
    public int awaitExitCode() throws IOException, InterruptedException {
        pump.join();
        while (true) {
            InspectExecResponse state = inspect();
            if (!Boolean.TRUE.equals(state.isRunning())) {
                return requireNonNullElse(state.getExitCodeLong(), -1L).intValue();
            }
            Thread.sleep(50);
        }
    }

    @Override
    public void close() {
        boolean interrupted = Thread.interrupted();
        try (stream) {
            closePipes();
            InspectExecResponse state = inspect();
            if (Boolean.TRUE.equals(state.isRunning())) {
                kill(state);
            }
        } catch (IOException e) {
            log.debug("Cannot end a command in a container: {}", e.getMessage());
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * The engine has no call that kills an exec. The PID that it reports may belong to another PID namespace, so the
     * process is killed only if it is in the container's cgroup.
     */
    private static void kill(InspectExecResponse state) throws IOException {
        long pid = requireNonNullElse(state.getPidLong(), 0L);
        if (Files.readString(Path.of("/proc", String.valueOf(pid), "cgroup")).contains(state.getContainerID())) {
            ProcessHandle.of(pid).ifPresent(process -> {
                List<ProcessHandle> children = process.descendants().toList();
                process.destroyForcibly();
                children.forEach(ProcessHandle::destroyForcibly);
            });
        }
    }

    private InspectExecResponse inspect() throws IOException {
        return engine.call(docker -> docker.inspectExecCmd(id).exec());
    }

    private void pump() {
        try (Pipe.SinkChannel out = stdout.sink();
                Pipe.SinkChannel errors = stderr.sink()) {
            if (terminal) {
                stream.body().transferTo(Channels.newOutputStream(out));
                return;
            }
            for (DockerEngineStream.Frame frame = stream.nextFrame(); frame != null; frame = stream.nextFrame()) {
                Channels.newOutputStream(frame.stream() == DockerEngineStream.STDERR ? errors : out)
                        .write(frame.bytes().array());
            }
        } catch (IOException _) {
            // The session was closed, or the engine has gone; either way the output ends here.
        }
    }

    private void closePipes() throws IOException {
        for (Pipe pipe : List.of(stdout, stderr)) {
            pipe.source().close();
            pipe.sink().close();
        }
    }
}
