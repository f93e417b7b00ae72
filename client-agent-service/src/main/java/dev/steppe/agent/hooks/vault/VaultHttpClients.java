package dev.steppe.agent.hooks.vault;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.node.VaultSettings;
import dev.steppe.kit.settings.StartupException;
import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemContent;
import org.springframework.boot.ssl.pem.PemSslStore;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;

/** Makes the node's HTTP client of Vault at its first use, and again when a certificate's file has changed. */
final class VaultHttpClients implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(VaultHttpClients.class);
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    private final VaultSettings settings;
    private List<Long> modified;
    private @Nullable SSLContext tls;
    private @Nullable HttpClient client;

    VaultHttpClients(VaultSettings settings) {
        this.settings = settings;
        this.modified = modificationTimes();
        try {
            this.tls = modified.isEmpty() ? null : readCertificates();
        } catch (IOException | IllegalStateException e) {
            throw new StartupException(
                    "cannot read --vault-ca-cert, --vault-client-cert or --vault-client-key as PEM: " + e.getMessage());
        }
    }

    synchronized HttpClient current() {
        List<Long> times = modificationTimes();
        if (!times.equals(modified)) {
            modified = times;
            try {
                tls = readCertificates();
                client = null; // The old one ends by itself once no call uses it.
            } catch (IOException | IllegalStateException e) {
                log.warn("Keeping the earlier certificates for Vault: {}", e.getMessage());
            }
        }
        if (client == null) {
            // A standby may redirect to the active server. NORMAL never goes from https to http.
            HttpClient.Builder builder = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .connectTimeout(CONNECT_TIMEOUT)
                    .followRedirects(HttpClient.Redirect.NORMAL);
            if (tls != null) {
                builder.sslContext(tls);
            }
            if (!settings.tlsServerName().isEmpty()) {
                SSLParameters parameters = new SSLParameters();
                parameters.setServerNames(List.of(new SNIHostName(settings.tlsServerName())));
                builder.sslParameters(parameters);
            }
            client = builder.build();
        }
        return client;
    }

    @Override
    public synchronized void close() {
        if (client != null) {
            client.shutdownNow();
        }
    }

    private List<Long> modificationTimes() {
        return Stream.of(settings.caCert(), settings.clientCert(), settings.clientKey())
                .filter(Objects::nonNull)
                .map(file -> file.toFile().lastModified())
                .toList();
    }

    private SSLContext readCertificates() throws IOException {
        Path authorities = settings.caCert();
        Path certificate = settings.clientCert();
        PemSslStore own = certificate == null
                ? null
                : PemSslStore.of(
                        PemContent.load(certificate).getCertificates(),
                        PemContent.load(requireNonNull(settings.clientKey())).getPrivateKey());
        PemSslStore trusted = authorities == null
                ? null
                : PemSslStore.of(PemContent.load(authorities).getCertificates(), null);
        return SslBundle.of(new PemSslStoreBundle(own, trusted)).createSslContext();
    }
}
