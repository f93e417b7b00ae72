package dev.steppe.cli.tls;

import dev.steppe.cli.command.CliCommand;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.model.protocol.ServiceRole;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Writes a certificate and a key for each role. */
abstract class IssueCertificatesCommand implements CliCommand {
    @Option(names = "-dir", paramLabel = "<path>", description = "Where the files go. Default: tls.")
    private Path directory = Path.of("tls");

    @Mixin
    private CertificateOptions options = new CertificateOptions();

    abstract CertificateAuthority authority(Path directory) throws IOException;

    List<String> earlierHosts(Path directory) throws IOException {
        return List.of();
    }

    @Override
    public final int execute(Terminal terminal) throws IOException {
        Duration validity = options.validity();
        List<String> hosts = options.hosts();
        CertificateAuthority authority = authority(directory);
        List<String> gatewayHosts = Stream.of(
                        List.of("localhost", "127.0.0.1", "::1"), hosts.isEmpty() ? earlierHosts(directory) : hosts)
                .flatMap(List::stream)
                .toList();
        for (ServiceRole role : ServiceRole.values()) {
            CertificateAuthority.Issued issued =
                    authority.issue(role, role == ServiceRole.GATEWAY ? gatewayHosts : List.of(), validity);
            PemFiles.write(directory.resolve(role.keyFile()), issued.key());
            PemFiles.write(directory.resolve(role.certificateFile()), issued.certificate());
        }
        terminal.out().print("""
                Wrote a certificate and a key for the scheduler, the gateway and the agent to %1$s.
                Give each service ca.pem and its own two files, with --tls-dir. No service needs ca-key.pem: keep it safe.
                A key is for its owner alone; the shipped systemd units hand each to its service's user when they start.
                Clients trust the gateway with:

                  export NOMAD_CACERT=%2$s
                """.formatted(
                        directory, directory.resolve(ServiceRole.AUTHORITY_FILE).toAbsolutePath()));
        return ExitCode.OK;
    }
}
