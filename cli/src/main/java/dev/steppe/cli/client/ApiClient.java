package dev.steppe.cli.client;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.ErrorCode;
import dev.steppe.model.ErrorDetail;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * The HTTP client for the public API. It uses {@link HttpURLConnection}, which is ready far sooner after start-up than
 * the JDK's newer client.
 *
 * <p>The client is immutable, so threads can share it, and each call blocks its caller. It never sends a write twice
 * and never follows a redirect. An error status or a lost connection becomes an {@link ApiRequestException}; {@link
 * BlockingQueryWatcher} adds retries for reads.
 */
public record ApiClient(String address, String token, String namespace, String region, ApiPeer peer) {
    public static final String TOKEN_HEADER = "X-Nomad-Token";
    public static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);
    private static final int MAX_ERROR_BYTES = 64 * 1024;

    public ApiClient {
        address = validAddress(address.contains("://") ? address : "http://" + address);
        token = token.strip();
        if (!token.chars().allMatch(c -> c > ' ' && c <= '~')) {
            throw new CommandFailedException("the token holds characters that no token has");
        }
    }

    /** A client of a gateway. */
    public ApiClient(String address, String token, String namespace, String region) {
        this(address, token, namespace, region, ApiPeer.GATEWAY);
    }

    /** A reply whose body is still to be read. */
    public static final class StreamingReply implements AutoCloseable {
        private final HttpURLConnection connection;
        private final InputStream body;

        private StreamingReply(HttpURLConnection connection) throws IOException {
            this.connection = connection;
            this.body = connection.getInputStream();
        }

        public InputStream body() {
            return body;
        }

        /** The gateway's certificate, if it speaks TLS. */
        public Optional<X509Certificate> certificate() throws IOException {
            return connection instanceof HttpsURLConnection secure
                    ? Optional.of((X509Certificate) secure.getServerCertificates()[0])
                    : Optional.empty();
        }

        public String header(String name) {
            return requireNonNullElse(connection.getHeaderField(name), "");
        }

        @Override
        public void close() throws IOException {
            body.close();
        }
    }

    /** A reply's JSON, with the index for the next blocking query and the token for the next page. */
    public record JsonReply(JsonNode json, String index, String nextToken) {}

    public JsonNode get(ApiPath route) {
        return call("GET", route, null).json();
    }

    public Optional<JsonNode> find(ApiPath route) {
        try {
            return Optional.of(get(route));
        } catch (ApiRequestException error) {
            if (error.isNotFound()) {
                return Optional.empty();
            }
            throw error;
        }
    }

    public JsonNode put(ApiPath route, JsonNode body) {
        return call("PUT", route, body).json();
    }

    public JsonNode delete(ApiPath route) {
        return call("DELETE", route, null).json();
    }

    public JsonReply call(String method, ApiPath route, @Nullable JsonNode body) {
        byte[] bytes = body == null ? new byte[0] : Json.bytes(body);
        try (StreamingReply reply = open(method, route, new ByteArrayInputStream(bytes), bytes.length)) {
            JsonNode json = Json.MAPPER.readTree(reply.body().readAllBytes());
            return new JsonReply(
                    json.isMissingNode() ? Json.object() : json,
                    reply.header("X-Nomad-Index"),
                    reply.header("X-Nomad-NextToken"));
        } catch (IOException e) {
            throw connectionLost(method, e);
        } catch (JacksonException _) {
            throw new CommandFailedException(
                    address + " did not answer with JSON; is it the address of " + peer.name() + "?");
        }
    }

    public StreamingReply open(ApiPath route) {
        return open("GET", route, InputStream.nullInputStream(), 0);
    }

    public StreamingReply open(String method, ApiPath route, InputStream body, long length) {
        HttpURLConnection connection = connect(method, route, length);
        try {
            if (connection.getDoOutput()) {
                try (OutputStream out = connection.getOutputStream()) {
                    body.transferTo(out);
                }
            }
            if (connection.getResponseCode() / 100 != 2) {
                throw errorResponse(connection);
            }
            return new StreamingReply(connection);
        } catch (IOException e) {
            throw connectionLost(method, e);
        }
    }

    public URI uri(ApiPath route) {
        return URI.create(address
                + route.withDefault("namespace", namespace)
                        .withDefault("region", region)
                        .target());
    }

    public ApiRequestException unreachable(Throwable cause) {
        if (cause instanceof SSLException) {
            return new ApiRequestException(
                    ApiRequestException.NO_ANSWER,
                    "no TLS connection to %s (%s); check the address, and %s"
                            .formatted(address, cause.getMessage(), peer.tlsAdvice()));
        }
        String why = switch (cause) {
            case UnknownHostException _ -> "unknown host";
            case SocketTimeoutException _ -> "timed out";
            case ConnectException _ -> "connection refused";
            default -> cause.getMessage();
        };
        return new ApiRequestException(
                ApiRequestException.NO_ANSWER,
                "cannot reach %s (%s); %s".formatted(address, why, peer.addressAdvice()));
    }

    private HttpURLConnection connect(String method, ApiPath route, long length) {
        try {
            HttpURLConnection connection =
                    (HttpURLConnection) uri(route).toURL().openConnection();
            if (connection instanceof HttpsURLConnection secure) {
                peer.tls().accept(secure);
            }
            connection.setRequestMethod(method);
            connection.setInstanceFollowRedirects(false); // the token must not travel to another host
            connection.setConnectTimeout((int) CONNECT_TIMEOUT.toMillis());
            connection.setReadTimeout((int) READ_TIMEOUT.toMillis());
            connection.setRequestProperty("Accept", "*/*");
            route.headers().forEach(connection::setRequestProperty);
            if (!token.isEmpty()) {
                connection.setRequestProperty(peer.tokenHeader(), token);
            }
            if (method.equals("PUT") || length > 0) {
                connection.setDoOutput(true);
                connection.setFixedLengthStreamingMode(length); // which also keeps the JDK from sending it twice
            }
            connection.connect();
            return connection;
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    private static ApiRequestException errorResponse(HttpURLConnection connection) throws IOException {
        int status = connection.getResponseCode();
        try (InputStream body = requireNonNullElse(connection.getErrorStream(), InputStream.nullInputStream())) {
            String text = new String(body.readNBytes(MAX_ERROR_BYTES), StandardCharsets.UTF_8).strip();
            return new ApiRequestException(
                    status,
                    ErrorCode.of(status, connection.getHeaderField(ErrorCode.HEADER)),
                    text.isEmpty()
                            ? "the answer was HTTP status " + status
                            : ErrorDetail.messageOf(text, connection.getHeaderField(ErrorDetail.HEADER)));
        }
    }

    private ApiRequestException connectionLost(String method, IOException cause) {
        String unknownOutcome = method.equals("GET") ? "" : "; the change may or may not have been made";
        return new ApiRequestException(
                ApiRequestException.NO_ANSWER,
                "lost the connection to %s (%s)%s".formatted(address, cause.getMessage(), unknownOutcome));
    }

    private static String validAddress(String address) {
        try {
            URI uri = new URI(address);
            boolean isHttp = "http".equals(uri.getScheme()) || "https".equals(uri.getScheme());
            if (isHttp
                    && uri.getHost() != null
                    && uri.getPort() <= 0xFFFF
                    && uri.getQuery() == null
                    && uri.getFragment() == null) {
                return address.endsWith("/") ? address.substring(0, address.length() - 1) : address;
            }
        } catch (URISyntaxException _) {
            // Reported below, with an example.
        }
        throw new CommandFailedException(Problems.quote(address) + " is not an address such as http://127.0.0.1:4646");
    }

    @Override
    public String toString() {
        return address; // never the token
    }
}
