package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.cli.client.CaCertificateLoader;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.tls.TlsSettings;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.Waits;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@code steppe server}s with TLS and ACLs, an agent that is given {@code --servers}, and the operator's commands. */
class SecureServersTest {
    private final ProcessSandbox sandbox = new ProcessSandbox();
    private final Path certificates = sandbox.path("tls");
    private final int first = ProcessSandbox.freeServerPort();
    private final int second = ProcessSandbox.freeServerPort();
    private final String peers = "127.0.0.1:" + first + ",127.0.0.1:" + second;

    @AfterEach
    void stop() throws IOException {
        sandbox.close();
    }

    @Test
    void serversTrustOnlySchedulersCertificatesAndObeyOnlyManagementTokens() throws IOException {
        run("", "tls", "init", "-dir", certificates);
        List<LaunchedProcess> servers = Stream.of(first, second)
                .map(port -> sandbox.steppe(
                        "server",
                        "--port",
                        port,
                        "--peers",
                        peers,
                        "--data-dir",
                        sandbox.path("" + port),
                        "--acl",
                        "--tls-dir",
                        certificates))
                .toList();
        sandbox.steppe(
                "agent",
                "--port",
                0,
                "--servers",
                peers,
                "--data-dir",
                sandbox.path("agent"),
                "--tls-dir",
                certificates);
        servers.forEach(server -> server.awaitOutput("listening at https"));
        ApiTestClient anonymous = new ApiTestClient(URI.create("https://127.0.0.1:" + first))
                .over(CaCertificateLoader.in(certificates.resolve("ca.pem")));
        Waits.until(
                "a leader",
                () -> anonymous.request("GET", "/v1/agent/health", null).status() == 200);
        ManagementTokenClient admin = ManagementTokenClient.bootstrap(anonymous);
        Waits.until(
                "a node",
                () -> admin.api().get("/v1/nodes").findValuesAsString("Status").contains("ready"));

        assertThat(greetingOfRaft(ServiceRole.SCHEDULER)).isPositive();
        assertThatThrownBy(() -> greetingOfRaft(ServiceRole.AGENT)).isInstanceOf(IOException.class);

        ApiTestClient operator =
                admin.tokenFor("operator { policy = \"write\" }").api();
        Waits.until(
                "health",
                () -> operator.request("GET", "/v1/operator/autopilot/health", null)
                                .status()
                        == 200);
        assertThat(operator.request("DELETE", "/v1/operator/raft/peer?address=127.0.0.1:" + second, null)
                        .status())
                .isEqualTo(403);
        assertThat(operator.request("PUT", "/v1/steppe/raft/transfer-leadership", null)
                        .status())
                .isEqualTo(403);

        assertThat(run(
                        admin.secret(),
                        "operator",
                        "raft",
                        "transfer-leadership",
                        "-peer-address",
                        "127.0.0.1:" + second))
                .contains("The leader is now 127.0.0.1:" + (second + 1));
        assertThat(run(admin.secret(), "operator", "raft", "remove-peer", "-peer-address", "127.0.0.1:" + second))
                .contains("Removed");
        assertThat(run(admin.secret(), "operator", "raft", "list-peers"))
                .hasLineCount(2)
                .containsPattern(":" + (first + 1) + " +leader");

        servers.getLast().kill();
        assertThat(sandbox.steppe("server", "--port", second, "--data-dir", sandbox.path("" + second), "--recover")
                        .awaitOneLineFailure())
                .as("a recovery without --tls-dir")
                .contains("is running, but cannot be asked");
    }

    @Test
    void aServerThatIsNotAmongItsPeersDoesNotStart() {
        assertThat(sandbox.steppe(
                                "server",
                                "--port",
                                first,
                                "--peers",
                                "127.0.0.1:" + second,
                                "--data-dir",
                                sandbox.path("data"))
                        .awaitOneLineFailure())
                .contains("--peers must name this server");
    }

    @Test
    void aServerOnNomadsFileIsRecoveredWithThatFile() throws IOException {
        Path file = Files.writeString(sandbox.path("server.hcl"), "data_dir = \"%s\"".formatted(sandbox.path("nomad")));
        LaunchedProcess server = sandbox.steppe("server", "--port", first, "--config", file);
        server.awaitOutput("The server is listening");
        server.kill();
        LaunchedProcess recovery = sandbox.steppe("server", "--port", first, "--config", file, "--recover");
        assertThat(recovery.awaitExit()).as(recovery::output).isZero();
    }

    private int greetingOfRaft(ServiceRole certificate) throws IOException {
        SSLContext tls = new ServiceTlsContext(certificate, new TlsSettings(certificates, null, null))
                .towards(ServiceRole.SCHEDULER)
                .context()
                .orElseThrow();
        try (Socket socket = tls.getSocketFactory().createSocket("127.0.0.1", first + 3)) {
            return new DataInputStream(socket.getInputStream()).readInt();
        }
    }

    private String run(String secret, Object... args) {
        LaunchedProcess command = sandbox.steppeWith(
                Map.of(
                        "STEPPE_ADDR",
                        "https://127.0.0.1:" + first,
                        "STEPPE_TOKEN",
                        secret,
                        "STEPPE_CACERT",
                        certificates.resolve("ca.pem").toString()),
                args);
        assertThat(command.awaitExit()).as(command::output).isZero();
        return command.output();
    }
}
