package dev.steppe.cli.tls;

import dev.steppe.cli.terminal.CommandFailedException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.util.encoders.DecoderException;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;

/** Reads and writes PEM files. A write is atomic, because a running service may read the file at any moment. */
public final class PemFiles {
    private PemFiles() {}

    static void write(Path file, X509Certificate certificate) throws IOException {
        replace(file, text(certificate), "rw-r--r--");
    }

    static void write(Path file, PrivateKey key) throws IOException {
        replace(file, text(key), "rw-------");
    }

    public static X509Certificate certificate(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(in);
        } catch (GeneralSecurityException _) {
            throw new CommandFailedException(file + " does not hold a certificate");
        }
    }

    static PrivateKey key(Path file) throws IOException {
        try (Reader text = Files.newBufferedReader(file, StandardCharsets.ISO_8859_1)) {
            PemObject pem = new PemReader(text).readPemObject();
            return KeyFactory.getInstance("EC")
                    .generatePrivate(new PKCS8EncodedKeySpec(pem == null ? new byte[0] : pem.getContent()));
        } catch (GeneralSecurityException | DecoderException _) {
            throw new CommandFailedException(file + " does not hold a key that `steppe tls init` made");
        }
    }

    public static String text(X509Certificate certificate) throws IOException {
        return encode(certificate);
    }

    public static String text(PrivateKey key) throws IOException {
        return encode(new PemObject("PRIVATE KEY", key.getEncoded()));
    }

    /** A file that exists keeps its owner, group and permissions, so that the service that read it still can. */
    public static void replace(Path file, String text, String permissions) throws IOException {
        Path partial =
                Files.createTempFile(file.toAbsolutePath().getParent(), ".steppe", ".partial"); // for its owner alone
        try {
            Files.writeString(partial, text, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            PosixFileAttributeView next = Files.getFileAttributeView(partial, PosixFileAttributeView.class);
            if (Files.exists(file)) {
                PosixFileAttributes earlier = Files.readAttributes(file, PosixFileAttributes.class);
                next.setGroup(earlier.group());
                next.setOwner(earlier.owner());
                next.setPermissions(earlier.permissions());
            } else {
                next.setPermissions(PosixFilePermissions.fromString(permissions));
            }
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    private static String encode(Object content) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter pem = new JcaPEMWriter(text)) {
            pem.writeObject(content);
        }
        return text.toString();
    }
}
