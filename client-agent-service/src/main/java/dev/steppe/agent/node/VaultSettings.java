package dev.steppe.agent.node;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.job.Vault;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The Vault servers that this node's tasks log in to. */
@ConfigurationProperties("steppe.vault")
public record VaultSettings(
        @Flag("The URL of Vault or OpenBao. Without it, templates read secrets from the variables under vault/.")
        @DefaultValue("")
        String address,

        @Flag("Further Vaults, as NAME=URL, for jobs that name a cluster. They share the other settings.") @DefaultValue
        Map<String, String> cluster,

        @Flag("A PEM file with the authorities that sign Vault's certificate, in place of the system's.") @Nullable
        Path caCert,

        @Flag("A PEM certificate that the agent shows to Vault.") @Nullable
        Path clientCert,

        @Flag("The private key of --vault-client-cert.") @Nullable
        Path clientKey,

        @Flag("The name in Vault's certificate, if it is not the host of its URL.") @DefaultValue("")
        String tlsServerName,

        @Flag("Where Vault's JWT auth method is mounted.") @DefaultValue("jwt-nomad")
        String authPath,

        @Flag("The role of a task whose vault block names none.") @DefaultValue("nomad-workloads")
        String role,

        @Flag("The Vault namespace of a task whose vault block names none.") @DefaultValue("")
        String namespace,

        @Flag("How often a secret that has no lease is read again.") @DefaultValue("1m")
        Duration pollInterval) {

    public VaultSettings {
        require(
                (clientCert == null) == (clientKey == null),
                "--vault-client-cert and --vault-client-key go together; give both");
        require(pollInterval.toSeconds() >= 1, "--vault-poll-interval must be at least 1s");
        require(namespace.matches("[!-~]*"), "--vault-namespace must be ASCII, with no spaces");
        require(authPath.matches("/?[\\w-][\\w./-]*"), "--vault-auth-path must be a path such as jwt-nomad");
        require(
                tlsServerName.matches("([a-zA-Z\\d]([a-zA-Z\\d.-]*[a-zA-Z\\d])?)?"),
                "--vault-tls-server-name must be a host name");
        require(
                cluster.keySet().stream()
                        .allMatch(name -> name.matches("[\\w-]+") && !name.equals(Vault.DEFAULT_CLUSTER)),
                "--vault-cluster takes names of letters, digits, dashes and underscores; the default one is --vault-address");
        Map<String, URI> all = addresses(address, cluster);
        require(
                (caCert == null && clientCert == null && tlsServerName.isEmpty())
                        || all.values().stream().anyMatch(uri -> uri.getScheme().equals("https")),
                "Vault's TLS settings need a --vault-address that starts with https://");
    }

    /** By the name of each cluster. */
    public Map<String, URI> addresses() {
        return addresses(address, cluster);
    }

    private static Map<String, URI> addresses(String address, Map<String, String> cluster) {
        Map<String, URI> all = new TreeMap<>();
        cluster.forEach((name, url) -> all.put(name, parse("--vault-cluster " + name, url)));
        if (!address.isBlank()) {
            all.put(Vault.DEFAULT_CLUSTER, parse("--vault-address", address));
        }
        return all;
    }

    private static URI parse(String flag, String url) {
        try {
            URI uri = new URI(url.strip().replaceFirst("(/v1)?/*$", ""));
            if (String.valueOf(uri.getScheme()).matches("https?")
                    && uri.getHost() != null
                    && uri.getPort() <= 0xFFFF
                    && uri.getUserInfo() == null
                    && uri.getQuery() == null
                    && uri.getFragment() == null) {
                return uri;
            }
        } catch (URISyntaxException _) {
            // Reported below, with an example.
        }
        throw new StartupException(
                flag + " must be a URL such as https://vault.example.com:8200, with no user or query");
    }

    private static void require(boolean holds, String message) {
        if (!holds) {
            throw new StartupException(message);
        }
    }
}
