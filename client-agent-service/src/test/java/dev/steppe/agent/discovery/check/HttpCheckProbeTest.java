package dev.steppe.agent.discovery.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsServer;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLException;
import org.apache.hc.core5.ssl.SSLContexts;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HttpCheckProbeTest {
    private static HealthCheckProbeResult probe(HttpsServer server, boolean skipsVerification) throws IOException {
        Map<String, Object> fields = Map.of(
                "Protocol", "https", "Path", "/", "TLSSkipVerify", skipsVerification, "TLSServerName", "shop.test");
        ServiceAddress endpoint =
                new ServiceAddress("127.0.0.1", server.getAddress().getPort());
        try (Socket socket = new Socket(endpoint.host(), endpoint.port())) {
            return HttpCheckProbe.run(JsonInput.read(Json.bytes(fields), ServiceCheck.class), endpoint, socket);
        }
    }

    @Test
    void trustsAnUnknownCertificateOnlyWhenToldToAndShowsTheReplyOfAFailure(@TempDir Path home) throws Exception {
        String make =
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop -keyout key -out cert"
                        + " && openssl pkcs12 -export -inkey key -in cert -passout pass:test -out store";
        assertThat(new ProcessBuilder("sh", "-c", make)
                        .directory(home.toFile())
                        .start()
                        .waitFor())
                .isZero();
        char[] password = "test".toCharArray();
        HttpsServer server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(SSLContexts.custom()
                .loadKeyMaterial(home.resolve("store").toFile(), password, password)
                .build()));
        List<SNIServerName> asked = new CopyOnWriteArrayList<>();
        server.createContext("/", exchange -> {
            asked.addAll(((ExtendedSSLSession) ((HttpsExchange) exchange).getSSLSession()).getRequestedServerNames());
            try (exchange) {
                exchange.sendResponseHeaders(503, 0);
                exchange.getResponseBody().write("warming up".getBytes(StandardCharsets.UTF_8));
            }
        });
        server.start();
        try {
            assertThat(probe(server, true))
                    .isEqualTo(new HealthCheckProbeResult(ServiceHealth.CRITICAL, "warming up", 503));
            assertThat(asked).containsExactly(new SNIHostName("shop.test"));
            assertThatThrownBy(() -> probe(server, false)).isInstanceOf(SSLException.class);
        } finally {
            server.stop(0);
        }
    }
}
