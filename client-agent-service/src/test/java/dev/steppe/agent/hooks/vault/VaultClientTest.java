package dev.steppe.agent.hooks.vault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.steppe.agent.node.VaultSettings;
import dev.steppe.model.protocol.VaultPath;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemContent;
import org.springframework.boot.ssl.pem.PemSslStore;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;

class VaultClientTest {
    private static VaultSettings settings(String address, Path authority, String serverName) {
        return new VaultSettings(
                address, Map.of(), authority, null, null, serverName, "jwt", "r", "", Duration.ofMinutes(1));
    }

    private static String read(VaultSettings settings) throws InterruptedException {
        try (VaultHttpClients http = new VaultHttpClients(settings)) {
            new VaultClient(
                            http,
                            settings.addresses().get("default"),
                            "",
                            !settings.tlsServerName().isEmpty())
                    .get("token", VaultPath.parse("a"));
            return "read";
        } catch (VaultException e) {
            return e.reason();
        }
    }

    @Test
    void trustsOnlyTheGivenAuthorityAndName(@TempDir Path home) throws Exception {
        String make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=vault.test"
                + " -addext subjectAltName=DNS:vault.test -out cert.pem -keyout key.pem";
        assertThat(new ProcessBuilder(make.split(" ", -1))
                        .directory(home.toFile())
                        .start()
                        .waitFor())
                .isZero();
        Path certificate = home.resolve("cert.pem");
        PemSslStore own = PemSslStore.of(
                PemContent.load(certificate).getCertificates(),
                PemContent.load(home.resolve("key.pem")).getPrivateKey());
        HttpsServer server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(
                SslBundle.of(new PemSslStoreBundle(own, null)).createSslContext()));
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        try {
            String url = "https://127.0.0.1:" + server.getAddress().getPort();
            assertThat(read(settings(url, certificate, "vault.test"))).isEqualTo("read");
            assertThat(read(settings(url, certificate, "other.test"))).contains("fails the TLS handshake");
            assertThat(read(settings(url, certificate, ""))).contains("fails the TLS handshake");
            assertThat(read(settings(url, null, "vault.test"))).contains("fails the TLS handshake");
        } finally {
            server.stop(0);
        }
    }

    @Test
    void badSettingsStopTheStartAndAreNamed(@TempDir Path home) {
        assertThatThrownBy(() -> settings("vault:8200", null, ""))
                .hasMessageContaining("--vault-address must be a URL");
        assertThatThrownBy(() -> settings("http://vault", home, "")).hasMessageContaining("https://");
        assertThatThrownBy(() -> new VaultHttpClients(settings("https://vault", home.resolve("none.pem"), "")))
                .hasMessageContaining("--vault-ca-cert");
    }
}
