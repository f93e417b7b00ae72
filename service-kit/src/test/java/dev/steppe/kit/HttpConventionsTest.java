package dev.steppe.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Limits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpConventionsTest {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static RunningService service;

    @BeforeAll
    static void start() {
        service = SampleService.SERVICE.start();
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"application/x-www-form-urlencoded", "multipart/form-data", "text/plain;charset=x", "?"})
    void everyBodyIsJsonWhateverItsType(String type) throws Exception {
        var reply = post("/v1/echo?add=1", type, BodyPublishers.ofString("{\"name\": \"a&b=é\", \"COUNT\": 2}"));

        assertThat(reply.body()).isEqualTo("{\"Name\":\"a&b=é\",\"Count\":3}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/v1/echo", "/internal/v1/echo"})
    void malformedJsonIsTheCallersMistake(String path) throws Exception {
        var reply = post(path, "application/json", BodyPublishers.ofString("{\"Name\": "));

        assertThat(reply.statusCode()).isEqualTo(400);
        assertThat(reply.body()).contains("malformed");
    }

    @Test
    void aBodyOverTheLimitIsRefusedWhetherOrNotItsLengthIsDeclared() throws Exception {
        byte[] huge = new byte[Limits.BODY_BYTES + 1];
        for (BodyPublisher body : List.of(
                BodyPublishers.ofByteArray(huge), BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(huge)))) {
            var reply = post("/v1/echo", "application/json", body);

            assertThat(reply.statusCode()).isEqualTo(413);
            assertThat(reply.body()).contains("16 MiB");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ' ',
            value = {
                "/v1/job/web \"web\"",
                "/v1/job/a/dispatch-1 \"a/dispatch-1\"",
                "/v1/job/a%2Fdispatch-1/allocations [\"a/dispatch-1\"]",
                "/v1/job/a/dispatch-1/allocations [\"a/dispatch-1\"]",
                "/v1/job/a%2Fallocations \"a/allocations\"",
                "/v1/job/allocations \"allocations\"",
                "/v1/job/a;b=c+%25%5C.json \"a;b=c+%\\\\.json\""
            })
    void aJobIdArrivesWhole(String path, String json) throws Exception {
        assertThat(get(path).body()).isEqualTo(json);
    }

    @Test
    void theRoomThatALargeBodyTookIsGivenBack() throws Exception {
        byte[] malformed = new byte[Limits.BODY_BYTES];
        Arrays.fill(malformed, (byte) '}');
        long moreThanFitAtOnce = 2 + Runtime.getRuntime().maxMemory() / 32 / Limits.BODY_BYTES;

        for (int i = 0; i < moreThanFitAtOnce; i++) {
            assertThat(post("/v1/echo", "a/b", BodyPublishers.ofByteArray(malformed))
                            .statusCode())
                    .isEqualTo(400);
        }
    }

    @Test
    void nullIsAJsonValue() throws Exception {
        var reply = get("/v1/nothing");

        assertThat(reply.body()).isEqualTo("null");
        assertThat(reply.headers().firstValue("X-Nomad-Index")).hasValue("7");
    }

    @Test
    void prettyIndents() throws Exception {
        assertThat(post("/v1/echo?pretty", "a/b", BodyPublishers.noBody()).body())
                .startsWith("{\n  \"Name\"");
    }

    @Test
    void aRefusalIsItsStatusAndText() throws Exception {
        var reply = get("/v1/busy");

        assertThat(reply.statusCode()).isEqualTo(503);
        assertThat(reply.body()).isEqualTo("not now");
        assertThat(reply.headers().firstValue("X-Steppe-Error")).hasValue("unavailable");
        assertThat(reply.headers().firstValue("Retry-After")).isPresent();
    }

    @ParameterizedTest
    @CsvSource({
        "GET /v1/nowhere, 404, not_found, route not found",
        "GET /v1/echo, 405, method_not_allowed, use POST",
        "POST /v1/echo?add=many, 400, invalid, whole number",
        "POST /v1/echo?add=%zz, 400, invalid, malformed query",
        "GET /v1/job/%zz, 400, invalid, bad request",
        "GET /v1/job/a b, 400, invalid, bad request",
        "POST /v1/../internal/v1/echo, 400, invalid, segment",
        "POST /v1/%2e%2E/internal/v1/echo, 400, invalid, segment",
        "POST /%69nternal/v1/echo, 404, not_found, route not found",
        "POST /internal;x/v1/echo, 404, not_found, route not found",
        "GET /v1/bug, 500, internal, internal error"
    })
    void everyErrorIsPlainTextWithACode(String requestLine, int status, String code, String words) throws Exception {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), service.port())) {
            String request = requestLine + " HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));

            assertThat(new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                    .startsWith("HTTP/1.1 " + status)
                    .contains("text/plain", "X-Steppe-Error: " + code + "\r\n", words)
                    .doesNotContain("secret detail");
        }
    }

    @Test
    void aStreamThatFailsHalfWayDoesNotLookComplete() {
        assertThatThrownBy(() -> get("/v1/broken-stream")).isInstanceOf(IOException.class);
    }

    @Test
    void aStreamThatIsInterruptedInAFlushDoesNotLookComplete() {
        assertThatThrownBy(() -> get("/v1/interrupted-stream")).isInstanceOf(IOException.class);
    }

    @Test
    void stoppingAnswersParkedRequestsInsteadOfWaitingForThem() throws Exception {
        RunningService other = SampleService.SERVICE.start();
        var parked = HTTP.sendAsync(
                HttpRequest.newBuilder(other.uri().resolve("/v1/park")).build(), BodyHandlers.ofString());
        other.bean(SampleService.Routes.class).parked.await();

        other.close();

        assertThat(parked.get().statusCode()).isEqualTo(503);
    }

    private static HttpResponse<String> get(String path) throws Exception {
        return HTTP.send(
                HttpRequest.newBuilder(URI.create(service.uri() + path)).build(), BodyHandlers.ofString());
    }

    private static HttpResponse<String> post(String path, String type, BodyPublisher body) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(service.uri() + path))
                .header("Content-Type", type)
                .POST(body)
                .build();
        return HTTP.send(request, BodyHandlers.ofString());
    }
}
