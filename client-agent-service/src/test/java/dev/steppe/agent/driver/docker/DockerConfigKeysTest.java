package dev.steppe.agent.driver.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Each key of the docker driver, and each field that only containers use, reaches the engine. */
@Timeout(120)
class DockerConfigKeysTest {
    private static final String GROUP =
            "'Networks': [{'DynamicPorts': [{'Label': 'http'}]}], 'Volumes': {'v': {'Type': 'host', 'Source': 'shelf'}}";

    private static MockDockerEngine engine;
    private static AgentTestHarness rig;
    private static Path shelf;

    @BeforeAll
    static void start(@TempDir Path home) throws IOException {
        engine = new MockDockerEngine();
        shelf = Files.createDirectory(home.resolve("shelf"));
        rig = new AgentTestHarness(
                home.resolve("agent"),
                "--docker-endpoint",
                engine.endpoint(),
                "--docker-pause-image",
                "here:1",
                "--docker-privileged",
                "--docker-volumes",
                "--docker-runtimes",
                "crun",
                "--host-volume",
                "shelf=" + shelf);
    }

    @AfterAll
    static void stop() {
        rig.close();
        engine.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'command': 'a', 'args': ['b'], 'entrypoint': ['e'], 'work_dir': '/w' | 'Image': 'here:1', 'Cmd': ['a', 'b'], 'Entrypoint': ['e'], 'WorkingDir': '/w'
            'interactive': true, 'tty': true, 'labels': {'a': 'b'}, 'hostname': 'h' | 'OpenStdin': true, 'Tty': true, 'Labels': {'a': 'b'}, 'Hostname': 'h'
            'healthchecks': {'disable': true} | 'Healthcheck': {'Test': ['NONE']}
            'network_mode': 'n', 'ipv4_address': '10.0.0.2', 'ipv6_address': 'fd00::2', 'network_aliases': ['a'], 'mac_address': 'm' | 'NetworkingConfig': {'EndpointsConfig': {'n': {'IPAMConfig': {'IPv4Address': '10.0.0.2', 'IPv6Address': 'fd00::2'}, 'Aliases': ['a'], 'MacAddress': 'm'}}}
            """)
    void aKeyReachesTheContainersConfig(String config, String expected) {
        assertHolds(requestOf(GROUP, config, ""), TestAssignments.object(expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'runtime': 'crun', 'init': true, 'privileged': true, 'readonly_rootfs': true | 'Runtime': 'crun', 'Init': true, 'Privileged': true, 'ReadonlyRootfs': true
            'pid_mode': 'host', 'ipc_mode': 'none', 'uts_mode': 'host', 'userns_mode': 'host' | 'PidMode': 'host', 'IpcMode': 'none', 'UTSMode': 'host', 'UsernsMode': 'host'
            'cap_add': ['kill'], 'cap_drop': ['chown'], 'group_add': ['g'], 'security_opt': ['s'] | 'CapAdd': ['KILL'], 'CapDrop': ['CHOWN'], 'GroupAdd': ['g'], 'SecurityOpt': ['s']
            'dns_servers': ['s'], 'dns_search_domains': ['d'], 'dns_options': ['o'], 'extra_hosts': ['h:::1'] | 'Dns': ['s'], 'DnsSearch': ['d'], 'DnsOptions': ['o'], 'ExtraHosts': ['h:::1']
            'shm_size': 7, 'memory_hard_limit': 128, 'pids_limit': 9, 'cpuset_cpus': '0' | 'ShmSize': 7, 'Memory': 134217728, 'PidsLimit': 9, 'CpusetCpus': '0'
            'cpu_hard_limit': true, 'cpu_cfs_period': 50000 | 'CpuPeriod': 50000
            'sysctl': {'a': 1}, 'ulimit': {'nofile': '1:2'}, 'storage_opt': {'size': '1G'} | 'Sysctls': {'a': '1'}, 'Ulimits': [{'Name': 'nofile', 'Soft': 1, 'Hard': 2}], 'StorageOpt': {'size': '1G'}
            'ports': ['http'] | 'PortBindings': {'8080/tcp': [{'HostPort': '20000'}]}
            'port_map': {'http': 81} | 'PortBindings': {'81/tcp': [{'HostPort': '20000'}]}
            'volume_driver': 'd', 'volumes': ['v:/v'] | 'VolumeDriver': 'd', 'Binds': ['v:/v:rw']
            'devices': [{'host_path': '/h', 'container_path': '/c', 'cgroup_permissions': 'r'}] | 'Devices': [{'PathOnHost': '/h', 'PathInContainer': '/c', 'CgroupPermissions': 'r'}]
            'logging': {'type': 't', 'config': {'a': 'b'}} | 'LogConfig': {'Type': 't', 'Config': {'a': 'b'}}
            'logging': {'driver': 'd'} | 'LogConfig': {'Type': 'd'}
            """)
    void aKeyReachesTheHostConfig(String config, String expected) {
        assertHolds(requestOf(GROUP, config, "").path("HostConfig"), TestAssignments.object(expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'type': 'bind', 'source': '/s', 'readonly': true, 'bind_options': {'propagation': 'rslave'} | 'Type': 'bind', 'Source': '/s', 'ReadOnly': true, 'BindOptions': {'Propagation': 'rslave'}
            'type': 'tmpfs', 'tmpfs_options': {'size': 5, 'mode': 448} | 'Type': 'tmpfs', 'TmpfsOptions': {'SizeBytes': 5, 'Mode': 448}
            'volume_options': {'no_copy': true, 'labels': {'a': 'b'}, 'driver_config': {'name': 'n', 'options': {'c': 'd'}}} | 'VolumeOptions': {'NoCopy': true, 'Labels': {'a': 'b'}, 'DriverConfig': {'Name': 'n', 'Options': {'c': 'd'}}}
            """)
    void aMountReachesTheEngineByEitherName(String mount, String expected) {
        String config = "'mount': [{'target': '/a', %1$s}], 'mounts': [{'target': '/b', %1$s}]".formatted(mount);

        assertHolds(
                requestOf(GROUP, config, "").path("HostConfig"),
                TestAssignments.object(
                        "'Mounts': [{'Target': '/a', %1$s}, {'Target': '/b', %1$s}]".formatted(expected)));
    }

    @Test
    void aHostVolumeHasItsPropagationAndItsSelinuxLabel() {
        String mounts = """
                'VolumeMounts': [{'Volume': 'v', 'Destination': '/a', 'PropagationMode': 'bidirectional'},
                  {'Volume': 'v', 'Destination': '/b', 'SELinuxLabel': 'Z', 'ReadOnly': true, 'PropagationMode': 'host-to-task'},
                  {'Volume': 'v', 'Destination': '/c', 'SELinuxLabel': 'z'}]""";
        String expected =
                "'Mounts': [{'Target': '/a', 'BindOptions': {'Propagation': 'rshared'}}], 'Binds': ['%1$s:/b:ro,Z,rslave', '%1$s:/c:rw,z,rprivate']"
                        .formatted(shelf);

        assertHolds(requestOf(GROUP, "", mounts).path("HostConfig"), TestAssignments.object(expected));
    }

    @Test
    void aContainerHasItsGroupsHostnameAndDnsSettings() {
        String network =
                "'Networks': [{'Hostname': 'h', 'DNS': {'Servers': ['s'], 'Searches': ['d'], 'Options': ['o']}}]";

        assertHolds(
                requestOf(network, "", ""),
                TestAssignments.object(
                        "'Hostname': 'h', 'HostConfig': {'Dns': ['s'], 'DnsSearch': ['d'], 'DnsOptions': ['o']}"));
    }

    @Test
    void aPullSendsTheJobsLoginAndWithASoftFailTriesAgainWithout() {
        engine.logins.clear();

        run(
                GROUP,
                "'image': 'app:1', 'auth_soft_fail': true, 'auth': {'username': 'u', 'password': 'p', 'email': 'e', 'server_address': 's'}",
                "");

        assertThat(engine.logins).hasSize(2);
        assertHolds(
                engine.logins.getFirst(),
                TestAssignments.object("'username': 'u', 'password': 'p', 'email': 'e', 'serveraddress': 's'"));
        assertThat(engine.logins.getLast().path("password").asString("")).isEmpty();
    }

    @Test
    void aPullIsForcedOrTimesOutAndAnImageCanComeFromAFile() {
        assertThat(rig.scheduler().report(run(GROUP, "'force_pull': true", "")).toString())
                .contains("Failed to pull `here:1`");
        assertThat(rig.scheduler()
                        .report(run(GROUP, "'image': 'stalled:1', 'image_pull_timeout': '200ms'", ""))
                        .toString())
                .contains("Failed to pull `stalled:1`");

        requestOf(
                GROUP,
                "'image': 'absent:1', 'load': 'a.tar'",
                "'Templates': [{'DestPath': 'local/a.tar', 'EmbeddedTmpl': 'layers'}]");

        assertThat(engine.loaded).containsExactly("layers");
    }

    @Test
    void aServiceHasItsGroupsIpv6AddressOrItsTaskFailsForLackOfOne() {
        String group =
                "'Networks': [{'Mode': 'bridge', 'DynamicPorts': [{'Label': 'http'}]}], 'Services': [{'PortLabel': 'http', 'AddressMode': 'alloc_ipv6'}]";
        List<Advertisements.Entry> offered = new CopyOnWriteArrayList<>();
        rig.scheduler().catalog().onOffer(offer -> offered.addAll(offer.entries()));

        engine.sharedNetwork = Map.of("IPAddress", "10.0.0.2");
        assertThat(rig.scheduler().report(run(group, "", "")).toString()).contains("alloc_ipv6", "fixed-cidr-v6");
        assertThat(offered).isEmpty();

        engine.sharedNetwork = Map.of("IPAddress", "10.0.0.2", "GlobalIPv6Address", "fd00::2");
        rig.scheduler().put(assignment(group, "", "'RestartPolicy': {'Attempts': 1, 'Delay': 600000000000}"));
        assertThat(FakeScheduler.until(() -> offered, entries -> !entries.isEmpty())
                        .getFirst())
                .returns("fd00::2", Advertisements.Entry::address)
                .returns(8_080, Advertisements.Entry::port);
    }

    /** The mock engine starts no container, so every run fails. */
    private static String run(String group, String config, String fields) {
        return rig.run(assignment(group, config, fields), ClientStatus.FAILED);
    }

    private static Assignment assignment(String group, String config, String fields) {
        ObjectNode task = TestAssignments.task("main", "", fields).put("Driver", "docker");
        task.putObject("Config").put("image", "here:1").setAll(TestAssignments.object(config));
        Assignment plain = TestAssignments.batch(group, task);
        Grant grant = new Grant(
                plain.grant().total(),
                plain.grant().tasks(),
                List.of(new Grant.Port("http", 20_000, 8_080, "127.0.0.1", "")));
        return plain.withGrant(grant);
    }

    private static JsonNode requestOf(String group, String config, String fields) {
        String id = run(group, config, fields);
        return engine.created.stream()
                .filter(request ->
                        request.at("/Labels/dev.steppe.alloc_id").asString("").equals(id))
                .findFirst()
                .orElseThrow(() -> new AssertionError(rig.scheduler().report(id)));
    }

    static void assertHolds(JsonNode sent, JsonNode expected) {
        if (expected.isObject()) {
            expected.forEachEntry((name, value) -> assertHolds(sent.path(name), value));
        } else if (expected.isArray()) {
            expected.forEach(item -> assertThat(sent.valueStream()).anySatisfy(one -> assertHolds(one, item)));
        } else {
            assertThat(sent).isEqualTo(expected);
        }
    }
}
