package dev.steppe.cli.access;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where a provider sends the browser back to, with the code of a sign-in. */
final class OidcCallbackServer implements AutoCloseable {
    private static final String PATH = "/oidc/callback";
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final String address;
    private final HttpServer server;

    OidcCallbackServer(String address) {
        this.address = address;
        try {
            URI uri = URI.create(redirectUri());
            server = HttpServer.create(new InetSocketAddress(uri.getHost(), uri.getPort()), 0);
        } catch (IOException | IllegalArgumentException e) {
            throw new CommandFailedException("cannot listen at %s (%s); give a free HOST:PORT as -oidc-callback-addr"
                    .formatted(Problems.quote(address), e.getMessage()));
        }
    }

    String redirectUri() {
        return "http://" + address + PATH;
    }

    /** Any web page can send the browser here, so a call with another state is turned away and changes nothing. */
    String awaitCode(String state) {
        CompletableFuture<Map<String, String>> answer = new CompletableFuture<>();
        server.createContext(PATH, exchange -> {
            Map<String, String> query = query(exchange.getRequestURI());
            if (state.equals(query.get("state"))) {
                reply(exchange, 200, "You can close this page, and go back to the terminal.");
                answer.complete(query);
            } else {
                reply(exchange, 400, "This is not the sign-in that the terminal waits for.");
            }
        });
        server.start();
        Map<String, String> query = answer.completeOnTimeout(
                        Map.of("error", "no answer within " + Durations.format(PATIENCE)),
                        PATIENCE.toSeconds(),
                        TimeUnit.SECONDS)
                .join();
        return Optional.ofNullable(query.get("code"))
                .orElseThrow(() -> new CommandFailedException("the provider did not sign you in: "
                        + Problems.quote(query.getOrDefault("error_description", query.getOrDefault("error", "")))));
    }

    static Map<String, String> query(URI uri) {
        return Stream.of(Objects.toString(uri.getRawQuery(), "").split("&"))
                .map(pair -> pair.split("=", 2))
                .filter(pair -> pair.length == 2)
                .collect(Collectors.toMap(
                        pair -> pair[0],
                        pair -> URLDecoder.decode(pair[1], StandardCharsets.UTF_8),
                        (first, _) -> first));
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private static void reply(HttpExchange exchange, int status, String text) throws IOException {
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "text/plain");
            exchange.sendResponseHeaders(status, text.length());
            exchange.getResponseBody().write(text.getBytes(StandardCharsets.US_ASCII));
        }
    }
}
