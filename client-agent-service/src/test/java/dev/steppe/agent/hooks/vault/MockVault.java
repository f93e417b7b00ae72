package dev.steppe.agent.hooks.vault;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import tools.jackson.databind.JsonNode;

/** Answers as a test tells it to, for what a Vault without a database or namespaces cannot show. */
final class MockVault implements AutoCloseable {
    record Call(String path, String token, String namespace, JsonNode body) {}

    private final HttpServer server;
    private final Map<String, IntFunction<String>> answers = new ConcurrentHashMap<>();
    private final List<Call> calls = new CopyOnWriteArrayList<>();
    private volatile boolean sealed;

    MockVault() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/v1/", this::serve);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** The answer to the Nth call, counted from 1: a status, a space, and JSON with single quotes. */
    void answer(String path, IntFunction<String> answer) {
        answers.put(path, answer);
    }

    void setSealed(boolean now) {
        sealed = now;
    }

    List<Call> calls(String path) {
        return calls.stream().filter(call -> call.path().equals(path)).toList();
    }

    void reset() {
        answers.clear();
        calls.clear();
        sealed = false;
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath().substring("/v1/".length());
            String answer = "503 {'errors': ['Vault is sealed']}";
            if (!sealed) {
                calls.add(new Call(
                        path,
                        exchange.getRequestHeaders().getFirst("X-Vault-Token"),
                        exchange.getRequestHeaders().getFirst("X-Vault-Namespace"),
                        Json.MAPPER.readTree(exchange.getRequestBody())));
                answer = answers.getOrDefault(path, _ -> "404 {}")
                        .apply(calls(path).size());
            }
            byte[] body = answer.substring(4).replace('\'', '"').getBytes(StandardCharsets.UTF_8);
            exchange.sendResponseHeaders(Integer.parseInt(answer.substring(0, 3)), body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
