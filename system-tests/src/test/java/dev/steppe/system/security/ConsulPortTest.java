package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.RunningService;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.ProcessSandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** An agent's Consul port, with ACLs off. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ConsulPortTest {
    private static final int PORT = ProcessSandbox.freePort();

    private static InProcessServices services;
    private static RunningService scheduler;
    private static RunningService agent;
    private static ApiTestClient consul;

    @BeforeAll
    static void start(@TempDir Path home) {
        services = new InProcessServices(home);
        scheduler = services.scheduler("--allowed-hosts", "consul.example.com");
        agent = services.agent(scheduler, "--consul-port", String.valueOf(PORT), "--dns-port", "0");
        consul = new ApiTestClient(URI.create("http://127.0.0.1:" + PORT));
    }

    @AfterAll
    static void stop() throws IOException {
        services.close();
        new ServerSocket(PORT, 1, InetAddress.getLoopbackAddress()).close(); // a stopped agent has let go of its port
    }

    @Test
    void neitherPortServesTheOthersRoutesAndAMissingOneIsNamed() {
        for (String path : List.of("/v1/connect/ca/roots", "/v1/metrics", "/v1/jobs", "/internal/v1/node/register")) {
            ApiTestClient.Reply reply = consul.request("GET", path, null);
            assertThat(reply.status() + " " + reply.text()).startsWith("501").contains(path);
        }
        assertThat(consul.request("GET", "/v1/kv/../../../watch", null).status())
                .isEqualTo(400);
        assertThat(new ApiTestClient(agent.uri())
                        .request("GET", "/v1/kv/a", null)
                        .status())
                .isEqualTo(403);
    }

    @Test
    void aWebPageCanNeitherWriteNorRebindItsName() throws IOException {
        ApiTestClient page = consul.withHeaders(Map.of("Origin", "http://page.example.com"));

        assertThat(page.request("POST", "/v1/kv/page", "a").status()).isEqualTo(403);
        assertThat(statusLine("page.example.com")).contains("403");
        assertThat(statusLine("consul.example.com")).contains("200");
        assertThat(statusLine("consul.service.consul:8500")).contains("200");
    }

    @Test
    void aWatcherOfAPrefixHearsOfADeletionButNotOfItsNeighbours() {
        Stream.of("app/a/1", "app/a/2").forEach(key -> consul.call("PUT", "/v1/kv/" + key, "v"));
        String index = indexOf(consul.request("GET", "/v1/kv/app/a/?keys", null));
        String watch = "/v1/kv/app/a/?keys&index=" + index;
        consul.call("PUT", "/v1/kv/app/b/1", "v");
        assertThat(indexOf(consul.request("GET", watch + "&wait=100ms", null))).isEqualTo(index);

        CompletableFuture<JsonNode> waiting = CompletableFuture.supplyAsync(() -> consul.get(watch));
        consul.call("DELETE", "/v1/kv/app/a/2", null);
        assertThat(waiting.join().toString()).isEqualTo("[\"app/a/1\"]");
    }

    @Test
    void aValueMayHaveHalfAMegabyteAndIsNeverServedAsAPage() {
        consul.call("PUT", "/v1/kv/large", "<".repeat(512 * 1024));
        ApiTestClient.Reply raw = consul.request("GET", "/v1/kv/large?raw", null);

        assertThat(raw.text()).hasSize(512 * 1024);
        assertThat(raw.headers().firstValue("Content-Type")).contains("text/plain");
        assertThat(consul.request("PUT", "/v1/kv/large", raw.text() + "<").status())
                .isEqualTo(413);
    }

    @Test
    void aChosenPortThatIsTakenStopsTheAgentButTheDefaultOneDoesNot(@TempDir Path home) throws IOException {
        try (InProcessServices other = new InProcessServices(home.resolve("chosen"))) {
            assertThatThrownBy(() -> other.agent(scheduler, "--consul-port", String.valueOf(PORT), "--dns-port", "0"))
                    .isInstanceOf(StartupException.class)
                    .hasMessageContaining("choose another with --consul-port");
        }
        InetAddress own = InetAddress.getByName("127.0.85.1");
        try (ServerSocket _ = new ServerSocket(8500, 1, own);
                InProcessServices other = new InProcessServices(home.resolve("default"))) {
            RunningService second = other.agent(scheduler, "--consul-bind", own.getHostAddress(), "--dns-port", "0");
            assertThat(new ApiTestClient(second.uri())
                            .request("GET", "/v1/agent/health", null)
                            .status())
                    .isEqualTo(200);
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void withoutALeaderAReadGetsTheStatusThatClientsTryAgain() {
        scheduler.close();

        assertThat(consul.request("GET", "/v1/kv/a", null).status()).isEqualTo(500);
    }

    private static String indexOf(ApiTestClient.Reply reply) {
        return reply.headers().firstValue("X-Consul-Index").orElseThrow();
    }

    /** The JDK's client will not send another Host. */
    private static String statusLine(String host) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), PORT)) {
            socket.getOutputStream()
                    .write(("GET /v1/agent/self HTTP/1.0\r\nHost: " + host + "\r\n\r\n")
                            .getBytes(StandardCharsets.US_ASCII));
            return new String(socket.getInputStream().readNBytes(12), StandardCharsets.US_ASCII);
        }
    }
}
