package dev.steppe.scheduler.security.login;

import static java.util.Objects.requireNonNull;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemContent;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import org.springframework.boot.ssl.pem.PemSslStoreDetails;

/** Reads the keys and certificates in an auth method. Each result is empty if the text holds none. */
final class PemText {
    private PemText() {}

    static Optional<PublicKey> publicKey(String pem) {
        for (String algorithm : List.of("RSA", "EC")) {
            try {
                byte[] encoded = pem.contains("BEGIN CERTIFICATE")
                        ? requireNonNull(PemContent.of(pem))
                                .getCertificates()
                                .getFirst()
                                .getPublicKey()
                                .getEncoded()
                        : Base64.getMimeDecoder().decode(pem.replaceAll("-----(BEGIN|END) PUBLIC KEY-----", ""));
                return Optional.of(KeyFactory.getInstance(algorithm).generatePublic(new X509EncodedKeySpec(encoded)));
            } catch (GeneralSecurityException | RuntimeException _) {
                // It may be of the next kind.
            }
        }
        return Optional.empty();
    }

    static Optional<SSLContext> trusting(String pem) {
        if (!PemContent.isPresentInText(pem)) {
            return Optional.empty(); // Spring would take it for the name of a file
        }
        try {
            return Optional.of(SslBundle.of(new PemSslStoreBundle(null, PemSslStoreDetails.forCertificates(pem)))
                    .createSslContext());
        } catch (RuntimeException _) {
            return Optional.empty();
        }
    }
}
