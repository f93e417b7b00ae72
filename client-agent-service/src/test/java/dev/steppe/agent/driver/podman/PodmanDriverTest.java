package dev.steppe.agent.driver.podman;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.image.MockRegistry;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.allocation.ManagedAllocation;
import dev.steppe.agent.spi.hook.NetworkNamespaceHolder;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What is Podman's own. It holds as root and rootless; {@code DriverContractTest} has what all drivers share. */
@EnabledIfEnvironmentVariable(named = "CONTAINER_HOST", matches = ".+", disabledReason = "needs lab/with-podman")
@Timeout(120)
class PodmanDriverTest {
    private static final String IDLE = "trap exit TERM; echo ready; while true; do sleep 0.1; done";
    private static final String SERVE = "echo hello > /local/index.html; exec httpd -f -p 8080 -h /local";
    private static final String FETCH = "until wget -qO- 127.0.0.1:8080; do sleep 0.1; done; hostname; ";
    private static final String PORT = "'DynamicPorts': [{'Label': 'http', 'To': 8080}]";
    private static final boolean ROOTLESS = "1".equals(System.getenv("LAB_ROOTLESS"));

    private static AgentTestHarness rig;
    private static Path home;

    @BeforeAll
    static void start(@TempDir Path directory) throws IOException {
        home = directory;
        Files.setAttribute(home, "unix:mode", 0755);
        String socket = System.getenv("CONTAINER_HOST");
        rig = new AgentTestHarness(
                home.resolve("agent"),
                "--podman-socket",
                "second=" + socket.replace("///", "//"),
                "--task-dns",
                "--podman-image-delay",
                "200ms",
                "--podman-selinux-label",
                "z",
                "--docker-endpoint",
                socket,
                "--cni-path",
                System.getenv("CNI_PATH"));
    }

    @AfterAll
    static void stop() {
        rig.close();
    }

    @Test
    void eachKeyOfTheProcessAndItsFilesTakesEffect() throws IOException {
        String config = """
                'command': null, 'entrypoint': '/bin/sh', 'working_dir': '/local', 'hostname': 'h', 'init': true,
                'tmpfs': ['/scratch', '/small:size=1m'], 'volumes': ['local/g:/g:ro:noexec'], 'shm_size': '2m',
                'readonly_rootfs': true, 'ulimit': [{'nofile': '512:1024'}], 'extra_hosts': ['db:127.0.0.8'],
                'dns_servers': ['127.0.0.9'], 'sysctl': {'net.core.somaxconn': '77'}, 'cap_drop': ['all'],
                'logging': {'driver': 'nomad'}, 'socket': 'second', 'auth': [{'tls_verify': false}]""";
        String script = "echo $PWD $(hostname) $(ulimit -n) $(cat /proc/sys/net/core/somaxconn /proc/1/comm);"
                + " cat /proc/mounts /etc/hosts /etc/resolv.conf /proc/self/status";

        assertThat(outputOf("", task("main", script, config)))
                .startsWith("/local h 512 77 podman-init\n")
                .contains("tmpfs /scratch", "127.0.0.8\tdb", "nameserver 127.0.0.9", "CapBnd:\t0000000000000000")
                .containsPattern("tmpfs /small .*size=1024k")
                .containsPattern(" /dev/shm .*size=2048k")
                .containsPattern(" /g \\w+ ro,.*noexec")
                .containsPattern(" / \\w+ ro,");
    }

