package dev.steppe.cli.setup;

import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.tls.CertificateAuthority;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;

/**
 * All that a cluster's folders are made from, apart from its certificate authority. It is kept in the operator's folder.
 *
 * @param founders the servers that the cluster began with, which never change; later ones join those
 * @param hosts further names by which users reach the gateways
 * @param redis whether the journal is in Redis, which runs on the first three founders
 */
record ClusterDefinition(
        int format,
        String id,
        List<String> founders,
        List<String> servers,
        List<String> hosts,
        boolean redis,
        ClusterSecrets secrets) {
    static final String FILE = "operator/cluster.json";
    static final int REDIS_SERVERS = 3;

    private static final int FORMAT = 1;
    private static final int MAX_SERVERS = 9;
    private static final SecureRandom RANDOM = new SecureRandom();

    record ClusterSecrets(
            String cluster, String joinToken, String managementToken, String redisAdmin, String redisClient) {
        @Override
        public String toString() {
            return "ClusterSecrets[hidden]";
        }
    }

    static ClusterDefinition create(List<String> servers, List<String> hosts, boolean redis) {
        ClusterSecrets secrets =
                new ClusterSecrets(random(32), random(32), UUID.randomUUID().toString(), random(32), random(32));
        return new ClusterDefinition(FORMAT, random(4), normalized(servers), normalized(servers), hosts, redis, secrets)
                .validated();
    }

    static ClusterDefinition read(Path directory) throws IOException {
        Path file = directory.resolve(FILE);
        if (!Files.exists(file)) {
            throw new CommandFailedException(
                    "there is no %s; -dir takes the directory that `steppe cluster init` wrote".formatted(file));
        }
        try {
            ClusterDefinition stored = Json.MAPPER.readValue(Files.readAllBytes(file), ClusterDefinition.class);
            if (stored != null && stored.format() > FORMAT) {
                throw new CommandFailedException(file + " is from a newer release of Steppe; use that one");
            } else if (stored != null && stored.isComplete()) {
                return stored.validated();
            }
        } catch (JacksonException _) {
            // Reported below, without the parser's message, which may quote a secret.
        }
        throw new CommandFailedException(file + " is damaged; put your copy of it back");
    }

    ClusterDefinition changed(List<String> added, List<String> removed, List<String> newHosts) {
        for (String server : normalized(removed)) {
            if (!servers.contains(server)) {
                throw new CommandFailedException("%s is not one of the servers, which are %s"
                        .formatted(Problems.quote(server), String.join(", ", servers)));
            } else if (redisServers().contains(server)) {
                throw new CommandFailedException(
                        server
                                + " runs Redis and a Sentinel; to replace it, install its folder on a new machine with that address");
            }
        }
        List<String> next = Stream.concat(
                        servers.stream().filter(it -> !normalized(removed).contains(it)), normalized(added).stream())
                .toList();
        return new ClusterDefinition(format, id, founders, next, newHosts.isEmpty() ? hosts : newHosts, redis, secrets)
                .validated();
    }

    List<String> redisServers() {
        return redis ? founders.subList(0, REDIS_SERVERS) : List.of();
    }

    /** As {@code HOST:PORT}, with brackets around an IPv6 address. */
    static String address(String host, int port) {
        return inUrl(host) + ":" + port;
    }

    static String inUrl(String host) {
        return host.contains(":") ? "[" + host + "]" : host;
    }

    private boolean isComplete() {
        return format == FORMAT
                && secrets != null
                && Stream.of(
                                id,
                                secrets.cluster(),
                                secrets.joinToken(),
                                secrets.managementToken(),
                                secrets.redisAdmin(),
                                secrets.redisClient())
                        .allMatch(it -> it.matches("[\\w+/=-]+"));
    }

    private ClusterDefinition validated() {
        hosts.forEach(host -> CertificateAuthority.checkHost("-host", host));
        Stream.concat(founders.stream(), servers.stream()).forEach(ClusterDefinition::checkServer);
        if (servers.isEmpty() || servers.size() > MAX_SERVERS) {
            throw new CommandFailedException("a cluster has between 1 and " + MAX_SERVERS + " servers");
        } else if (Set.copyOf(servers).size() < servers.size()) {
            throw new CommandFailedException("a server is named twice in " + String.join(", ", servers));
        } else if (servers.size() > 1 && servers.stream().anyMatch(it -> it.matches("localhost|127\\.[\\d.]+|::1"))) {
            throw new CommandFailedException(
                    "the other servers cannot reach one at a loopback address; give its address on their network");
        } else if (redis && founders.size() < REDIS_SERVERS) {
            throw new CommandFailedException("-redis needs three servers, each for a Redis and a Sentinel");
        }
        return this;
    }

    private static void checkServer(String host) {
        CertificateAuthority.checkHost("-server", host);
        if (host.matches("\\*.*|[0.:]+") || URI.create("http://" + inUrl(host)).getHost() == null) {
            throw new CommandFailedException(
                    "-server takes the name or address at which other machines reach it, but got "
                            + Problems.quote(host));
        }
    }

    private static List<String> normalized(List<String> hosts) {
        return hosts.stream()
                .map(host -> host.strip().toLowerCase(Locale.ROOT).replaceFirst("^\\[(.*:.*)]$", "$1"))
                .toList();
    }

    private static String random(int bytes) {
        byte[] value = new byte[bytes];
        RANDOM.nextBytes(value);
        return HexFormat.of().formatHex(value);
    }
}
