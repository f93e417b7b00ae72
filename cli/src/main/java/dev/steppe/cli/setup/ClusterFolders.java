package dev.steppe.cli.setup;

import static dev.steppe.cli.setup.ClusterDefinition.address;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.steppe.cli.tls.CertificateAuthority;
import dev.steppe.cli.tls.PemFiles;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.ServiceRole;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Makes the files of every folder, each with new certificates. Units, scripts and templates come from the package's
 * {@code deploy} directory. Nothing is written until all of it has been made.
 */
final class ClusterFolders {
    static final String AUTHORITY = "operator/ca.pem";
    static final String AUTHORITY_KEY = "operator/ca-key.pem";
    static final int PUBLIC_PORT = 4646;

    private static final int SCHEDULER_PORT = 4647;
    private static final int SENTINEL_PORT = 26_379;
    private static final String SECRET = "rw-------";
    private static final String PUBLIC = "rw-r--r--";
    private static final Pattern PLACEHOLDER = Pattern.compile("@([A-Z_]+)@");

    private record GeneratedFile(String text, String mode, boolean onlyIfMissing) {}

    private final ClusterDefinition cluster;
    private final CertificateAuthority authority;
    private final String trusted;
    private final Duration validity;
    private final Path deploy = Path.of(System.getProperty("steppe.home", ""), "deploy");
    private final Map<String, GeneratedFile> files = new LinkedHashMap<>();

    /** {@code trusted} is the text of ca.pem, which holds two authorities while one replaces the other. */
    ClusterFolders(ClusterDefinition cluster, CertificateAuthority authority, String trusted, Duration validity)
            throws IOException {
        this.cluster = cluster;
        this.authority = authority;
        this.trusted = trusted;
        this.validity = validity;
        operator();
        for (String host : cluster.servers()) {
            server(folderOf(host) + "/", host);
        }
        machine("agent/", "an agent");
    }

    static String folderOf(String server) {
        return "server-" + server.replace(':', '-'); // scp would take a colon for a host's
    }

