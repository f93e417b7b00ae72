package dev.steppe.agent.discovery.check;

import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.ssl.SSLContexts;
import org.jspecify.annotations.Nullable;

/** One HTTP request on a socket of its own: the JDK's client lets no caller set {@code Host} or the TLS name. */
final class HttpCheckProbe {
    private static final int MAX_OUTPUT_BYTES = 3 * 1024;
    private static final int TOO_MANY_REQUESTS = 429;
    private static final Http1Config BOUNDED = Http1Config.custom()
            .setMaxLineLength(16 * 1024)
            .setMaxHeaderCount(200)
            .build();

    private HttpCheckProbe() {}

    /** A redirect passes and is not followed, so a check only ever reaches the address that its job names. */
    static HealthCheckProbeResult run(ServiceCheck check, ServiceAddress endpoint, Socket socket) throws IOException {
        try (DefaultBHttpClientConnection connection = new DefaultBHttpClientConnection(BOUNDED)) {
            connection.bind(check.protocol().equals("https") ? secure(check, endpoint, socket) : socket);
            BasicClassicHttpRequest request = request(check, endpoint);
            connection.sendRequestHeader(request);
            connection.sendRequestEntity(request);
            connection.flush();
            ClassicHttpResponse response;
            do {
                response = connection.receiveResponseHeader();
            } while (response != null && response.getCode() < 200);
            if (response == null) {
                throw new IOException("the server closed the connection");
            }
            int code = response.getCode();
            if (code < 400) {
                return new HealthCheckProbeResult(ServiceHealth.PASSING, "http ok", code);
            }
            connection.receiveResponseEntity(response);
            return new HealthCheckProbeResult(
                    code == TOO_MANY_REQUESTS ? ServiceHealth.WARNING : ServiceHealth.CRITICAL,
                    bodyPrefix(response.getEntity()),
                    code);
        } catch (HttpException | GeneralSecurityException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static BasicClassicHttpRequest request(ServiceCheck check, ServiceAddress endpoint) {
        String method = check.method().isEmpty() ? "GET" : check.method().toUpperCase(Locale.ROOT);
        BasicClassicHttpRequest request = new BasicClassicHttpRequest(
                escape(method), null, null, escape(check.path().replaceFirst("^/*", "/")));
        check.header()
                .forEach((name, values) ->
                        values.forEach(value -> request.addHeader(name, value.replaceAll("\\p{Cntrl}", " "))));
        Map.of("Host", endpoint.toString(), "User-Agent", "steppe-check", "Accept", "*/*")
                .forEach((name, value) -> {
                    if (!request.containsHeader(name)) {
                        request.addHeader(name, value);
                    }
                });
        request.setHeader("Connection", "close");
        byte[] body = check.body().getBytes(StandardCharsets.UTF_8);
        if (body.length > 0 || !Set.of("GET", "HEAD").contains(method)) {
            request.setHeader("Content-Length", body.length);
            request.setEntity(new ByteArrayEntity(body, null));
        }
        return request;
    }

    private static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        for (byte octet : text.getBytes(StandardCharsets.UTF_8)) {
            escaped.append(octet > ' ' && octet < 127 ? Character.toString(octet) : "%%%02X".formatted(octet));
        }
        return escaped.toString();
    }

    static SSLContext tlsContext(ServiceCheck check) throws GeneralSecurityException {
        return check.tlsSkipVerify()
                ? SSLContexts.custom().loadTrustMaterial((_, _) -> true).build()
                : SSLContext.getDefault();
    }

    private static Socket secure(ServiceCheck check, ServiceAddress endpoint, Socket socket)
            throws IOException, GeneralSecurityException {
        SSLContext context = tlsContext(check);
        String name = check.tlsServerName().isEmpty() ? endpoint.host() : check.tlsServerName();
        SSLSocket secured = (SSLSocket) context.getSocketFactory().createSocket(socket, name, endpoint.port(), true);
        if (!check.tlsSkipVerify()) {
            SSLParameters parameters = secured.getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
            secured.setSSLParameters(parameters);
        }
        return secured;
    }

    /** Leaves the stream open, because closing it would read the whole body. The caller closes the connection. */
    private static String bodyPrefix(@Nullable HttpEntity body) {
        try {
            return body == null
                    ? ""
                    : new String(body.getContent().readNBytes(MAX_OUTPUT_BYTES), StandardCharsets.UTF_8);
        } catch (IOException _) {
            return "";
        }
    }
}
