package dev.steppe.agent.consul.external;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemContent;
import org.springframework.boot.ssl.pem.PemSslStore;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Calls a real Consul agent. A failure is a {@link Refusal}: {@code DEPENDENCY_FAILED} if no Consul answered at all. */
final class ConsulClient implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final int MAX_REPLY_BYTES = 64 * 1024 * 1024;

    private final URI address;
    private final String token;
    private final HttpClient http;

    /** {@code json} is a missing node for a 404. */
    record Reply(JsonNode json, long index) {}

    ConsulClient(ExternalConsulSettings settings) {
        this.address = URI.create(requireNonNull(settings.consulAddress()));
        this.token = settings.consulToken();
        this.http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .connectTimeout(TIMEOUT)
                .sslContext(tls(settings))
                .build();
    }

    /** {@code target} follows {@code /v1/}, and is already escaped. Consul may hold the request for {@code wait}. */
    Reply get(String target, Duration wait) throws InterruptedException {
        return send(request(target).timeout(TIMEOUT.plus(wait)));
    }

    void put(String target, Object body) throws InterruptedException {
        send(request(target).timeout(TIMEOUT).PUT(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(body))));
    }

    @Override
    public void close() {
        http.shutdownNow();
    }

    private HttpRequest.Builder request(String target) {
        HttpRequest.Builder request = HttpRequest.newBuilder(address.resolve("/v1/" + target));
        return token.isEmpty() ? request : request.header("X-Consul-Token", token);
    }

    private Reply send(HttpRequest.Builder request) throws InterruptedException {
        try {
            HttpResponse<String> reply = http.send(
                    request.build(),
                    HttpResponse.BodyHandlers.limiting(HttpResponse.BodyHandlers.ofString(), MAX_REPLY_BYTES));
            long index = reply.headers().firstValueAsLong("X-Consul-Index").orElse(0);
            return switch (reply.statusCode()) {
                case 200 -> new Reply(Json.MAPPER.readTree(reply.body()), index);
                case 404 -> new Reply(Json.MAPPER.missingNode(), index);
                case 403 ->
                    throw failure(Refusal.Kind.FORBIDDEN, "denied the request; check the policy of --consul-token");
                default ->
                    throw failure(
                            Refusal.Kind.INVALID,
                            "answered " + reply.statusCode() + " "
                                    + Problems.quote(reply.body().strip()));
            };
        } catch (IOException e) {
            throw failure(
                    Refusal.Kind.DEPENDENCY_FAILED,
                    "cannot be reached (" + requireNonNullElse(e.getMessage(), "connection refused") + ")");
        } catch (JacksonException | NumberFormatException _) {
            throw failure(Refusal.Kind.DEPENDENCY_FAILED, "did not answer as Consul does");
        }
    }

    private Refusal failure(Refusal.Kind kind, String what) {
        return new Refusal(kind, "Consul at " + address + " " + what);
    }

    private static SSLContext tls(ExternalConsulSettings settings) {
        Path authority = settings.consulCaFile();
        Path certificate = settings.consulCertFile();
        try {
            PemSslStore own = certificate == null
                    ? null
                    : PemSslStore.of(
                            PemContent.load(certificate).getCertificates(),
                            PemContent.load(requireNonNull(settings.consulKeyFile()))
                                    .getPrivateKey());
            PemSslStore trusted = authority == null
                    ? null
                    : PemSslStore.of(PemContent.load(authority).getCertificates(), null);
            return SslBundle.of(new PemSslStoreBundle(own, trusted)).createSslContext();
        } catch (IOException | IllegalStateException | IllegalArgumentException e) {
            throw new StartupException(
                    "cannot read --consul-ca-file, --consul-cert-file or --consul-key-file as PEM (" + e.getMessage()
                            + ")",
                    e);
        }
    }
}
