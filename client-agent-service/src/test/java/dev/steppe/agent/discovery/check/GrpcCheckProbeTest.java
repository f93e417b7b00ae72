package dev.steppe.agent.discovery.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.hc.core5.ssl.SSLContexts;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Against gRPC's own server and health service. */
@Timeout(120)
class GrpcCheckProbeTest {
    private final HealthStatusManager health = new HealthStatusManager();
    private Server server;

    @AfterEach
    void stop() {
        if (server != null) {
            server.shutdownNow();
        }
    }

    private void serve(ServerCredentials credentials) throws IOException {
        server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), credentials)
                .addService(health.getHealthService())
                .build()
                .start();
    }

    private HealthCheckProbeResult probe(String fields) throws InterruptedException {
        ServiceCheck check = JsonInput.read(
                Json.bytes(TestAssignments.object(fields)
                        .put("Type", "grpc")
                        .put("Timeout", Duration.ofMinutes(1).toNanos())),
                ServiceCheck.class);
        return NetworkCheckProbe.run(check, new ServiceAddress("127.0.0.1", server.getPort()));
    }

    @Test
    void passesOnlyWhileTheNamedServiceIsServing() throws Exception {
        serve(InsecureServerCredentials.create());
        String name = "shop.".repeat(40);
        String named = "'GRPCService': '" + name + "'";
        assertThat(probe("").health()).isEqualTo(ServiceHealth.PASSING);
        assertThat(probe(named).output()).contains("gRPC status \"5\"", "unknown service");
        for (ServingStatus status : List.of(ServingStatus.NOT_SERVING, ServingStatus.UNKNOWN)) {
            health.setStatus(name, status);
            assertThat(probe(named))
                    .isEqualTo(HealthCheckProbeResult.of(ServiceHealth.CRITICAL, "the serving status is " + status));
        }
        health.setStatus(name, ServingStatus.SERVING);
        assertThat(probe(named).health()).isEqualTo(ServiceHealth.PASSING);
        assertThat(probe("'GRPCUseTLS': true, 'TLSSkipVerify': true").health()).isEqualTo(ServiceHealth.CRITICAL);
        await().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("requester-")));
    }

    @Test
    void verifiesTheCertificateAndItsNameUnlessToldNotTo(@TempDir Path home) throws Exception {
        String make =
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop.test -keyout key -out cert";
        assertThat(new ProcessBuilder("sh", "-c", make)
                        .directory(home.toFile())
                        .start()
                        .waitFor())
                .isZero();
        serve(TlsServerCredentials.create(
                home.resolve("cert").toFile(), home.resolve("key").toFile()));
        String named = "'GRPCUseTLS': true, 'TLSServerName': 'shop.test'";

        assertThat(probe("'GRPCUseTLS': true, 'TLSSkipVerify': true").output()).isEqualTo("grpc ok");
        assertThat(probe(named).output()).contains("certification path");
        assertThat(probe("").health()).isEqualTo(ServiceHealth.CRITICAL);

        SSLContext usual = SSLContext.getDefault();
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        try (InputStream in = Files.newInputStream(home.resolve("cert"))) {
            trusted.setCertificateEntry(
                    "shop", CertificateFactory.getInstance("X.509").generateCertificate(in));
        }
        SSLContext.setDefault(
                SSLContexts.custom().loadTrustMaterial(trusted, null).build());
        try {
            assertThat(probe(named).output()).isEqualTo("grpc ok");
            assertThat(probe(named.replace("shop", "other")).output()).contains("No name matching other.test");
        } finally {
            SSLContext.setDefault(usual);
        }
    }

    @Test
    void givesUpOnASilentServerAndClosesItsConnection() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            ServiceCheck check = JsonInput.read(
                    Json.bytes(Map.of(
                            "Type", "grpc", "Timeout", Duration.ofSeconds(3).toNanos())),
                    ServiceCheck.class);
            var endpoint = new ServiceAddress("127.0.0.1", silent.getLocalPort());

            assertThat(NetworkCheckProbe.run(check, endpoint).output()).contains("timed out after 3s");
            try (Socket socket = silent.accept()) {
                assertThat(socket.getInputStream().readNBytes(14))
                        .asString(StandardCharsets.US_ASCII)
                        .isEqualTo("PRI * HTTP/2.0");
                try {
                    socket.getInputStream().readAllBytes();
                } catch (SocketException _) {
                    // A reset ends the connection too.
                }
            }
        }
    }
}
