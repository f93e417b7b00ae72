package dev.steppe.agent.api.exec;

import dev.steppe.driver.ExecSession;
import dev.steppe.kit.socket.TextWebSocket;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Joins a command's streams to the JSON messages of a WebSocket. */
final class ExecWebSocketBridge {
    private static final int CHUNK_BYTES = 16 * 1024;
    private static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(10);

    /** After the exit, a stream that stays silent for this long is held open by something that the command left behind. */
    private static final Duration OUTPUT_DRAIN_TIMEOUT = Duration.ofMillis(500);

    private static final int END_OF_TRANSMISSION = 4;

    private final TextWebSocket socket;
    private final ExecSession session;
    private final boolean terminal;
    private final AtomicInteger sendsInProgress = new AtomicInteger();
    private final AtomicLong sendsCompleted = new AtomicLong();

    ExecWebSocketBridge(TextWebSocket socket, ExecSession session, boolean terminal) {
        this.socket = socket;
        this.session = session;
        this.terminal = terminal;
    }

    /** A platform thread, because a terminal is read in native code, which would hold a virtual thread's carrier. */
    static Thread startThread(Runnable work) {
        return Thread.ofPlatform().daemon().name("exec").start(work);
    }

    void run() throws IOException, InterruptedException {
        List<Thread> outputs = List.of(
                startThread(() -> forwardOutput("stdout", session.stdout())),
                startThread(() -> forwardOutput("stderr", session.stderr())));
        startThread(this::receiveMessages);
        Thread heartbeat = Thread.ofVirtual().start(this::sendHeartbeats);
        try {
            int code = session.awaitExitCode();
            for (Thread output : outputs) {
                long before = -1;
                while (!output.join(OUTPUT_DRAIN_TIMEOUT)
                        && (sendsInProgress.get() > 0 || sendsCompleted.get() != before)) {
                    before = sendsCompleted.get();
                }
            }
            ObjectNode exit = Json.object().put("exited", true);
            ObjectNode result = exit.putObject("result");
            if (code != 0) {
                result.put("exit_code", code);
            }
            socket.send(exit.toString());
            socket.close();
        } finally {
            heartbeat.interrupt();
        }
    }

    private void forwardOutput(String name, InputStream output) {
        byte[] chunk = new byte[CHUNK_BYTES];
        try {
            for (int count = output.read(chunk); count >= 0; count = output.read(chunk)) {
                send(name, Json.object().put("data", Arrays.copyOf(chunk, count)));
            }
            send(name, Json.object().put("close", true));
        } catch (IOException _) {
            // The command or the client has gone, which the other threads see too.
        }
    }

    private void send(String stream, ObjectNode content) throws IOException {
        sendsInProgress.incrementAndGet();
        try {
            socket.send(Json.object().set(stream, content).toString());
        } finally {
            sendsCompleted.incrementAndGet();
            sendsInProgress.decrementAndGet();
        }
    }

    /** Ends the command when the client disconnects. */
    private void receiveMessages() {
        try {
            for (var message = socket.receive(); message.isPresent(); message = socket.receive()) {
                handleMessage(Json.parse(message.get().getBytes(StandardCharsets.UTF_8)));
            }
        } catch (Refusal | JacksonException | IllegalArgumentException | InterruptedException e) {
            socket.fail("invalid message: " + e.getMessage());
        } finally {
            session.close();
        }
    }

    private void handleMessage(JsonNode message) {
        JsonNode size = message.path("tty_size");
        JsonNode input = message.path("stdin");
        try {
            if (size.isObject()) {
                session.resize(size.path("height").asInt(0), size.path("width").asInt(0));
            }
            OutputStream stdin = session.stdin();
            if (input.path("data").isString()) {
                stdin.write(Base64.getDecoder().decode(input.path("data").stringValue()));
                stdin.flush();
            }
            if (input.path("close").asBoolean(false)) {
                endInput(stdin);
            }
        } catch (IOException _) {
            // The command has closed its input, which is not an error.
        }
    }

    /** Closing a terminal would end its output too. */
    private void endInput(OutputStream stdin) throws IOException {
        if (terminal) {
            stdin.write(END_OF_TRANSMISSION);
            stdin.flush();
        } else {
            stdin.close();
        }
    }

    /** Also notices a client that has gone while the listener is blocked on a command that does not read. */
    private void sendHeartbeats() {
        try {
            while (true) {
                Thread.sleep(HEARTBEAT_INTERVAL);
                socket.send("{}");
            }
        } catch (IOException _) {
            session.close();
        } catch (InterruptedException _) {
            // The command has ended.
        }
    }
}
