package dev.steppe.cli.setup;

import dev.steppe.cli.command.CliCommand;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.cli.tls.CertificateAuthority;
import dev.steppe.cli.tls.CertificateOptions;
import dev.steppe.cli.tls.PemFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "init", description = "Write a ready folder for each server, one for agents and one for the operator.")
public final class ClusterInitCommand implements CliCommand {
    @Option(
            names = "-dir",
            required = true,
            paramLabel = "<path>",
            description = "Where the folders go. It must be new or empty.")
    private Path directory = Path.of("");

    @Option(
            names = "-server",
            required = true,
            arity = "1..*",
            split = ",",
            paramLabel = "<host>",
            description = "The servers' names or addresses. Three survive one failure, and five survive two.")
    private List<String> servers = new ArrayList<>();

    @Option(
            names = "-redis",
            description = "Keep the journal in Redis, with a Redis and a Sentinel on each of the first three servers.")
    private boolean redis;

    @Mixin
    private CertificateOptions certificates = new CertificateOptions();

    @Override
    public int execute(Terminal terminal) throws IOException {
        ClusterDefinition cluster = ClusterDefinition.create(servers, certificates.hosts(), redis);
        requireEmpty();
        CertificateAuthority authority = CertificateAuthority.create();
        new ClusterFolders(cluster, authority, PemFiles.text(authority.certificate()), certificates.validity())
                .writeTo(directory);
        terminal.out().print("""
                Wrote a cluster with TLS and ACLs. With the package at /opt/steppe, copy each folder to its machine:

                %s
                On each, run the folder's ./install as root. On a server, ./install --agent runs jobs there too.
                Then, here:

                  source "%2$s/env"
                  steppe doctor

                %2$s holds every secret of the cluster: keep it safe, and with your backups.
                Its prometheus folder has a scrape configuration, alerts and a dashboard.
                """.formatted(whatGoesWhere(cluster, directory), directory.resolve("operator")));
        if (cluster.servers().size() < 3) {
            terminal.err().println("Warning: with fewer than three servers, the cluster survives no failure.");
        }
        return ExitCode.OK;
    }

    static String whatGoesWhere(ClusterDefinition cluster, Path directory) {
        StringBuilder text = new StringBuilder();
        cluster.servers()
                .forEach(host ->
                        text.append("  %s  to %s\n".formatted(directory.resolve(ClusterFolders.folderOf(host)), host)));
        return text + "  " + directory.resolve("agent") + "  to every other machine that is to run jobs\n";
    }

    private void requireEmpty() throws IOException {
        if (Files.exists(directory.resolve(ClusterDefinition.FILE))) {
            throw new CommandFailedException(
                    directory
                            + " already holds a cluster, whose secrets would be lost; `steppe cluster refresh` adds servers and renews certificates");
        } else if (Files.isDirectory(directory)) {
            try (Stream<Path> entries = Files.list(directory)) {
                if (entries.findAny().isPresent()) {
                    throw new CommandFailedException(directory + " is not empty; choose another -dir");
                }
            }
        } else if (Files.exists(directory)) {
            throw new CommandFailedException(directory + " is not a directory; choose another -dir");
        }
    }
}
