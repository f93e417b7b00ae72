package dev.steppe.cli.client;

import dev.steppe.cli.terminal.CommandFailedException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Loads the certificate authorities to trust instead of the JDK's. */
public final class CaCertificateLoader {
    private CaCertificateLoader() {}

    /** {@code location} is a PEM file, or a directory of them. */
    public static SSLContext in(Path location) throws IOException {
        return in(location, null);
    }

    /** The same, for a client that shows a certificate of its own. */
    public static SSLContext in(Path location, KeyManager @Nullable [] identity) throws IOException {
        try (Stream<Path> files =
                Files.isDirectory(location) ? Files.list(location).filter(Files::isRegularFile) : Stream.of(location)) {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Path file : files.toList()) {
                for (Certificate certificate : certificates(file)) {
                    store.setCertificateEntry("authority-" + store.size(), certificate);
                }
            }
            if (store.size() == 0) {
                throw new CommandFailedException(location + " holds no certificate in PEM");
            }
            TrustManagerFactory managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            managers.init(store);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(identity, managers.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new CommandFailedException("cannot read the certificates in " + location + ": " + e.getMessage());
        }
    }

    private static Collection<? extends Certificate> certificates(Path file)
            throws IOException, GeneralSecurityException {
        byte[] bytes = Files.readAllBytes(file);
        return new String(bytes, StandardCharsets.ISO_8859_1).contains("BEGIN CERTIFICATE")
                ? CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(bytes))
                : List.of();
    }
}
