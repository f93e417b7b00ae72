package dev.steppe.cli.migration.source;

import dev.steppe.cli.client.CaCertificateLoader;
import dev.steppe.cli.terminal.CommandFailedException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocketFactory;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.util.encoders.DecoderException;
import org.jspecify.annotations.Nullable;

/**
 * How to speak TLS to a source. Each part may be "". The default context is never used, since it may trust the
 * gateway's authority alone.
 */
public record SourceTls(String authorities, String certificate, String key, String serverName) {
    /** Reads the files, and returns what prepares a connection. */
    public Consumer<HttpsURLConnection> load() throws IOException {
        if (certificate.isEmpty() != key.isEmpty()) {
            throw new CommandFailedException("a client certificate and its key go together; give both");
        }
        SSLSocketFactory sockets = context().getSocketFactory();
        HostnameVerifier named = (_, session) -> hasServerName(session);
        return connection -> {
            connection.setSSLSocketFactory(sockets);
            if (!serverName.isEmpty()) {
                connection.setHostnameVerifier(named); // asked once the address is found not to be in the certificate
            }
        };
    }

    private SSLContext context() throws IOException {
        try {
            KeyManager[] identity = identity();
            if (!authorities.isEmpty()) {
                return CaCertificateLoader.in(Path.of(authorities), identity);
            }
            SSLContext system = SSLContext.getInstance("TLS");
            system.init(identity, null, null);
            return system;
        } catch (GeneralSecurityException e) {
            throw new CommandFailedException(
                    "cannot use " + certificate + " as a client certificate: " + e.getMessage());
        }
    }

    private KeyManager @Nullable [] identity() throws IOException, GeneralSecurityException {
        if (certificate.isEmpty()) {
            return null;
        }
        try (InputStream pem = Files.newInputStream(Path.of(certificate))) {
            Certificate[] chain = CertificateFactory.getInstance("X.509")
                    .generateCertificates(pem)
                    .toArray(Certificate[]::new);
            if (chain.length == 0) {
                throw new CommandFailedException(certificate + " holds no certificate in PEM");
            }
            KeyStore store = KeyStore.getInstance("JKS"); // unlike PKCS12, it spends no time on the empty password
            store.load(null, null);
            store.setKeyEntry("client", privateKey(), new char[0], chain);
            KeyManagerFactory managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            managers.init(store, new char[0]);
            return managers.getKeyManagers();
        }
    }

    /** {@code nomad tls} and cfssl write SEC 1 and PKCS #1, which the JDK does not read. */
    private PrivateKey privateKey() throws IOException {
        try (PEMParser pem = new PEMParser(Files.newBufferedReader(Path.of(key), StandardCharsets.ISO_8859_1))) {
            for (Object block = pem.readObject(); block != null; block = pem.readObject()) {
                if ((block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block)
                        instanceof PrivateKeyInfo info) {
                    return new JcaPEMKeyConverter().getPrivateKey(info);
                }
            }
        } catch (DecoderException _) {
            // Reported below.
        }
        throw new CommandFailedException(key + " holds no private key in PEM without a passphrase");
    }

    private boolean hasServerName(SSLSession session) {
        try {
            Collection<List<?>> names =
                    ((X509Certificate) session.getPeerCertificates()[0]).getSubjectAlternativeNames();
            return names != null
                    && names.stream().anyMatch(name -> serverName.equalsIgnoreCase(String.valueOf(name.get(1))));
        } catch (SSLPeerUnverifiedException | CertificateParsingException _) {
            return false;
        }
    }
}