    @Test
    void limitsAreEnforcedOrSaidNotToBe() throws IOException {
        String config =
                "'memory_swap': '100m', 'memory_reservation': '32M', 'memory_swappiness': 7, 'pids_limit': 33, 'cpu_hard_limit': true";
        String id = rig.run(TestAssignments.service("", task("main", IDLE, config)), ClientStatus.RUNNING);

        String events = rig.state(id, "main").events().toString();
        JsonNode host = engine().json("/containers/" + containers(id).getFirst() + "/json")
                .path("HostConfig");
        if (ROOTLESS) {
            assertThat(events)
                    .contains(
                            "These limits are not enforced: cpu, memory, pids_limit; a rootless engine needs cgroup v2");
        } else {
            assertThat(events).doesNotContain("not enforced");
            assertThat(Stream.of(
                            "Memory", "MemorySwap", "MemoryReservation", "MemorySwappiness", "PidsLimit", "CpuShares"))
                    .map(field -> host.path(field).asLong())
                    .containsExactly(64L << 20, 100L << 20, 32L << 20, 7L, 33L, 100L);
            assertThat(host.path("CpuQuota").asLong()).isPositive();
            assertThat(failureOf(task("main", "exec dd if=/dev/zero of=/dev/null bs=100M count=1", "")))
                    .contains("OOM Killed");
            assertThat(failureOf(task("main", "true", "'memory_swap': '1m'"))).contains("must lie between");
        }
        assertThat(rig.agent().bean(PodmanDriver.class).fingerprint().attributes())
                .containsEntry("driver.podman.rootless", String.valueOf(ROOTLESS))
                .containsKey("driver.podman.socket.second");
        stopAndFindNothingLeft(id);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "'Networks': [{'Mode': 'bridge'}]"})
    void aUserNamespaceIsOfItsOwnAndReachesTheTasksFiles(String group) throws IOException {
        String script =
                "touch /local/a /alloc/data/b /secrets/c && grep -q ' /sys sysfs ro' /proc/mounts && echo $(id -u) $(cat /proc/self/uid_map)";

        assertThat(outputOf(group, task("main", script, "'userns': 'auto'"))).matches("0 0 [1-9]\\d* \\d+\n");
        if (ROOTLESS) {
            assertThat(outputOf(group, task("main", script, "'userns': 'keep-id:uid=200,gid=210'")))
                    .startsWith("200 ")
                    .contains(" 200 0 1");
        }
    }

    @Test
    void tasksJoinAnothersNetworkWhichOutlastsItsRestart() throws IOException {
        Assignment assignment = TestAssignments.withPort(TestAssignments.service(
                "'Networks': [{" + PORT + "}]",
                task(
                        "main",
                        "trap 'echo again; " + FETCH + "echo done' HUP; " + FETCH + IDLE,
                        "'network_mode': 'task:server'"),
                task("server", SERVE, "'ports': ['http'], 'hostname': 'pod'")));
        String id = rig.run(assignment, ClientStatus.RUNNING);
        assertThat(rig.output(id, "ready")).isEqualTo("hello\npod\nready\n");
        awaitHello(assignment);

        rig.call("POST", "/v1/client/allocation/" + id + "/restart", "{'TaskName': 'server'}");
        until(
                () -> rig.state(id, "server").events().stream()
                        .filter(it -> it.type().equals("Started"))
                        .count(),
                starts -> starts == 2);
        RunningTask main = rig.agent()
                .bean(AllocationManager.class)
                .require(id)
                .tasks()
                .getFirst()
                .running()
                .orElseThrow();
        main.signal("SIGHUP");

        assertThat(rig.output(id, "done")).endsWith("again\nhello\npod\ndone\n");
        assertThat(main.address()).isPresent();
        awaitHello(assignment);
        stopAndFindNothingLeft(id);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "'Networks': [{'Mode': 'bridge'}]"})
    void aTaskOnTheBridgeAsksTheAgentForNames(String group) throws IOException {
        assumeTrue(!ROOTLESS, "a rootless bridge is not on the node");
        String script = "nslookup -type=a no-such.service.consul. || true";

        assertThat(outputOf(group, task("main", script, ""))).contains("10.88.0.1", "NXDOMAIN");
    }

    @Test
    void theNextAgentRemovesTheContainerThatBroughtABridgeUp() throws IOException {
        assumeTrue(!ROOTLESS, "a rootless bridge is not on the node");
        engine().json("POST", "/v4.0.0/libpod/networks/create", Json.bytes(Map.of("name", "idle")));
        String id = rig.scheduler().put(TestAssignments.batch("", task("main", "true", "'network_mode': 'idle'")));
        until(() -> engine().json("/containers/json").toString(), all -> all.contains("steppe-bridge-idle"));
        // Under another name, it is missed by this agent's own removal, as if the agent had been killed.
        engine().call(docker -> docker.renameContainerCmd("steppe-bridge-idle")
                .withName("left-behind")
                .exec());
        rig.scheduler().await(id, ClientStatus.COMPLETE);

        rig.leave();
        rig.start();

        until(() -> engine().json("/containers/json?all=1").toString(), all -> !all.contains("left-behind"));
    }

    /** The second and third need CNI, since no one engine runs all of their tasks. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            podman   | 'network_mode': 'task:server'
            raw_exec | 'tty': false
            docker   | 'tty': false
            """)
    void aGroupSharesOneNetwork(String serversDriver, String config) throws IOException {
        assumeTrue(!ROOTLESS || !serversDriver.equals("docker"), "a rootless engine cannot enter root's namespaces");
        ObjectNode server = serversDriver.equals("raw_exec")
                ? TestAssignments.task(
                        "server", "echo hello > index.html; exec busybox httpd -f -p 8080", "'KillTimeout': 1")
                : task("server", SERVE, "").put("Driver", serversDriver);
        String dns = "'DNS': {'Servers': ['127.0.0.9']}, ";
        Assignment assignment = TestAssignments.withPort(TestAssignments.service(
                "'Networks': [{'Mode': 'bridge', 'Hostname': 'pod', " + dns + PORT + "}]",
                task("main", FETCH + "grep nameserver /etc/resolv.conf; " + IDLE, config),
                server));
        String id = rig.run(assignment, ClientStatus.RUNNING);

        assertThat(rig.output(id, "ready")).isEqualTo("hello\npod\nnameserver 127.0.0.9\nready\n");
        awaitHello(assignment);
        stopAndFindNothingLeft(id);
    }

    /** The third task makes the group need CNI, and decides which engine holds its network. */
    @ParameterizedTest
    @CsvSource({"raw_exec, ''", "raw_exec, auto", "docker, ''", "docker, auto"})
    void aTaskThatJoinsOneInACniNetworkHasItsPortsNamesAndAHostsFileThatTheAgentKnows(String driver, String userns)
            throws IOException {
        assumeTrue(!ROOTLESS || !driver.equals("docker"), "a rootless engine cannot enter root's namespaces");
        String script = "grep nameserver /etc/resolv.conf; grep db /etc/hosts; echo $NOMAD_ALLOC_IP_http;"
                + " hostname -i; echo ready;"
                + " (until grep added /etc/hosts; do sleep 0.1; done) & ";
        Assignment assignment = TestAssignments.withPort(TestAssignments.service(
                "'Networks': [{'Mode': 'bridge', " + PORT + "}]",
                task(
                        "main",
                        script + SERVE,
                        "'network_mode': 'task:owner', 'ports': ['http']"
                                + (userns.isEmpty() ? "" : ", 'userns': 'auto'")),
                task("owner", IDLE, "'extra_hosts': ['db:127.0.0.8']"),
                driver.equals("docker")
                        ? task("other", IDLE, "").put("Driver", driver)
                        : TestAssignments.task("other", IDLE, "'KillTimeout': 1")));
        String id = rig.run(assignment, ClientStatus.RUNNING);

        assertThat(rig.output(id, "ready"))
                .contains("nameserver 172.26.64.1\n", "127.0.0.8\tdb\n")
                .containsPattern("\n(172\\.26\\.\\d+\\.\\d+)\n\\1\nready");
        awaitHello(assignment);
        ManagedAllocation group = rig.agent().bean(AllocationManager.class).require(id);
        for (Path file : rig.agent().bean(NetworkNamespaceHolder.class).hostsFiles(group)) {
            Files.writeString(file, "127.0.0.7 added\n", StandardOpenOption.APPEND);
        }
        assertThat(rig.output(id, "added")).endsWith("127.0.0.7 added\n");
        stopAndFindNothingLeft(id);
    }

    @Test
    void pullsByTransportWithTheJobsLoginAndRemovesTheImageAfterwards() throws Exception {
        try (MockRegistry registry = new MockRegistry()) {
            String image = registry.image("private/app:1");
            ObjectNode task = task("main", "", "");
            ObjectNode auth =
                    task.putObject("Config").put("image", "docker://" + image).putObject("auth");
            auth.put("username", "ada").put("password", "secret");
            assertThat(failureOf(task)).contains("Failed to pull `" + image + "`", "https://");
            auth.put("tls_verify", false).put("password", "wrong");
            assertThat(failureOf(task)).contains("Failed to pull");
            auth.put("password", "secret");

            stopAndFindNothingLeft(rig.run(TestAssignments.service("", task), ClientStatus.RUNNING));

            until(() -> engine().json("/images/json").toString(), all -> !all.contains(image));
        }
        assertThat(outputOf("", task("main", "echo hi", "'image': 'docker://busybox:1'")))
                .isEqualTo("hi\n");
    }

    @ParameterizedTest
    @CsvSource({"oci-archive, ${NOMAD_ALLOC_DIR}/data/image.tar", "docker-archive, ../alloc/data/image.tar:busybox:1"})
    void runsAnArchiveAmongItsOwnFiles(String format, String path) throws IOException {
        ObjectNode first = TestAssignments.task(
                "first",
                "podman --url " + System.getenv("CONTAINER_HOST") + " save -q --format " + format
                        + " -o $NOMAD_ALLOC_DIR/data/image.tar busybox:1",
                "'Lifecycle': {'Hook': 'prestart'}");

        assertThat(outputOf("", task("main", "echo hi", "'image': '" + format + ":" + path + "'"), first))
                .isEqualTo("hi\n");
    }

    @Test
    void aBurstOfOutputArrivesOnceAcrossARestartOfTheAgent() throws IOException {
        String script = "seq 5000; until [ -e /local/go ]; do sleep 0.1; done; seq 5001 20000";
        String id = rig.run(TestAssignments.batch("", task("main", script, "")), ClientStatus.RUNNING);
        rig.output(id, "10\n");
        rig.leave();
        Files.createFile(rig.file(id, "main/local/go"));
        rig.start();

        rig.scheduler().await(id, ClientStatus.COMPLETE);
        List<String> lines = rig.output(id, "").lines().toList();
        for (int number = 1; number <= lines.size(); number++) {
            assertThat(lines.get(number - 1)).isEqualTo(String.valueOf(number));
        }
        assertThat(lines.size()).isEqualTo(20_000);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'privileged': true                              | --podman-privileged
            'devices': ['/dev/zero']                        | --podman-privileged
            'selinux_opts': ['disable']                     | --podman-privileged
            'apparmor_profile': 'unconfined'                | --podman-privileged
            'userns': 'ns:HOME/ns'                          | --podman-privileged
            'network_mode': 'ns:HOME/ns'                    | --podman-privileged
            'network_mode': 'pasta:--log-file,HOME/log'     | --podman-privileged
            'logging': {'options': [{'path': 'HOME/log'}]}  | --podman-privileged
            'cap_add': ['net_admin']                        | --podman-capabilities net_admin
            'volumes': ['HOME:/x']                          | --podman-volumes
            'volumes': ['local:/x:O,upperdir=HOME']         | --podman-volumes
            'image': 'oci-archive:HOME/image.tar'           | --podman-volumes
            'init': true, 'init_path': 'HOME/init'          | --podman-volumes
            'socket': 'third'                               | --podman-socket
            'volumes': ['local']                            | source:target
            'devices': ['/a:/b:/c']                         | host[:container][:permissions]
            """)
    void refusesWhatTheNodeDoesNotAllowAndNamesTheFix(String config, String fix) {
        assertThat(failureOf(task("main", "true", config.replace("HOME", home.toString()))))
                .contains(fix);
    }

    @Test
    void givesDevicesLabelsAndAnInitOnceTheNodeAllowsThem() throws IOException {
        try (AgentTestHarness lenient =
                new AgentTestHarness(home.resolve("lenient"), "--podman-privileged", "--podman-volumes")) {
            String config =
                    "'devices': ['/dev/zero:/dev/mine:r'], 'selinux_opts': ['disable'], 'apparmor_profile': 'unconfined',"
                            + " 'init': true, 'init_path': '/usr/bin/catatonit', 'labels': {'team': 'a'}";
            String id = lenient.run(
                    TestAssignments.service("", task("main", "test -c /dev/mine && cat /proc/1/comm; " + IDLE, config)),
                    ClientStatus.RUNNING);

            assertThat(lenient.output(id, "ready")).isEqualTo("podman-init\nready\n");
            assertThat(engine().json("/containers/" + containers(id).getFirst() + "/json")
                            .toString())
                    .contains("/usr/bin/catatonit", "label=disable", "\"team\":\"a\"");
        }
    }

    private static ObjectNode task(String name, String script, String config) {
        ObjectNode task = TestAssignments.task(name, script, "'Driver': 'podman', 'KillTimeout': 1");
        task.withObjectProperty("Config").put("image", "busybox:1").setAll(TestAssignments.object(config));
        return task;
    }

    private static String outputOf(String group, ObjectNode... tasks) throws IOException {
        String id = rig.scheduler().put(TestAssignments.batch(group, tasks));
        AllocationReport report = until(
                () -> rig.scheduler().report(id),
                it -> it != null && it.status().ended());
        assertThat(report.status())
                .as("%s %s", report, rig.read(id, "alloc/logs/main.stderr.0"))
                .isEqualTo(ClientStatus.COMPLETE);
        until(() -> containers(id), List::isEmpty);
        return rig.read(id, "alloc/logs/main.stdout.0");
    }

    private static String failureOf(ObjectNode task) {
        return rig.scheduler()
                .report(rig.run(TestAssignments.batch("", task), ClientStatus.FAILED))
                .toString();
    }

    private static DockerEngineClient engine() {
        return rig.agent().bean(DockerEngineClient.class);
    }

    private static List<String> containers(String id) throws IOException {
        return engine().json("/containers/json?all=1")
                .valueStream()
                .filter(it -> it.path("Labels")
                        .path("dev.steppe.alloc_id")
                        .stringValue("")
                        .equals(id))
                .map(it -> it.path("Id").stringValue())
                .toList();
    }

    private static void stopAndFindNothingLeft(String id) {
        rig.scheduler().stop(id);
        rig.scheduler().await(id, ClientStatus.COMPLETE);
        until(() -> containers(id), List::isEmpty);
    }

    private static void awaitHello(Assignment assignment) {
        URI page = URI.create(
                "http://127.0.0.1:" + assignment.grant().ports().getFirst().value() + "/");
        await().atMost(Duration.ofSeconds(30)).ignoreExceptions().untilAsserted(() -> {
            try (InputStream in = page.toURL().openStream()) {
                assertThat(in).hasContent("hello\n");
            }
        });
    }
}
