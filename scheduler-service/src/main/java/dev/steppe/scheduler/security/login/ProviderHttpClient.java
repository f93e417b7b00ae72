package dev.steppe.scheduler.security.login;

import com.nimbusds.oauth2.sdk.http.HTTPRequest;
import com.nimbusds.oauth2.sdk.http.HTTPResponse;
import dev.steppe.model.Durations;
import dev.steppe.model.Refusal;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Sends Nimbus's requests to a provider, within limits of time, size and number that Nimbus's own sender lacks. */
final class ProviderHttpClient {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final int MAX_REPLY_BYTES = 1 << 20;
    private static final int MAX_CALLS = 64;

    private final Semaphore calls = new Semaphore(MAX_CALLS);
    private final HttpClient http;

    /** Without {@code caPem}, it trusts the JDK's authorities. */
    ProviderHttpClient(String caPem) {
        HttpClient.Builder builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
        PemText.trusting(caPem).ifPresent(builder::sslContext);
        this.http = builder.build();
    }

    String get(URI uri) {
        HTTPResponse reply = send(new HTTPRequest(HTTPRequest.Method.GET, uri));
        if (!reply.indicatesSuccess() || reply.getBody() == null) {
            throw failed(uri + " answered " + reply.getStatusCode());
        }
        return reply.getBody();
    }

    HTTPResponse send(HTTPRequest request) {
        HttpRequest.Builder call = HttpRequest.newBuilder(request.getURI())
                .method(
                        request.getMethod().name(),
                        HttpRequest.BodyPublishers.ofString(Objects.toString(request.getBody(), "")));
        request.getHeaderMap().forEach((name, values) -> values.forEach(value -> call.header(name, value)));
        if (!calls.tryAcquire()) {
            throw new Refusal(
                    Refusal.Kind.OVERLOADED, "too many sign-ins are waiting for the provider; try again shortly");
        }
        CompletableFuture<HttpResponse<String>> pending = http.sendAsync(
                call.build(),
                HttpResponse.BodyHandlers.limiting(HttpResponse.BodyHandlers.ofString(), MAX_REPLY_BYTES));
        try {
            HttpResponse<String> reply = pending.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            HTTPResponse response = new HTTPResponse(reply.statusCode());
            reply.headers().map().forEach((name, values) -> response.setHeader(name, values.toArray(String[]::new)));
            response.setBody(reply.body());
            return response;
        } catch (ExecutionException e) {
            throw failed("calling " + request.getURI() + " failed: " + e.getCause());
        } catch (TimeoutException | InterruptedException _) {
            throw failed(request.getURI() + " gave no answer within " + Durations.format(TIMEOUT));
        } finally {
            pending.cancel(true);
            calls.release();
        }
    }

    /** Not a 503, which a gateway would retry although the code may have been used up. */
    static Refusal failed(String why) {
        return new Refusal(Refusal.Kind.DEPENDENCY_FAILED, "the identity provider cannot be used: " + why);
    }
}
