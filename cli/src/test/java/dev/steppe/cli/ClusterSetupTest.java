package dev.steppe.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** system-tests/deploy/production.py installs and runs what these commands write. */
class ClusterSetupTest {
    @AutoClose
    private final ScriptedGateway cli = new ScriptedGateway();

    @TempDir
    Path home;

    @BeforeAll
    static void findTheTemplates() {
        System.setProperty("steppe.home", "..");
    }

    @Test
    void eachFolderHoldsOnlyItsOwnSecretsAndOnlyItsOwnerCanReadThem() throws IOException {
        assertThat(cluster("init -server a.example b.example,[fd00::3] -redis").out())
                .contains("server-fd00--3  to fd00::3");

        JsonNode secrets = Json.MAPPER.readTree(read("operator/cluster.json")).path("Secrets");
        String authorityKey = read("operator/ca-key.pem");
        for (Map.Entry<String, String> file : files().entrySet()) {
            boolean secret = file.getValue().contains("PRIVATE KEY")
                    || secrets.valueStream().anyMatch(it -> file.getValue().contains(it.asString()));
            assertThat(mode(file.getKey()).endsWith("------")).as(file.getKey()).isEqualTo(secret);
            assertThat(file.getValue().equals(authorityKey))
                    .isEqualTo(file.getKey().equals("operator/ca-key.pem"));
            if (file.getKey().startsWith("agent/")) {
                assertThat(file.getValue())
                        .doesNotContain(
                                secrets.path("Cluster").asString(),
                                secrets.path("ManagementToken").asString());
            }
        }
        assertThat(read("agent/agent.env")).contains("STEPPE_SERVERS=a.example:4646,b.example:4646,[fd00::3]:4646\n");
        assertThat(read("server-a.example/redis.conf")).doesNotContain("replicaof");
        assertThat(read("server-b.example/redis.conf")).contains("replicaof a.example 6379");
    }

    @Test
    void aSecondInitChangesNothing() throws IOException {
        cluster("init -server a b c");
        Map<String, String> before = files();

        assertThat(cluster("init -server a b c").err()).contains("already holds a cluster", "cluster refresh");

        assertThat(files()).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -server a b A          | named twice
            -server a:4646         | without a port
            -server ../a           | DNS name
            -server 0.0.0.0        | other machines reach
            -server 10.0.0.300     | other machines reach
            -server *.example      | other machines reach
            -server agent.steppe   | stand for roles
            -server 127.0.0.1 b c  | loopback address
            -server a b -redis     | three servers
            -server a -days 0      | -days
            -server a,b,c,d,e,f,g,h,i,j | between 1 and 9
            """)
    void aMistakeWritesNothing(String arguments, String cause) {
        assertThat(cluster("init " + arguments).err()).contains(cause);
        assertThat(home).isEmptyDirectory();
    }

    @Test
    void aRefreshKeepsSecretsAndTheListOfAgentsAndHasANewServerJoin() throws IOException {
        cluster("init -server a b c -host lb.example");
        Files.writeString(home.resolve("operator/prometheus/agents.yml"), "mine");
        Map<String, String> before = files();

        assertThat(cluster("refresh -add d -remove b").out()).contains("remove-peer -peer-address b:4646");

        for (String kept : List.of(
                "operator/ca.pem",
                "operator/env",
                "operator/prometheus/agents.yml",
                "server-a/server.env",
                "agent/identity")) {
            assertThat(read(kept)).isEqualTo(before.get(kept));
        }
        assertThat(read("server-a/tls/gateway.pem")).isNotEqualTo(before.get("server-a/tls/gateway.pem"));
        assertThat(read("server-d/server.env"))
                .contains("STEPPE_JOIN=a:4646,c:4646\n")
                .doesNotContain("PEERS");
        assertThat(read("agent/agent.env")).contains("a:4646,c:4646,d:4646");
        assertThat(cluster("refresh -remove b").err()).contains("not one of the servers");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"Format": 2}                | newer release
            {"Format": 1}                | damaged
            {"Format": 1, "Secrets": {}} | damaged
            null                         | damaged
            {"Secrets": hunter2          | damaged
            """)
    void aRefreshRefusesAFileThatItCannotTrust(String text, String cause) throws IOException {
        Files.writeString(Files.createDirectory(home.resolve("operator")).resolve("cluster.json"), text);

        assertThat(cluster("refresh").err()).contains(cause).doesNotContain("hunter2");
    }

    @Test
    void theFirstFormatOfAClustersFileIsRead() throws IOException {
        cluster("init -server a");
        Files.writeString(home.resolve("operator/cluster.json"), """
                {"Format": 1, "ID": "0a1b2c3d", "Founders": ["x"], "Servers": ["x", "y"], "Hosts": [], "Redis": false, "Secrets":
                 {"Cluster": "s1", "JoinToken": "s2", "ManagementToken": "s3", "RedisAdmin": "s4", "RedisClient": "s5"}}""");

        cluster("refresh");

        assertThat(read("server-y/server.env"))
                .contains("CLUSTER_SECRET=s1\n", "JOIN_TOKEN=s2\n", "BOOTSTRAP_TOKEN=s3\n", "JOIN=x:4646");
    }

    @Test
    void aRenewedKeyKeepsThePermissionsThatItWasGiven() throws IOException {
        cli.run("tls", "init", "-dir", home.toString());
        Files.setPosixFilePermissions(home.resolve("gateway-key.pem"), PosixFilePermissions.fromString("rw-r-----"));
        String before = read("gateway-key.pem");

        cli.run("tls", "renew", "-dir", home.toString());

        assertThat(read("gateway-key.pem")).isNotEqualTo(before);
        assertThat(List.of(mode("gateway-key.pem"), mode("agent-key.pem"))).containsExactly("rw-r-----", "rw-------");
    }

    private ScriptedGateway.Result cluster(String arguments) {
        return cli.run(Stream.concat(Stream.of(("cluster " + arguments).split(" ")), Stream.of("-dir", home.toString()))
                .toArray(String[]::new));
    }

    private Map<String, String> files() throws IOException {
        Map<String, String> files = new TreeMap<>();
        try (Stream<Path> all = Files.walk(home)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                files.put(home.relativize(file).toString(), Files.readString(file));
            }
        }
        return files;
    }

    private String read(String file) throws IOException {
        return Files.readString(home.resolve(file));
    }

    private String mode(String file) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(home.resolve(file)));
    }
}
