package dev.steppe.cli.setup;

import dev.steppe.cli.command.CliCommand;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.cli.tls.CertificateAuthority;
import dev.steppe.cli.tls.CertificateOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "refresh",
        description =
                "Write a cluster's folders again, with new certificates and the same secrets. It can add and remove servers.")
public final class ClusterRefreshCommand implements CliCommand {
    @Option(
            names = "-dir",
            required = true,
            paramLabel = "<path>",
            description = "What `steppe cluster init` wrote. Only its operator folder is needed.")
    private Path directory = Path.of("");

    @Option(
            names = "-add",
            arity = "1..*",
            split = ",",
            paramLabel = "<host>",
            description = "New servers, which join the running cluster.")
    private List<String> added = new ArrayList<>();

    @Option(
            names = "-remove",
            arity = "1..*",
            split = ",",
            paramLabel = "<host>",
            description = "Servers that are gone for good.")
    private List<String> removed = new ArrayList<>();

    @Mixin
    private CertificateOptions certificates = new CertificateOptions();

    @Override
    public int execute(Terminal terminal) throws IOException {
        ClusterDefinition cluster = ClusterDefinition.read(directory).changed(added, removed, certificates.hosts());
        Path trusted = directory.resolve(ClusterFolders.AUTHORITY);
        CertificateAuthority authority =
                CertificateAuthority.read(trusted, directory.resolve(ClusterFolders.AUTHORITY_KEY));
        new ClusterFolders(cluster, authority, Files.readString(trusted), certificates.validity()).writeTo(directory);
        terminal.out().print("""
                Wrote the folders again, with new certificates. Copy each to its machine, and run its ./install as root:

                %s
                Running services take up the certificates with no restart.
                """.formatted(ClusterInitCommand.whatGoesWhere(cluster, directory)));
        for (String host : removed) {
            terminal.out()
                    .println("Stop Steppe on %s, and delete %s."
                            .formatted(host, directory.resolve(ClusterFolders.folderOf(host))));
            if (!cluster.redis()) {
                terminal.out()
                        .println("Then run: steppe operator raft remove-peer -peer-address "
                                + ClusterDefinition.address(host, ClusterFolders.PUBLIC_PORT));
            }
        }
        return ExitCode.OK;
    }
}