    void writeTo(Path directory) throws IOException {
        for (Map.Entry<String, GeneratedFile> entry : files.entrySet()) {
            Path file = directory.resolve(entry.getKey());
            if (!entry.getValue().onlyIfMissing() || !Files.exists(file)) {
                Files.createDirectories(
                        requireNonNull(file.getParent()),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(
                                entry.getKey().startsWith("operator/prometheus/") ? "rwxr-xr-x" : "rwx------")));
                PemFiles.replace(file, entry.getValue().text(), entry.getValue().mode());
            }
        }
    }

    /** The first three files are all that `cluster refresh` needs, so it can finish a run that was cut short. */
    private void operator() throws IOException {
        files.put(AUTHORITY_KEY, new GeneratedFile(PemFiles.text(authority.key()), SECRET, true));
        files.put(AUTHORITY, new GeneratedFile(trusted, PUBLIC, true));
        put(
                ClusterDefinition.FILE,
                Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(cluster) + "\n",
                SECRET);
        String gateway = cluster.hosts().stream()
                .filter(it -> !it.startsWith("*"))
                .findFirst()
                .orElse(cluster.servers().getFirst());
        put(
                "operator/env",
                template(
                        "operator.env",
                        Map.of(
                                "ADDRESS",
                                address(gateway, PUBLIC_PORT),
                                "TOKEN",
                                cluster.secrets().managementToken())),
                SECRET);
        put(
                "operator/prometheus/prometheus.yml",
                template(
                        "prometheus.yml",
                        Map.of("SCHEDULERS", targets(SCHEDULER_PORT), "GATEWAYS", targets(PUBLIC_PORT))),
                PUBLIC);
        put("operator/prometheus/ca.pem", trusted, PUBLIC);
        put("operator/prometheus/alerts.yml", shipped("alerts.yml"), PUBLIC);
        put("operator/prometheus/dashboard.json", shipped("dashboard.json"), PUBLIC);
        files.put("operator/prometheus/agents.yml", new GeneratedFile(shipped("cluster/agents.yml"), PUBLIC, true));
    }

    /** What every machine gets, since a server may run an agent too. */
    private void machine(String folder, String role) throws IOException {
        put(folder + "install", shipped("cluster/install"), "rwxr-xr-x");
        put(folder + "identity", role + " of the cluster " + cluster.id() + "\n", PUBLIC);
        put(folder + "tls/" + ServiceRole.AUTHORITY_FILE, trusted, PUBLIC);
        certificate(folder, ServiceRole.AGENT, List.of());
        service(
                folder,
                "agent",
                "SERVERS=" + list(cluster.servers(), PUBLIC_PORT),
                "JOIN_TOKEN=" + cluster.secrets().joinToken());
    }

    private void server(String folder, String host) throws IOException {
        machine(folder, "the server " + host);
        certificate(folder, ServiceRole.SCHEDULER, List.of());
        certificate(
                folder,
                ServiceRole.GATEWAY,
                Stream.concat(Stream.of("localhost", "127.0.0.1", "::1", host), cluster.hosts().stream())
                        .toList());
        ClusterDefinition.ClusterSecrets secrets = cluster.secrets();
        String common = lines(
                "BIND=0.0.0.0",
                "ADVERTISE=" + ClusterDefinition.inUrl(host),
                "ACL=true",
                "CLUSTER_SECRET=" + secrets.cluster());
        String scheduler = lines(
                "JOIN_TOKEN=" + secrets.joinToken(),
                "BOOTSTRAP_TOKEN=" + secrets.managementToken(),
                "BACKUP_DIR=/var/lib/steppe-backups");
        if (!cluster.redis()) {
            List<String> others =
                    cluster.servers().stream().filter(it -> !it.equals(host)).toList();
            service(
                    folder,
                    "server",
                    common,
                    scheduler,
                    cluster.founders().contains(host)
                            ? "PEERS=" + list(cluster.founders(), PUBLIC_PORT)
                            : "JOIN=" + list(others, PUBLIC_PORT));
            return;
        }
        service(
                folder,
                "gateway",
                common,
                "SCHEDULERS="
                        + cluster.servers().stream()
                                .map(it -> "https://" + address(it, SCHEDULER_PORT))
                                .collect(joining(",")));
        service(
                folder,
                "scheduler",
                common,
                scheduler,
                "EXPECTED_SCHEDULERS=" + cluster.servers().size(),
                "REDIS=rediss-sentinel://" + list(cluster.redisServers(), SENTINEL_PORT) + "#steppe",
                "REDIS_CA_FILE=/etc/steppe/tls/ca.pem",
                "REDIS_USER=steppe",
                "REDIS_PASSWORD=" + secrets.redisClient(),
                "REDIS_SENTINEL_USER=steppe-sentinel",
                "REDIS_SENTINEL_PASSWORD=" + secrets.redisClient());
        if (cluster.redisServers().contains(host)) {
            redis(folder, host);
        }
    }

    private void redis(String folder, String host) throws IOException {
        // Redis reads a certificate only at its start, so this one lasts as long as the authority, which is monitored.
        CertificateAuthority.Issued issued = authority.issue(
                "redis",
                List.of(host),
                Duration.between(
                        Instant.now(), authority.certificate().getNotAfter().toInstant()));
        put(folder + "tls/redis.pem", PemFiles.text(issued.certificate()), PUBLIC);
        put(folder + "tls/redis-key.pem", PemFiles.text(issued.key()), SECRET);
        String primary = cluster.redisServers().getFirst();
        Map<String, String> values = Map.of(
                "HOST",
                host,
                "PRIMARY",
                primary,
                "REPLICAOF",
                host.equals(primary) ? "" : "replicaof " + primary + " 6379",
                "ADMIN_PASSWORD",
                cluster.secrets().redisAdmin(),
                "CLIENT_PASSWORD",
                cluster.secrets().redisClient());
        for (String name : List.of("redis", "sentinel")) {
            put(folder + name + ".conf", template(name + ".conf", values), SECRET);
            put(folder + "systemd/steppe-" + name + ".service", shipped("cluster/steppe-" + name + ".service"), PUBLIC);
        }
    }

    private void service(String folder, String name, String... settings) throws IOException {
        String header =
                "# Written by `steppe cluster`, and replaced by each install. Put your own settings in /etc/steppe/"
                        + name + ".local.env.\n";
        put(
                folder + name + ".env",
                lines("TLS_DIR=/etc/steppe/tls", lines(settings))
                        .lines()
                        .map(it -> "STEPPE_" + it + "\n")
                        .collect(joining("", header, "")),
                SECRET);
        put(folder + "systemd/steppe-" + name + ".service", shipped("systemd/steppe-" + name + ".service"), PUBLIC);
    }

    private void certificate(String folder, ServiceRole role, List<String> hosts) throws IOException {
        CertificateAuthority.Issued issued = authority.issue(role, hosts, validity);
        put(folder + "tls/" + role.certificateFile(), PemFiles.text(issued.certificate()), PUBLIC);
        put(folder + "tls/" + role.keyFile(), PemFiles.text(issued.key()), SECRET);
    }

    private void put(String path, String text, String mode) {
        files.put(path, new GeneratedFile(text, mode, false));
    }

    private String shipped(String path) throws IOException {
        return Files.readString(deploy.resolve(path));
    }

    private String template(String name, Map<String, String> values) throws IOException {
        return PLACEHOLDER
                .matcher(shipped("cluster/" + name))
                .replaceAll(it -> Matcher.quoteReplacement(requireNonNull(values.get(it.group(1)))));
    }

    private String targets(int port) {
        return cluster.servers().stream()
                .map(it -> '"' + address(it, port) + '"')
                .collect(joining(", "));
    }

    private static String list(List<String> hosts, int port) {
        return hosts.stream().map(it -> address(it, port)).collect(joining(","));
    }

    private static String lines(String... lines) {
        return String.join("\n", lines);
    }
}
