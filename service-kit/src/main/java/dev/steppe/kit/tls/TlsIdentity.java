package dev.steppe.kit.tls;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.protocol.ServiceRole;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemContent;
import org.springframework.boot.ssl.pem.PemSslStore;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;

/** A validated certificate and key. A cluster identity also has a TLS context for calling each role. */
record TlsIdentity(SslBundle bundle, Map<ServiceRole, SSLContext> towards, Instant expiry, Instant authorityExpiry) {
    static TlsIdentity forUsers(String certificate, String key) throws GeneralSecurityException {
        PemSslStore own = keyPair(certificate, key);
        return new TlsIdentity(SslBundle.of(new PemSslStoreBundle(own, null)), Map.of(), expiryOf(own), Instant.EPOCH);
    }

    static TlsIdentity ofRole(ServiceRole role, String certificate, String key, String authorities)
            throws GeneralSecurityException {
        PemSslStore own = keyPair(certificate, key);
        SslBundle bundle = SslBundle.of(new PemSslStoreBundle(
                own, PemSslStore.of(PemContent.of(authorities).getCertificates(), null)));
        X509TrustManager trusted = (X509TrustManager) bundle.getManagers().getTrustManagers()[0];
        X509Certificate[] chain = requireNonNull(own.certificates()).toArray(X509Certificate[]::new);
        new RoleTrustManager(trusted, role)
                .checkClientTrusted(chain, chain[0].getPublicKey().getAlgorithm());
        Map<ServiceRole, SSLContext> towards = new EnumMap<>(ServiceRole.class);
        for (ServiceRole peer : ServiceRole.values()) {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    bundle.getManagers().getKeyManagers(),
                    new TrustManager[] {new RoleTrustManager(trusted, peer)},
                    null);
            towards.put(peer, context);
        }
        // While one authority replaces another both are trusted, and only the one that signed this chain matters.
        Instant authorityExpiry = Stream.of(trusted.getAcceptedIssuers())
                .filter(it -> it.getSubjectX500Principal().equals(chain[chain.length - 1].getIssuerX500Principal()))
                .map(it -> it.getNotAfter().toInstant())
                .max(Comparator.naturalOrder())
                .orElse(Instant.EPOCH);
        return new TlsIdentity(bundle, towards, expiryOf(own), authorityExpiry);
    }

    private static Instant expiryOf(PemSslStore chain) {
        return requireNonNull(chain.certificates()).stream()
                .map(it -> it.getNotAfter().toInstant())
                .min(Comparator.naturalOrder())
                .orElseThrow();
    }

    /** The two files are replaced one after the other, so for a moment they do not belong together. */
    private static PemSslStore keyPair(String certificate, String key) throws GeneralSecurityException {
        List<X509Certificate> chain = PemContent.of(certificate).getCertificates();
        PrivateKey privateKey = requireNonNull(PemContent.of(key).getPrivateKey());
        Signature signature = Signature.getInstance(
                switch (privateKey.getAlgorithm()) {
                    case "EC" -> "SHA256withECDSA";
                    case "RSA" -> "SHA256withRSA";
                    default -> privateKey.getAlgorithm();
                });
        signature.initSign(privateKey);
        byte[] signed = signature.sign();
        signature.initVerify(chain.getFirst().getPublicKey());
        if (!signature.verify(signed)) {
            throw new GeneralSecurityException("the key does not belong to the certificate");
        }
        return PemSslStore.of(chain, privateKey);
    }
}
