package dev.steppe.agent.hooks.artifact;

import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Makes the HTTP requests for one artifact, through the agent's proxy if it has one. */
final class HttpArtifactDownloader implements AutoCloseable {
    private static final int MAX_REDIRECTS = 10;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);

    private final HttpClient client;
    private final EnvironmentProxySelector proxies;

    /** The server answered, but not with the file. */
    static final class BadStatusException extends IOException {
        private static final long serialVersionUID = 1;

        final int status;

        BadStatusException(int status) {
            super("bad response code: " + status);
            this.status = status;
        }
    }

    HttpArtifactDownloader(EnvironmentProxySelector proxies) {
        this.proxies = proxies;
        this.client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(Duration.ofSeconds(30))
                .proxy(proxies)
                .build();
    }

    @Override
    public void close() {
        client.shutdownNow();
    }

    /** Redirects are followed here so that the job's headers and password go only to the server that it named. */
    InputStream open(URI first, Map<String, String> headers) throws IOException, InterruptedException {
        URI url = first;
        for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
            HttpResponse<InputStream> reply = send(url, request(url, first, headers));
            if (reply.statusCode() == 200) {
                return reply.body();
            }
            reply.body().close();
            Optional<String> location = reply.headers().firstValue("Location");
            if (!REDIRECTS.contains(reply.statusCode()) || location.isEmpty()) {
                throw new BadStatusException(reply.statusCode());
            }
            url = redirect(url, location.get());
        }
        throw new IOException("more than " + MAX_REDIRECTS + " redirects");
    }

    static boolean sameServer(URI one, URI other) {
        return one.getScheme().equalsIgnoreCase(other.getScheme())
                && one.getHost().equalsIgnoreCase(other.getHost())
                && one.getPort() == other.getPort();
    }

    private HttpResponse<InputStream> send(URI url, HttpRequest.Builder request)
            throws IOException, InterruptedException {
        Optional<URI> proxy = proxies.proxyFor(url);
        proxy.map(URI::getUserInfo).ifPresent(login -> request.setHeader("Proxy-Authorization", basic(login)));
        try {
            return client.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
        } catch (ConnectException e) {
            throw new IOException(
                    proxy.map(address -> "cannot connect to the agent's proxy, " + address.getHost())
                            .orElse("cannot connect to the server"),
                    e);
        }
    }

    private static String basic(String login) {
        return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(StandardCharsets.UTF_8));
    }

    private static URI redirect(URI from, String location) throws IOException {
        try {
            URI to = from.resolve(location.replace(" ", "%20"));
            if ("https".equalsIgnoreCase(to.getScheme()) || from.getScheme().equalsIgnoreCase(to.getScheme())) {
                return to;
            }
        } catch (IllegalArgumentException _) {
            // Refused below.
        }
        throw new IOException("the server redirects to an address that is malformed, or less secure");
    }

    private static HttpRequest.Builder request(URI url, URI first, Map<String, String> headers) throws IOException {
        try {
            HttpRequest.Builder request = HttpRequest.newBuilder(url).header("User-Agent", "steppe");
            if (first.getHost().equalsIgnoreCase(url.getHost()) && first.getPort() == url.getPort()) {
                if (first.getUserInfo() != null) {
                    request.header("Authorization", basic(first.getUserInfo()));
                }
                headers.forEach(request::setHeader);
            }
            return request;
        } catch (IllegalArgumentException _) {
            throw new IOException("the URL or one of these headers cannot be sent: " + headers.keySet());
        }
    }
}
