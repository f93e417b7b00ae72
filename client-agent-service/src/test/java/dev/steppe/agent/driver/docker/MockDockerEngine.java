package dev.steppe.agent.driver.docker;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.steppe.agent.driver.docker.engine.EngineCapabilities;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import tools.jackson.databind.JsonNode;

/** An engine on loopback that notes what it is asked. It has only images named "here", and fails every pull. */
final class MockDockerEngine implements AutoCloseable {
    final List<JsonNode> logins = new CopyOnWriteArrayList<>();
    final List<JsonNode> created = new CopyOnWriteArrayList<>();
    final List<String> loaded = new CopyOnWriteArrayList<>();
    volatile String apiVersion = "1.52";
    volatile String loggingDriver = "json-file";
    volatile boolean creates = true;
    volatile boolean starts;

    /** If set, every group's pause container runs, with these addresses. */
    volatile Map<String, String> sharedNetwork;

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    private ServerSocketChannel podmanSocket;

    MockDockerEngine() throws IOException {
        server.createContext("/", this::answer);
        server.start();
    }

    String endpoint() {
        return "tcp://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Makes the engine Podman, which is reached only by a socket file, and returns its endpoint. */
    String asPodman(Path socket) throws IOException {
        podmanSocket = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
        Thread.startVirtualThread(() -> {
            try {
                while (true) {
                    SocketChannel caller = podmanSocket.accept();
                    SocketChannel engine = SocketChannel.open(server.getAddress());
                    Thread.startVirtualThread(() -> relay(caller, engine));
                    Thread.startVirtualThread(() -> relay(engine, caller));
                }
            } catch (IOException _) {
                // The engine was closed.
            }
        });
        return "unix://" + socket;
    }

    private static void relay(SocketChannel from, SocketChannel to) {
        try (from;
                to) {
            for (ByteBuffer bytes = ByteBuffer.allocate(8192); from.read(bytes) >= 0; bytes.clear()) {
                to.write(bytes.flip());
            }
        } catch (IOException _) {
            // The other direction ended first.
        }
    }

    @Override
    public void close() {
        server.stop(0);
        if (podmanSocket != null) {
            try {
                podmanSocket.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void answer(HttpExchange call) throws IOException {
        String path = call.getRequestURI().getPath();
        switch (path) {
            case "/version" ->
                reply(
                        call,
                        200,
                        Map.of(
                                "ApiVersion",
                                apiVersion,
                                "Components",
                                List.of(Map.of("Name", podmanSocket == null ? "Engine" : "Podman Engine"))));
            case "/info" ->
                reply(call, 200, Map.of("LoggingDriver", loggingDriver, "Runtimes", Map.of("nvidia", Map.of())));
            case "/images/here:1/json" -> reply(call, 200, Map.of("Id", "here"));
            case "/images/create", EngineCapabilities.LIBPOD + "/images/pull" -> {
                if (call.getRequestURI().getQuery().contains("stalled")) {
                    return;
                }
                String login =
                        Objects.requireNonNullElse(call.getRequestHeaders().getFirst("X-Registry-Auth"), "e30");
                logins.add(Json.MAPPER.readTree(Base64.getUrlDecoder().decode(login)));
                reply(call, 200, Map.of("error", "no layers", "errorDetail", Map.of("message", "no layers")));
            }
            case "/images/load" -> {
                loaded.add(new String(call.getRequestBody().readAllBytes(), StandardCharsets.UTF_8));
                reply(call, 200, Map.of());
            }
            case "/containers/create" -> {
                created.add(Json.MAPPER.readTree(call.getRequestBody()));
                reply(call, creates ? 201 : 403, Map.of("Id", "made", "message", "not a signed image"));
            }
            case "/containers/made/start" -> reply(call, starts ? 200 : 500, Map.of("message", "runc is broken"));
            default -> {
                if (sharedNetwork != null && path.matches("/containers/steppe-network-.*/json")) {
                    reply(
                            call,
                            200,
                            Map.of(
                                    "State",
                                    Map.of("Running", true),
                                    "NetworkSettings",
                                    Map.of("Networks", Map.of("bridge", sharedNetwork))));
                } else {
                    reply(call, 404, Map.of("message", "no such thing"));
                }
            }
        }
    }

    private static void reply(HttpExchange call, int status, Object body) throws IOException {
        try (call) {
            byte[] bytes = Json.bytes(body);
            call.getResponseHeaders().set("Content-Type", "application/json");
            call.sendResponseHeaders(status, bytes.length);
            call.getResponseBody().write(bytes);
        }
    }
}
