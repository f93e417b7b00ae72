package dev.steppe.agent.driver.docker;

import static dev.steppe.agent.driver.docker.DockerConfigKeysTest.assertHolds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The podman driver's keys whose effect {@code PodmanDriverTest} does not show reach the engine. */
@Timeout(120)
class PodmanConfigKeysTest {
    private static MockDockerEngine engine;
    private static AgentTestHarness rig;

    @BeforeAll
    static void start(@TempDir Path home) throws IOException {
        engine = new MockDockerEngine();
        // Only the named socket has an engine, so each task that reaches it shows that key too.
        rig = new AgentTestHarness(
                home.resolve("agent"),
                "--docker-endpoint",
                "off",
                "--podman-endpoint",
                "off",
                "--podman-socket",
                "mock=" + engine.asPodman(home.resolve("sock")),
                "--podman-pause-image",
                "here:1",
                "--podman-privileged");
    }

    @AfterAll
    static void stop() {
        rig.close();
        engine.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'command': 'a', 'args': ['b'], 'entrypoint': ['e'], 'tty': true | 'Cmd': ['a', 'b'], 'Entrypoint': ['e'], 'Tty': true
            'network_mode': 'n', 'ipv4_address': '10.0.0.2', 'ipv6_address': 'fd00::2', 'network_aliases': ['a'], 'mac_address': 'm' | 'NetworkingConfig': {'EndpointsConfig': {'n': {'IPAMConfig': {'IPv4Address': '10.0.0.2', 'IPv6Address': 'fd00::2'}, 'Aliases': ['a'], 'MacAddress': 'm'}}}
            """)
    void aKeyReachesTheContainersConfig(String config, String expected) {
        assertHolds(requestOf(config), TestAssignments.object(expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'privileged': true, 'pid_mode': 'host', 'ipc_mode': 'none', 'cap_add': ['kill'], 'group_add': ['g'] | 'Privileged': true, 'PidMode': 'host', 'IpcMode': 'none', 'CapAdd': ['KILL'], 'GroupAdd': ['g']
            'security_opt': ['s'], 'selinux_opts': ['disable'], 'apparmor_profile': 'p' | 'SecurityOpt': ['s', 'label=disable', 'apparmor=p']
            'dns_search_domains': ['d'], 'dns_options': ['o'] | 'DnsSearch': ['d'], 'DnsOptions': ['o']
            'cpu_hard_limit': true, 'cpu_cfs_period': 50000 | 'CpuPeriod': 50000
            'port_map': {'http': 81} | 'PortBindings': {'81/tcp': [{'HostPort': '20000'}]}
            'logging': {'driver': 'journald', 'options': [{'tag': 't'}]} | 'LogConfig': {'Type': 'journald', 'Config': {'tag': 't'}}
            """)
    void aKeyReachesTheHostConfig(String config, String expected) {
        assertHolds(requestOf(config).path("HostConfig"), TestAssignments.object(expected));
    }

    @Test
    void aPullIsForcedOrTimesOutAndWithASoftFailTriesAgainWithoutItsLogin() {
        String forced = run("'force_pull': true, 'auth_soft_fail': true, 'auth': {'username': 'u', 'password': 'p'}");

        assertThat(rig.scheduler().report(forced).toString()).contains("Failed to pull `here:1`");
        assertThat(engine.logins)
                .map(login -> login.path("password").asString(""))
                .containsExactly("p", "");
        assertThat(rig.scheduler()
                        .report(run("'image': 'stalled:1', 'image_pull_timeout': '200ms'"))
                        .toString())
                .contains("Failed to pull `stalled:1`");
    }

    /** The mock engine starts no container, so every run fails. */
    private static String run(String config) {
        ObjectNode task = TestAssignments.task("main", "", "'Driver': 'podman'");
        task.putObject("Config").put("image", "here:1").put("socket", "mock").setAll(TestAssignments.object(config));
        Assignment plain = TestAssignments.batch("'Networks': [{'DynamicPorts': [{'Label': 'http'}]}]", task);
        Grant grant = new Grant(
                plain.grant().total(),
                plain.grant().tasks(),
                List.of(new Grant.Port("http", 20_000, 8_080, "127.0.0.1", "")));
        return rig.run(plain.withGrant(grant), ClientStatus.FAILED);
    }

    private static JsonNode requestOf(String config) {
        String id = run(config);
        return engine.created.stream()
                .filter(request ->
                        request.at("/Labels/dev.steppe.alloc_id").asString("").equals(id))
                .findFirst()
                .orElseThrow(() -> new AssertionError(rig.scheduler().report(id)));
    }
}
