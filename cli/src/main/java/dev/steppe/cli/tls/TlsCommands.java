package dev.steppe.cli.tls;

import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.protocol.ServiceRole;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
        name = "tls",
        description = "Make the certificates of a cluster.",
        subcommands = {TlsCommands.Init.class, TlsCommands.Renew.class})
public final class TlsCommands {
    private static final String AUTHORITY_KEY = "ca-key.pem";

    @Command(name = "init", description = "Make a certificate authority, and a certificate for each role.")
    static final class Init extends IssueCertificatesCommand {
        @Override
        CertificateAuthority authority(Path directory) throws IOException {
            if (Files.exists(directory.resolve(ServiceRole.AUTHORITY_FILE))
                    || Files.exists(directory.resolve(AUTHORITY_KEY))) {
                throw new CommandFailedException(
                        directory + " already holds an authority; use `steppe tls renew`, or another -dir");
            }
            CertificateAuthority authority = CertificateAuthority.create();
            if (!Files.isDirectory(directory)) {
                // Whatever the umask, a service's user must be able to reach its own files.
                Files.setPosixFilePermissions(
                        Files.createDirectories(directory), PosixFilePermissions.fromString("rwxr-xr-x"));
            }
            PemFiles.write(directory.resolve(AUTHORITY_KEY), authority.key());
            PemFiles.write(directory.resolve(ServiceRole.AUTHORITY_FILE), authority.certificate());
            return authority;
        }
    }

    @Command(name = "renew", description = "Replace each role's certificate and key. Running services pick them up.")
    static final class Renew extends IssueCertificatesCommand {
        @Override
        CertificateAuthority authority(Path directory) throws IOException {
            return CertificateAuthority.read(
                    directory.resolve(ServiceRole.AUTHORITY_FILE), directory.resolve(AUTHORITY_KEY));
        }

        /** The gateway keeps the names that it has. */
        @Override
        List<String> earlierHosts(Path directory) throws IOException {
            Path gateway = directory.resolve(ServiceRole.GATEWAY.certificateFile());
            return Files.exists(gateway) ? CertificateAuthority.namesIn(PemFiles.certificate(gateway)) : List.of();
        }
    }
}
