package dev.steppe.gotemplate.sprig;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.GoTime;
import dev.steppe.gotemplate.LosslessUtf8Codec;
import dev.steppe.gotemplate.TemplateStruct;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.interfaces.ECKey;
import java.security.interfaces.RSAKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.Map;
import java.util.stream.Stream;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.AuthorityKeyIdentifier;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.SubjectKeyIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.bc.BcX509ExtensionUtils;
import org.bouncycastle.crypto.params.ECPrivateKeyParameters;
import org.bouncycastle.crypto.params.ECPublicKeyParameters;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.crypto.params.RSAKeyParameters;
import org.bouncycastle.crypto.params.RSAPrivateCrtKeyParameters;
import org.bouncycastle.crypto.util.PrivateKeyFactory;
import org.bouncycastle.crypto.util.SubjectPublicKeyInfoFactory;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.jspecify.annotations.Nullable;

/** Sprig's private keys and X.509 certificates, which templates hold as PEM text. */
final class Certificates {
    private static final int MAX_PEM_LENGTH = 16 * 1024;

    /** The JDK's own writes a key for a curve in a form that OpenSSL cannot read. */
    private static final Provider PROVIDER = new BouncyCastleProvider();

    private Certificates() {}

    private interface Step<T> {
        T run() throws IOException, GeneralSecurityException, OperatorCreationException;
    }

    static String privateKey(FunctionArguments args) {
        return switch (args.text(0)) {
            case "", "rsa" -> generate(args, "RSA", 4096, 4);
            case "dsa" -> generate(args, "DSA", 2048, 4);
            case "ecdsa" -> generate(args, "EC", 256, 100);
            case "ed25519" -> generate(args, "Ed25519", 255, 100);
            default -> throw args.error("the type is rsa, dsa, ecdsa or ed25519");
        };
    }

    static TemplateStruct custom(FunctionArguments args) {
        String certificate = LosslessUtf8Codec.decode(Base64.getMimeDecoder().decode(args.text(0)));
        String key = LosslessUtf8Codec.decode(Base64.getMimeDecoder().decode(args.text(1)));
        return attempt(args, () -> {
            readCertificate(certificate);
            readKey(key);
            return pair(certificate, key);
        });
    }

    /** The arguments are a name, the days and perhaps a key. */
    static TemplateStruct authority(FunctionArguments args) {
        String key = keyAt(args, 2);
        return attempt(args, () -> {
            X509v3CertificateBuilder builder = builder(subject(args), args, args.integer(1), key, true);
            return pair(pem(builder.build(signer(key))), key);
        });
    }

