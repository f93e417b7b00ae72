package dev.steppe.kit.tls;

import static java.util.Objects.requireNonNull;

import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.model.protocol.ServiceRole;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.server.ConfigurableWebServerFactory;
import org.springframework.boot.web.server.Ssl;

/** One service's TLS, for the port that it serves and the calls that it makes. Every service has one as a bean. */
public final class ServiceTlsContext implements GaugeSource, AutoCloseable {
    public static final String EXPIRY_GAUGE = "steppe.tls.expiry.timestamp.seconds";

    private static final Duration REFRESH = Duration.ofSeconds(1);

    private final @Nullable ServiceRole role;
    private final @Nullable CertificateFileWatcher inCluster;
    private final @Nullable CertificateFileWatcher served;
    private final Thread refresher = Thread.ofVirtual().name("tls-refresh").unstarted(this::refresh);

    /** {@code role} is null for a service that has no place in a cluster. */
    public ServiceTlsContext(@Nullable ServiceRole role, TlsSettings settings) {
        Path dir = settings.dir();
        Path certificate = settings.publicCert();
        this.role = role;
        this.inCluster = dir == null || role == null
                ? null
                : new CertificateFileWatcher(
                        List.of(
                                dir.resolve(role.certificateFile()),
                                dir.resolve(role.keyFile()),
                                dir.resolve(ServiceRole.AUTHORITY_FILE)),
                        pem -> TlsIdentity.ofRole(role, pem.get(0), pem.get(1), pem.get(2)));
        this.served = certificate == null || role != ServiceRole.GATEWAY
                ? inCluster
                : new CertificateFileWatcher(
                        List.of(certificate, requireNonNull(settings.publicKey())),
                        pem -> TlsIdentity.forUsers(pem.get(0), pem.get(1)));
    }

    public ClientTlsContextSource towards(ServiceRole peer) {
        CertificateFileWatcher own = inCluster;
        return own == null
                ? ClientTlsContextSource.PLAIN
                : () -> Optional.ofNullable(own.current().towards().get(peer));
    }

    public String scheme() {
        return served == null ? "http" : "https";
    }

    /** Makes a web server present this service's certificate, and reload it when its files change. */
    public void secure(ConfigurableWebServerFactory server) {
        if (served != null) {
            Ssl ssl = Ssl.forBundle(CertificateFileWatcher.BUNDLE);
            // Not NEED, since probes have no certificate: ClientCertificateRoleFilter turns away the rest.
            ssl.setClientAuth(isMutual() ? Ssl.ClientAuth.WANT : Ssl.ClientAuth.NONE);
            server.setSsl(ssl);
            server.setSslBundles(served.bundles());
            refresher.start();
        }
    }

    /** The filter that checks client certificates, if this service requires them. */
    public Optional<ClientCertificateRoleFilter> peerFilter() {
        return isMutual() ? Optional.of(new ClientCertificateRoleFilter(requireNonNull(role))) : Optional.empty();
    }

    /** A certificate that this service does not have reads 0. */
    @Override
    public void read(Sink sink) {
        readExpiry(sink, "role", inCluster, TlsIdentity::expiry);
        readExpiry(sink, "authority", inCluster, TlsIdentity::authorityExpiry);
        readExpiry(sink, "public", Objects.equals(served, inCluster) ? null : served, TlsIdentity::expiry);
    }

    private static void readExpiry(
            Sink sink,
            String certificate,
            @Nullable CertificateFileWatcher files,
            Function<TlsIdentity, Instant> expiry) {
        Instant when = files == null ? Instant.EPOCH : expiry.apply(files.current());
        sink.gauge(EXPIRY_GAUGE, (double) when.getEpochSecond(), "certificate", certificate);
    }

    @Override
    public void close() {
        refresher.interrupt();
    }

    private boolean isMutual() {
        return inCluster != null && role != ServiceRole.GATEWAY;
    }

    private void refresh() {
        try {
            while (true) {
                Thread.sleep(REFRESH);
                Stream.of(inCluster, served)
                        .filter(Objects::nonNull)
                        .distinct()
                        .forEach(CertificateFileWatcher::refresh);
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }
}
