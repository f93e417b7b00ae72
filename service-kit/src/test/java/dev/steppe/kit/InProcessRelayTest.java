package dev.steppe.kit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.http.InProcessRequest;
import dev.steppe.kit.monitoring.CurrentRequestId;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.ErrorCode;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** A front service that hands its requests to a back one in the same process, as a server's gateway does. */
class InProcessRelayTest {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static RunningService back;
    private static RunningService front;
    private static FailoverSchedulerClient client;

    @RestController
    static class Front {
        @RequestMapping("/v1/**")
        void relay(HttpServletRequest request, HttpServletResponse response) throws Exception {
            request.setAttribute("of-the-front", true);
            client.relay(request, response);
        }
    }

    @RestController
    static class Back {
        final AtomicInteger unavailableFor = new AtomicInteger();
        final Semaphore parked = new Semaphore(0);
        final Semaphore interrupted = new Semaphore(0);

        @PostMapping("/v1/seen")
        String seen(@RequestBody byte[] body, HttpServletRequest request) {
            if (unavailableFor.getAndDecrement() > 0) {
                throw Refusal.unavailable("no leader");
            }
            return "%s %s %s role=%s attribute=%s id=%s"
                    .formatted(
                            InProcessRequest.isOne(request) ? "in-process" : "socket",
                            new String(body, StandardCharsets.UTF_8),
                            CallerTokenAndAddressHeaders.secret(request),
                            request.getHeader(InternalCallAuthHeaders.ROLE_HEADER),
                            request.getAttribute("of-the-front"),
                            CurrentRequestId.current().orElseThrow());
        }

        @GetMapping("/v1/park")
        void park() {
            parked.release();
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException _) {
                interrupted.release();
                Thread.currentThread().interrupt();
                throw Refusal.unavailable("interrupted");
            }
        }
    }

    @BeforeAll
    static void start() {
        back = new SpringServiceLauncher("back", "", 0, Back.class).start();
        front = new SpringServiceLauncher("front", "", 0, Front.class).start();
        client = FailoverSchedulerClient.of(List.of(back.uri()), InternalCallAuthHeaders.gateway("secret"));
        client.useInProcess(back.entryPoint());
    }

    @AfterAll
    static void stop() {
        front.close();
        client.close();
        back.close();
    }

    @ParameterizedTest
    @CsvSource({"0, in-process", "3, socket"})
    void theBackSeesTheSameEitherWayAndAWriteThatWasNotTakenIsTriedAgain(int refusals, String way) throws Exception {
        back.bean(Back.class).unavailableFor.set(refusals);

        HttpResponse<String> reply = post("/v1/seen");

        assertThat(reply.body()).isEqualTo("\"" + way + " body token role=null attribute=null id=r-1\"");
        assertThat(reply.statusCode()).isEqualTo(200);
        assertThat(reply.headers().firstValue(ErrorCode.HEADER)).isEmpty();
    }

    @Test
    void theBacksOwnFiltersAnswerForWhatItRefuses() throws Exception {
        HttpResponse<String> reply = post("/v1/park");

        assertThat(reply.statusCode()).isEqualTo(405);
        assertThat(reply.body()).contains("use GET");
    }

    @Test
    void aLongPollEndsWithItsClientAndIsNotMadeAgain() throws Exception {
        Back routes = back.bean(Back.class);
        try (Socket socket = new Socket(front.uri().getHost(), front.port())) {
            socket.setSoTimeout(60_000);
            socket.getOutputStream()
                    .write("GET /v1/park?index=9 HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".getBytes(StandardCharsets.UTF_8));
            assertThat(routes.parked.tryAcquire(1, TimeUnit.MINUTES)).isTrue();

            socket.shutdownOutput();

            assertThat(new String(socket.getInputStream().readNBytes(12), StandardCharsets.UTF_8))
                    .endsWith("499");
        }
        assertThat(routes.interrupted.availablePermits()).isOne();
        assertThat(routes.parked.availablePermits()).isZero();
    }

    private static HttpResponse<String> post(String path) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(front.uri().resolve(path))
                .header(CallerTokenAndAddressHeaders.TOKEN_HEADER, "token")
                .header(InternalCallAuthHeaders.ROLE_HEADER, "scheduler")
                .header(CurrentRequestId.HEADER, "r-1")
                .POST(BodyPublishers.ofString("body"))
                .build();
        return HTTP.send(request, BodyHandlers.ofString());
    }
}
