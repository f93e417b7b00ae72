package dev.steppe.cli.tls;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.ServiceRole;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/** A certificate authority, which signs the certificates of roles. */
public record CertificateAuthority(X509Certificate certificate, PrivateKey key) {
    private static final Duration VALIDITY = Duration.ofDays(3_650);

    /** A machine whose clock is behind must accept a certificate that was only just made. */
    private static final Duration CLOCK_SKEW = Duration.ofHours(1);

    private static final SecureRandom RANDOM = new SecureRandom();

    public record Issued(X509Certificate certificate, PrivateKey key) {}

    public static CertificateAuthority read(Path certificate, Path key) throws IOException {
        return new CertificateAuthority(PemFiles.certificate(certificate), PemFiles.key(key));
    }

    public static CertificateAuthority create() throws IOException {
        try {
            KeyPair keys = newKeys();
            X500Principal name =
                    new X500Principal("CN=Steppe CA " + HexFormat.of().toHexDigits(RANDOM.nextInt()));
            X509v3CertificateBuilder builder = builder(name, name, keys.getPublic(), VALIDITY)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign | KeyUsage.cRLSign));
            return new CertificateAuthority(sign(builder, keys.getPrivate()), keys.getPrivate());
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new CommandFailedException("cannot make a certificate authority: " + e.getMessage());
        }
    }

    public Issued issue(ServiceRole role, List<String> hosts, Duration validity) throws IOException {
        return issue(
                role.dnsName(),
                Stream.concat(Stream.of(role.dnsName()), hosts.stream()).toList(),
                validity);
    }

    /** A certificate that grants a role only if {@code hosts} names one. */
    public Issued issue(String commonName, List<String> hosts, Duration validity) throws IOException {
        GeneralName[] names = hosts.stream()
                .map(name ->
                        new GeneralName(IPAddress.isValid(name) ? GeneralName.iPAddress : GeneralName.dNSName, name))
                .distinct()
                .toArray(GeneralName[]::new);
        KeyPurposeId[] purposes = {KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth};
        try {
            KeyPair keys = newKeys();
            X509v3CertificateBuilder builder = builder(
                            certificate.getSubjectX500Principal(),
                            new X500Principal("CN=" + commonName),
                            keys.getPublic(),
                            validity)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                    .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purposes))
                    .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names))
                    .addExtension(
                            Extension.authorityKeyIdentifier,
                            false,
                            new JcaX509ExtensionUtils().createAuthorityKeyIdentifier(certificate.getPublicKey()));
            X509Certificate signed = sign(builder, key);
            signed.verify(certificate.getPublicKey());
            return new Issued(signed, keys.getPrivate());
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new CommandFailedException(
                    "cannot sign with ca-key.pem, which must belong to the first certificate in ca.pem: "
                            + e.getMessage());
        }
    }

    public static void checkHost(String option, String host) {
        if (!IPAddress.isValid(host) && !host.matches("(\\*\\.)?[\\p{Alnum}][\\p{Alnum}.-]{0,252}")) {
            throw new CommandFailedException(
                    option + " takes a DNS name or an IP address, without a port, but got " + Problems.quote(host));
        }
        if (host.toLowerCase(Locale.ROOT).endsWith(".steppe")) {
            throw new CommandFailedException("names under .steppe stand for roles; choose another " + option);
        }
    }

    static List<String> namesIn(X509Certificate certificate) throws IOException {
        try {
            Collection<List<?>> names = requireNonNullElse(certificate.getSubjectAlternativeNames(), List.of());
            return names.stream().map(name -> String.valueOf(name.get(1))).toList();
        } catch (GeneralSecurityException e) {
            throw new IOException(e);
        }
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec("secp256r1"));
        return generator.generateKeyPair();
    }

    private static X509v3CertificateBuilder builder(
            X500Principal issuer, X500Principal subject, PublicKey key, Duration validity)
            throws IOException, GeneralSecurityException {
        Instant now = Instant.now();
        return new JcaX509v3CertificateBuilder(
                        issuer,
                        new BigInteger(127, RANDOM),
                        Date.from(now.minus(CLOCK_SKEW)),
                        Date.from(now.plus(validity)),
                        subject,
                        key)
                .addExtension(
                        Extension.subjectKeyIdentifier,
                        false,
                        new JcaX509ExtensionUtils().createSubjectKeyIdentifier(key));
    }

    private static X509Certificate sign(X509v3CertificateBuilder builder, PrivateKey key)
            throws GeneralSecurityException, OperatorCreationException {
        return new JcaX509CertificateConverter()
                .getCertificate(builder.build(new JcaContentSignerBuilder("SHA256withECDSA").build(key)));
    }
}
