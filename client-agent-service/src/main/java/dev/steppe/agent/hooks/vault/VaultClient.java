package dev.steppe.agent.hooks.vault;

import dev.steppe.agent.hooks.vault.VaultException.Kind;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.VaultPath;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Calls one Vault, in one of its namespaces.
 *
 * @param namesServer whether the settings give the name to expect in Vault's certificate
 */
record VaultClient(VaultHttpClients http, URI address, String namespace, boolean namesServer) {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final int MAX_REPLY_BYTES = 4 * 1024 * 1024;

    JsonNode get(String token, VaultPath path) throws VaultException, InterruptedException {
        return call(token, path, null);
    }

    JsonNode put(String token, String path, JsonNode body) throws VaultException, InterruptedException {
        return call(token, VaultPath.parse(path), body);
    }

    private JsonNode call(String token, VaultPath path, @Nullable JsonNode body)
            throws VaultException, InterruptedException {
        HttpResponse<byte[]> response = send(token, path, body);
        JsonNode reply;
        try {
            reply = response.body().length == 0 ? Json.object() : Json.parse(response.body());
        } catch (Refusal _) {
            throw unavailable("answered " + response.statusCode() + " with something other than JSON");
        }
        int status = response.statusCode();
        if (status / 100 == 2) {
            return reply;
        }
        throw switch (status) {
            case 403 -> new VaultException(Kind.DENIED, "Vault denies permission");
            case 404 -> new VaultException(Kind.NOT_FOUND, "Vault has nothing at that path");
            case 400, 405 -> new VaultException(Kind.INVALID, "Vault refuses: " + errors(reply, body));
            case 503 -> unavailable("is sealed or not ready");
            // An engine's failure may quote the credentials that it was making. Only a login has none.
            default ->
                unavailable("answered " + status + (token.isEmpty() ? ": " + errors(reply, body) : "; see its log"));
        };
    }

    private HttpResponse<byte[]> send(String token, VaultPath path, @Nullable JsonNode body)
            throws VaultException, InterruptedException {
        Future<HttpResponse<byte[]>> response;
        try {
            HttpRequest.Builder request = HttpRequest.newBuilder(uri(path)).header("X-Vault-Request", "true");
            if (!token.isEmpty()) {
                request.header("X-Vault-Token", token);
            }
            if (!namespace.isEmpty()) {
                request.header("X-Vault-Namespace", namespace);
            }
            if (body != null) {
                request.header("Content-Type", "application/json")
                        .PUT(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(body)));
            }
            response = http.current()
                    .sendAsync(request.build(), BodyHandlers.limiting(BodyHandlers.ofByteArray(), MAX_REPLY_BYTES));
        } catch (IOException _) {
            throw unavailable("cannot be reached");
        } catch (URISyntaxException | IllegalArgumentException _) {
            throw new VaultException(Kind.INVALID, "the path or the token cannot be sent over HTTP");
        }
        try {
            return response.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        } catch (TimeoutException _) {
            throw unavailable("does not answer");
        } catch (ExecutionException e) {
            throw unavailable(
                    switch (e.getCause()) {
                        case SSLException failure ->
                            "fails the TLS handshake (%s); check the --vault-ca-cert and the other TLS settings"
                                    .formatted(failure.getMessage());
                        case ConnectException _, HttpTimeoutException _ -> "cannot be reached";
                        case null, default -> "broke off, or sent more than " + MAX_REPLY_BYTES + " bytes";
                    });
        } finally {
            response.cancel(true);
        }
    }

    /** The JDK sends and checks another server name only when it is given a numeric address. */
    private URI uri(VaultPath path) throws IOException, URISyntaxException {
        URI uri = new URI(
                address.getScheme(),
                null,
                namesServer ? InetAddress.getByName(address.getHost()).getHostAddress() : address.getHost(),
                address.getPort(),
                address.getPath() + "/v1/" + path.path(),
                path.query().isEmpty() ? null : path.query(),
                null);
        return URI.create(uri.toASCIIString());
    }

    /** Vault's own words, without the values that it was sent, which it sometimes quotes. */
    private static String errors(JsonNode reply, @Nullable JsonNode sent) {
        String text =
                reply.path("errors").valueStream().map(it -> it.asString("")).collect(Collectors.joining("; "));
        text = sent == null ? text : SecretRedactor.hide(text, SecretRedactor.textsIn(sent));
        return Problems.quote(text.strip().replaceAll("\\s+", " "));
    }

    private VaultException unavailable(String what) {
        return new VaultException(Kind.UNAVAILABLE, "Vault at " + address + " " + what);
    }
}