    /** The arguments are a name, addresses, DNS names, the days, an authority if {@code signed}, and perhaps a key. */
    static TemplateStruct leaf(FunctionArguments args, boolean signed) {
        String key = keyAt(args, signed ? 5 : 4);
        GeneralName[] names = Stream.concat(
                        SprigStrings.strings(args, args.get(2)).stream()
                                .map(name -> new GeneralName(GeneralName.dNSName, name)),
                        SprigStrings.strings(args, args.get(1)).stream()
                                .map(ip -> new GeneralName(GeneralName.iPAddress, ip)))
                .toArray(GeneralName[]::new);
        return attempt(args, () -> {
            X509CertificateHolder issuer = signed ? readCertificate(authorityField(args, "Cert")) : null;
            X509v3CertificateBuilder builder =
                    builder(issuer == null ? subject(args) : issuer.getSubject(), args, args.integer(3), key, false);
            if (names.length > 0) {
                builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names));
            }
            SubjectKeyIdentifier issuerKey =
                    issuer == null ? null : SubjectKeyIdentifier.fromExtensions(issuer.getExtensions());
            if (issuerKey != null) {
                builder.addExtension(
                        Extension.authorityKeyIdentifier,
                        false,
                        new AuthorityKeyIdentifier(issuerKey.getKeyIdentifier()));
            }
            return pair(pem(builder.build(signer(signed ? authorityField(args, "Key") : key))), key);
        });
    }

    private static X509v3CertificateBuilder builder(
            X500Name issuer, FunctionArguments args, long days, String key, boolean isAuthority) throws IOException {
        Instant now = GoTime.now().toInstant();
        SubjectPublicKeyInfo publicKey = publicKey(readKey(key));
        return new X509v3CertificateBuilder(
                        issuer,
                        new BigInteger(1, SprigRandom.bytes(16)),
                        Date.from(now),
                        Date.from(now.plus(Duration.ofDays(days))),
                        subject(args),
                        publicKey)
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(isAuthority))
                .addExtension(
                        Extension.keyUsage,
                        true,
                        new KeyUsage(KeyUsage.digitalSignature
                                | KeyUsage.keyEncipherment
                                | (isAuthority ? KeyUsage.keyCertSign : 0)))
                .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(new KeyPurposeId[] {
                    KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth
                }))
                .addExtension(
                        Extension.subjectKeyIdentifier,
                        false,
                        new BcX509ExtensionUtils().createSubjectKeyIdentifier(publicKey));
    }

    private static X500Name subject(FunctionArguments args) {
        return new X500NameBuilder().addRDN(BCStyle.CN, args.text(0)).build();
    }

    private static String authorityField(FunctionArguments args, String name) {
        if (args.get(4) instanceof TemplateStruct authority
                && authority.members().get(name) instanceof String text) {
            return text;
        }
        throw args.typeError(4, "a certificate with its key");
    }

    private static String keyAt(FunctionArguments args, int index) {
        return index < args.size() ? args.text(index) : generate(args, "RSA", 2048, 25);
    }

    private static String generate(FunctionArguments args, String algorithm, int bits, int timesPerRendering) {
        args.budget().chargeShare(timesPerRendering);
        return attempt(args, () -> {
            KeyPairGenerator generator = algorithm.equals("EC")
                    ? KeyPairGenerator.getInstance(algorithm, PROVIDER)
                    : KeyPairGenerator.getInstance(algorithm);
            generator.initialize(bits);
            return pem(generator.generateKeyPair().getPrivate());
        });
    }

    private static SubjectPublicKeyInfo publicKey(PrivateKeyInfo key) throws IOException {
        return SubjectPublicKeyInfoFactory.createSubjectPublicKeyInfo(
                switch (PrivateKeyFactory.createKey(key)) {
                    case RSAPrivateCrtKeyParameters rsa ->
                        new RSAKeyParameters(false, rsa.getModulus(), rsa.getPublicExponent());
                    case ECPrivateKeyParameters ec ->
                        new ECPublicKeyParameters(ec.getParameters().getG().multiply(ec.getD()), ec.getParameters());
                    case Ed25519PrivateKeyParameters edwards -> edwards.generatePublicKey();
                    default -> throw new IOException("no certificate is made for this type of key");
                });
    }

    private static ContentSigner signer(String pem) throws IOException, OperatorCreationException {
        PrivateKey key = new JcaPEMKeyConverter().setProvider(PROVIDER).getPrivateKey(readKey(pem));
        String algorithm =
                key instanceof RSAKey ? "SHA256withRSA" : key instanceof ECKey ? "SHA256withECDSA" : "Ed25519";
        return new JcaContentSignerBuilder(algorithm).setProvider(PROVIDER).build(key);
    }

    private static PrivateKeyInfo readKey(String pem) throws IOException {
        return switch (read(pem)) {
            case PEMKeyPair pair -> pair.getPrivateKeyInfo();
            case PrivateKeyInfo key -> key;
            case null, default -> throw new IOException("not a private key");
        };
    }

    private static X509CertificateHolder readCertificate(String pem) throws IOException {
        if (read(pem) instanceof X509CertificateHolder certificate) {
            return certificate;
        }
        throw new IOException("not a certificate");
    }

    private static @Nullable Object read(String pem) throws IOException {
        try (PEMParser parser =
                new PEMParser(new StringReader(pem.substring(0, Math.min(pem.length(), MAX_PEM_LENGTH))))) {
            return parser.readObject();
        }
    }

    private static String pem(Object value) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(value);
        }
        return text.toString();
    }

    private static TemplateStruct pair(String certificate, String key) {
        return TemplateStruct.of("certificate", Map.entry("Cert", certificate), Map.entry("Key", key));
    }

    private static <T> T attempt(FunctionArguments args, Step<T> step) {
        args.budget().chargeShare(500);
        try {
            return step.run();
        } catch (IOException | GeneralSecurityException | OperatorCreationException | IllegalStateException _) {
            throw args.error("it takes a certificate, and an unencrypted RSA, ECDSA or Ed25519 key, as PEM text");
        }
    }
}
