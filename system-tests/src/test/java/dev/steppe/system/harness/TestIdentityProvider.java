package dev.steppe.system.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import no.nav.security.mock.oauth2.MockOAuth2Server;
import no.nav.security.mock.oauth2.OAuth2Config;
import okhttp3.HttpUrl;

/** An OpenID Connect provider on loopback, whose page signs anyone in with the claims that they type. */
public final class TestIdentityProvider implements AutoCloseable {
    public static final String CLIENT_SECRET = "the-client-secret-of-a-test";

    private final MockOAuth2Server server = new MockOAuth2Server(new OAuth2Config(true));

    public TestIdentityProvider() {
        server.start(InetAddress.getLoopbackAddress(), 0);
    }

    public String issuer() {
        return "http://127.0.0.1:" + server.baseUrl().port() + "/default";
    }

    /** The configuration of an OIDC method that maps the claim {@code groups}. */
    public Map<String, Object> config(String... redirectUris) {
        return Map.of(
                "OIDCDiscoveryURL", issuer(),
                "OIDCClientID", "steppe",
                "OIDCClientSecret", CLIENT_SECRET,
                "AllowedRedirectURIs", List.of(redirectUris),
                "ListClaimMappings", Map.of("groups", "groups"));
    }

    /** A JWT such as a CI system gives its jobs. */
    public String jwt(Map<String, Object> claims, Duration life) {
        return server.anyToken(HttpUrl.get(issuer()), claims, life).serialize();
    }

    /** Fills in the page at {@code authUrl}, and returns where the browser would be sent next. */
    public URI signIn(String authUrl, String claims) throws IOException, InterruptedException {
        try (HttpClient http = HttpClient.newHttpClient()) {
            HttpRequest form = HttpRequest.newBuilder(URI.create(authUrl))
                    .header("Content-Type", "application/x-www-form-urlencoded")
                    .POST(HttpRequest.BodyPublishers.ofString(
                            "username=ada&claims=" + URLEncoder.encode(claims, StandardCharsets.UTF_8)))
                    .build();
            return URI.create(http.send(form, HttpResponse.BodyHandlers.discarding())
                    .headers()
                    .firstValue("Location")
                    .orElseThrow());
        }
    }

    @Override
    public void close() {
        server.shutdown();
    }
}
