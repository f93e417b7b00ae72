package dev.steppe.cli.migration.source;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPeer;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import java.io.IOException;
import picocli.CommandLine.Option;

/**
 * The picocli mixin for {@code -from}. The source never gets the token or the CA that are meant for Steppe, and its own
 * token is no flag, so that it stays out of the process list.
 */
public final class NomadSourceOptions {
    public static final String TOKEN_VARIABLE = "STEPPE_IMPORT_TOKEN";

    @Option(
            names = "-from",
            paramLabel = "<address>",
            description = "The Nomad cluster. Its token goes in " + TOKEN_VARIABLE + ".")
    private String address = "";

    @Option(names = "-from-region", paramLabel = "<region>", description = "Default: the region at that address.")
    private String region = "";

    @Option(
            names = {"-from-ca-cert", "-from-ca-path"},
            paramLabel = "<path>",
            description = "Nomad's CA, as a PEM file or a directory of them.")
    private String authorities = "";

    @Option(names = "-from-client-cert", paramLabel = "<file>", description = "The certificate to show to Nomad.")
    private String certificate = "";

    @Option(names = "-from-client-key", paramLabel = "<file>", description = "That certificate's key.")
    private String key = "";

    @Option(
            names = "-from-tls-server-name",
            paramLabel = "<name>",
            description = "The name in Nomad's certificate, such as server.global.nomad.")
    private String serverName = "";

    public boolean isGiven() {
        return !address.isEmpty();
    }

    /** Sends nothing yet. */
    public NomadSource open(Terminal terminal) throws IOException {
        if (!isGiven()) {
            throw new CommandFailedException("name the Nomad cluster, as in -from http://nomad.example.com:4646");
        }
        SourceTls tls = new SourceTls(authorities, certificate, key, serverName);
        boolean wantsTls = !(authorities + certificate + key + serverName).isEmpty();
        if (wantsTls && address.startsWith("http://")) {
            throw new CommandFailedException("the TLS flags need an address that starts with https://");
        }
        ApiPeer nomad = new ApiPeer(
                "Nomad",
                ApiClient.TOKEN_HEADER,
                "check -from",
                "-from-ca-cert, -from-client-cert and -from-tls-server-name",
                tls.load());
        return new NomadSource(new ApiClient(
                wantsTls && !address.contains("://") ? "https://" + address : address,
                terminal.environment().getOrDefault(TOKEN_VARIABLE, ""),
                "",
                region,
                nomad));
    }
}
