package dev.steppe.scheduler.security.mesh;

import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.MeshState;
import dev.steppe.scheduler.security.keyring.SigningKeyStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.HexFormat;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** Makes the mesh's root certificate, and the certificates of sidecars. Nothing loads it until a sidecar asks. */
final class MeshCertificateAuthority {
    private static final Duration ROOT_LIFETIME = Duration.ofDays(30 * 365);

    /** A machine whose clock is behind must accept a certificate that was only just made. */
    private static final Duration CLOCK_SKEW = Duration.ofHours(1);

    private static final SecureRandom RANDOM = new SecureRandom();

    private MeshCertificateAuthority() {}

    static SigningKeyStore.KeyMaterial createRoot(Instant now) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            KeyPair keys = generator.generateKeyPair();
            X500Principal name =
                    new X500Principal("CN=Steppe mesh " + HexFormat.of().toHexDigits(RANDOM.nextLong()));
            X509v3CertificateBuilder root = builder(name, name, keys.getPublic(), now, ROOT_LIFETIME)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign));
            return new SigningKeyStore.KeyMaterial(
                    sign(root, keys.getPrivate()),
                    Base64.getEncoder().encodeToString(keys.getPrivate().getEncoded()));
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Proxies go by the common name and the DNS name, which are the service's. {@code identity} is a SPIFFE ID. */
    static String issue(
            SigningKeyStore.KeyMaterial root,
            MeshState.CertificateRequest request,
            String identity,
            Instant now,
            Duration lifetime) {
        try {
            X509Certificate issuer = (X509Certificate) CertificateFactory.getInstance("X.509")
                    .generateCertificate(
                            new ByteArrayInputStream(root.publicKey().getBytes(StandardCharsets.US_ASCII)));
            GeneralName[] names = {
                new GeneralName(GeneralName.dNSName, request.service()),
                new GeneralName(GeneralName.uniformResourceIdentifier, identity)
            };
            KeyPurposeId[] purposes = {KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth};
            X509v3CertificateBuilder leaf = builder(
                            issuer.getSubjectX500Principal(),
                            new X500Principal("CN=" + request.service()),
                            publicKeyOf(request),
                            now,
                            lifetime)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                    .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purposes))
                    .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names));
            return sign(
                    leaf,
                    KeyFactory.getInstance("EC")
                            .generatePrivate(
                                    new PKCS8EncodedKeySpec(Base64.getDecoder().decode(root.privateKey()))));
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static PublicKey publicKeyOf(MeshState.CertificateRequest request) {
        try {
            return KeyFactory.getInstance("EC")
                    .generatePublic(new X509EncodedKeySpec(Base64.getDecoder().decode(request.publicKey())));
        } catch (GeneralSecurityException | IllegalArgumentException _) {
            throw Refusal.invalid("PublicKey must be an elliptic-curve key in X.509 encoding and Base64");
        }
    }

    private static X509v3CertificateBuilder builder(
            X500Principal issuer, X500Principal subject, PublicKey key, Instant now, Duration lifetime) {
        return new JcaX509v3CertificateBuilder(
                issuer,
                new BigInteger(127, RANDOM),
                Date.from(now.minus(CLOCK_SKEW)),
                Date.from(now.plus(lifetime)),
                subject,
                key);
    }

    private static String sign(X509v3CertificateBuilder certificate, PrivateKey key)
            throws IOException, OperatorCreationException {
        StringWriter pem = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(pem)) {
            writer.writeObject(certificate.build(new JcaContentSignerBuilder("SHA256withECDSA").build(key)));
        }
        return pem.toString();
    }
}
