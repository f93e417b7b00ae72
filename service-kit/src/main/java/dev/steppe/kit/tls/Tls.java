package dev.steppe.kit.tls;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.protocol.ServiceRole;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.server.ConfigurableWebServerFactory;
import org.springframework.boot.web.server.Ssl;

/** One service's TLS, for the port that it serves and the calls that it makes. Every service has one as a bean. */
public final class Tls implements AutoCloseable {
    private static final Duration REFRESH = Duration.ofSeconds(1);

    private final @Nullable ServiceRole role;
    private final @Nullable IdentityFiles inCluster;
    private final @Nullable IdentityFiles served;
    private final Thread refresher = Thread.ofVirtual().name("tls-refresh").unstarted(this::refresh);

    /** {@code role} is null for a service that has no place in a cluster. */
    public Tls(@Nullable ServiceRole role, TlsSettings settings) {
        Path dir = settings.dir();
        Path certificate = settings.publicCert();
        this.role = role;
        this.inCluster = dir == null || role == null
                ? null
                : new IdentityFiles(
                        List.of(
                                dir.resolve(role.certificateFile()),
                                dir.resolve(role.keyFile()),
                                dir.resolve(ServiceRole.AUTHORITY_FILE)),
                        pem -> Identity.ofRole(role, pem.get(0), pem.get(1), pem.get(2)));
        this.served = certificate == null || role != ServiceRole.GATEWAY
                ? inCluster
                : new IdentityFiles(
                        List.of(certificate, requireNonNull(settings.publicKey())),
                        pem -> Identity.forUsers(pem.get(0), pem.get(1)));
    }

    public Transport towards(ServiceRole peer) {
        IdentityFiles own = inCluster;
        return own == null
                ? Transport.PLAIN
                : () -> Optional.ofNullable(own.current().towards().get(peer));
    }

    public String scheme() {
        return served == null ? "http" : "https";
    }

    /** Has a server show this service's certificate, and each one that replaces it. */
    public void secure(ConfigurableWebServerFactory server) {
        if (served != null) {
            Ssl ssl = Ssl.forBundle(IdentityFiles.BUNDLE);
            // Not NEED, since probes have no certificate: PeerFilter turns away the rest.
            ssl.setClientAuth(isMutual() ? Ssl.ClientAuth.WANT : Ssl.ClientAuth.NONE);
            server.setSsl(ssl);
            server.setSslBundles(served.bundles());
            refresher.start();
        }
    }

    /** What must stand before this service's routes, if its callers need certificates. */
    public Optional<PeerFilter> peerFilter() {
        return isMutual() ? Optional.of(new PeerFilter(requireNonNull(role))) : Optional.empty();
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
                Stream.of(inCluster, served).filter(Objects::nonNull).distinct().forEach(IdentityFiles::refresh);
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }
}
