package dev.steppe.agent.driver.docker;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.command.InspectContainerResponse;
import com.github.dockerjava.api.model.Container;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.Network;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.image.MockRegistry;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.spi.driver.TaskScriptResult;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.driver.ExecSession;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

@Tag("docker")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DockerDriverTest {
    private static final String IDLE = "trap exit TERM; echo ready; while true; do sleep 0.1; done";
    private static final String SERVE = "echo hello > /local/index.html; exec httpd -f -p 8080 -h /local";

    private AgentTestHarness rig;
    private Path outside;

    @BeforeAll
    void start(@TempDir Path home) throws IOException {
        outside = Files.createDirectory(home.resolve("outside"));
        rig = new AgentTestHarness(home.resolve("agent"), "--docker-image-delay", "200ms");
    }

    @AfterAll
    void stop() {
        rig.close();
    }

    private static ObjectNode task(String name, String script, String config, String fields) {
        ObjectNode task = TestAssignments.task(name, script, fields)
                .put("Driver", "docker")
                .put("KillTimeout", 1);
        task.withObjectProperty("Config").put("image", "busybox:1").setAll(TestAssignments.object(config));
        return task;
    }

    private static ObjectNode task(String script, String config) {
        return task("main", script, config, "");
    }

    private static void awaitHello(Assignment assignment) {
        URI page = URI.create(
                "http://127.0.0.1:" + assignment.grant().ports().getFirst().value() + "/");
        await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(() -> {
            try (InputStream in = page.toURL().openStream()) {
                assertThat(in).hasContent("hello\n");
            }
        });
    }

    private DockerEngineClient engine() {
        return rig.agent().bean(DockerEngineClient.class);
    }

    private List<Container> containers(String id) throws IOException {
        return engine().call(docker -> docker.listContainersCmd()
                .withShowAll(true)
                .withLabelFilter(Map.of("dev.steppe.alloc_id", id))
                .exec());
    }

    private RunningTask running(String id) {
        return rig.agent()
                .bean(AllocationManager.class)
                .require(id)
                .tasks()
                .getFirst()
                .running()
                .orElseThrow();
    }

    private void stopAndFindNothingLeft(String id) throws IOException {
        rig.scheduler().stop(id);
        rig.scheduler().await(id, ClientStatus.COMPLETE);
        until(() -> containers(id), List::isEmpty);
    }

    private String failureOf(ObjectNode... tasks) {
        return rig.scheduler()
                .report(rig.run(TestAssignments.batch("", tasks), ClientStatus.FAILED))
                .toString();
    }

    @Test
    void runsWithItsDirectoriesAndEnvironmentAndReportsItsOutputAndExit() throws IOException {
        String script =
                "cat /etc/greeting; echo $NOMAD_TASK_DIR $(id -u) $(hostname) $PWD; echo oops >&2; touch /alloc/data/x; exit 3";
        String id = rig.run(
                TestAssignments.batch(
                        "",
                        task(
                                "main",
                                script,
                                "'volumes': ['local/g:/etc/greeting:ro'], 'hostname': 'h${NOMAD_ALLOC_INDEX}', 'work_dir': '/local'",
                                "'User': '1234', 'Templates': [{'EmbeddedTmpl': 'hi ', 'DestPath': 'local/g'}]")),
                ClientStatus.FAILED);
        assertThat(rig.read(id, "alloc/logs/main.stdout.0")).isEqualTo("hi /local 1234 h0 /local\n");
        assertThat(rig.read(id, "alloc/logs/main.stderr.0")).isEqualTo("oops\n");
        assertThat(rig.file(id, "alloc/data/x")).exists();
        assertThat(rig.state(id, "main").events()).anyMatch(event -> event.exitCode() == 3);
        until(() -> containers(id), List::isEmpty);
    }

    @Test
    void givesTheEngineTheTasksLimitsAndSettings() throws IOException {
        String config =
                "'init': true, 'interactive': true, 'shm_size': 1048576, 'runtime': 'runc', 'dns_servers': ['127.0.0.9'],"
                        + " 'extra_hosts': ['db:127.0.0.8'], 'labels': [{'team': 'a'}], 'cap_drop': ['chown'], 'ulimit': [{'nofile': '512:1024'}],"
                        + " 'memory_hard_limit': 128, 'cpu_hard_limit': true, 'logging': [{'type': 'local'}], 'group_add': ['77'],"
                        + " 'mount': [{'type': 'tmpfs', 'target': '/scratch'}, {'type': 'bind', 'source': 'local/new', 'target': '/new', 'readonly': true}]";
        String id = rig.run(
                TestAssignments.service(
                        "", task("cat /etc/resolv.conf /etc/hosts /proc/mounts; id -G; ulimit -n; " + IDLE, config)),
                ClientStatus.RUNNING);
        assertThat(rig.output(id, "ready"))
                .contains("nameserver 127.0.0.9", "127.0.0.8\tdb", "tmpfs /scratch", " 77\n512\n")
                .containsPattern(" /new \\w+ ro");
        InspectContainerResponse container =
                engine().inspect(containers(id).getFirst().getId()).orElseThrow();
        HostConfig host = container.getHostConfig();
        assertThat(List.of(host.getMemory(), host.getMemoryReservation(), host.getShmSize()))
                .containsExactly(128L << 20, 64L << 20, 1L << 20);
        assertThat(host.getCpuShares()).isEqualTo(100);
        assertThat(host.getCpuQuota()).isBetween(1_000L, 50_000L);
        assertThat(Arrays.toString(host.getCapDrop())).isEqualTo("[CHOWN, NET_RAW]");
        assertThat(container.getConfig().getLabels()).containsEntry("team", "a");
        stopAndFindNothingLeft(id);
    }

    @Test
    void reportsAnOutOfMemoryKillAsOne() {
        assertThat(failureOf(task("exec dd if=/dev/zero of=/dev/null bs=100M count=1", "")))
                .contains("OOM Killed");
    }

    @Test
    void doesNotCallATaskOomKilledForItsChild() {
        assertThat(failureOf(task("dd if=/dev/zero of=/dev/null bs=100M count=1; exit 3", "")))
                .contains("Exit Code: 3")
                .doesNotContain("OOM Killed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"team/a--b:1", "team/a__b:1", "index.docker.io/team/app:1"})
    void runsEveryNameThatTheEngineTakes(String image) throws IOException {
        engine().call(docker -> docker.tagImageCmd("busybox:1", image.replaceFirst(":1$", ""), "1")
                .exec());

        assertThat(rig.output(
                        rig.run(
                                TestAssignments.batch("", task("echo hi", "'image': '" + image + "'")),
                                ClientStatus.COMPLETE),
                        ""))
                .isEqualTo("hi\n");
    }

    @Test
    void leavesTheNameOfALoggingDriverToTheEngine() {
        assertThat(failureOf(task("true", "'logging': [{'type': 'acme/shipper'}]")))
                .contains("error looking up logging plugin acme/shipper");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "'Networks': [{'Mode': 'bridge'}]"})
    void givesAContainerItsMacAddress(String group) {
        ObjectNode task = task("cat /sys/class/net/eth0/address", "'mac_address': '02:00:00:00:00:2a'");

        assertThat(rig.output(rig.run(TestAssignments.batch(group, task), ClientStatus.COMPLETE), ""))
                .isEqualTo("02:00:00:00:00:2a\n");
    }

    @Test
    void joinsANamedNetworkWithItsAddressAndAlias() throws IOException {
        engine().call(docker -> docker.createNetworkCmd()
                .withName("named")
                .withIpam(new Network.Ipam().withConfig(new Network.Ipam.Config().withSubnet("172.30.9.0/24")))
                .exec());
        String config = "'network_mode': 'named', 'ipv4_address': '172.30.9.9', 'network_aliases': ['nick']";

        String id = rig.run(
                TestAssignments.batch("", task("nslookup -type=a nick. || true", config)), ClientStatus.COMPLETE);

        assertThat(rig.output(id, "")).contains("172.30.9.9");
        until(() -> containers(id), List::isEmpty);
        engine().call(docker -> docker.removeNetworkCmd("named").exec());
    }

    @Test
    void aTaskThatTheEngineRefusesDoesNotCountAgainstTheEngine() throws IOException {
        assertThat(failureOf(task("", "'command': '/no/such'"))).contains("/no/such");

        assertThat(rig.agent().bean(DockerDriver.class).fingerprint().healthy()).isTrue();
        assertThat(engine().json("/containers/json?all=1").toString()).doesNotContain("steppe-probe");
    }

    @Test
    void takesSignalsAndCommandsAndReportsItsUsage() throws Exception {
        String id = rig.run(
                TestAssignments.service("", task("trap 'echo reloaded' HUP; " + IDLE, "")), ClientStatus.RUNNING);
        rig.output(id, "ready");
        RunningTask run = running(id);
        run.signal("SIGHUP");
        rig.output(id, "reloaded");
        assertThat(run.usage().residentBytes()).isPositive();
        try (ExecSession session = run.exec(List.of("sh", "-c", "cat; echo $NOMAD_TASK_NAME >&2; exit 5"), false)) {
            try (OutputStream in = session.stdin()) {
                in.write("typed".getBytes(StandardCharsets.UTF_8));
            }
            assertThat(session.stdout()).hasContent("typed");
            assertThat(session.stderr()).hasContent("main\n");
            assertThat(session.awaitExitCode()).isEqualTo(5);
        }
        try (ExecSession session = run.exec(List.of("sh", "-c", "read go; stty size"), true)) {
            session.resize(30, 90);
            session.stdin().write('\n');
            assertThat(new String(session.stdout().readAllBytes(), StandardCharsets.UTF_8))
                    .contains("30 90");
        }
        assertThatThrownBy(() -> TaskScriptResult.of(run, List.of("sleep", "777"), Duration.ofSeconds(1)))
                .hasMessageContaining("timed out");
        until(
                () -> TaskScriptResult.of(run, List.of("ps"), Duration.ofMinutes(1))
                        .output(),
                all -> !all.contains("sleep 777"));
        stopAndFindNothingLeft(id);
    }

    @Test
    void mapsAPortAndAdvertisesTheContainersOwnAddressWhenAsked() throws IOException {
        String service = "'Services': [{'Name': 's', 'PortLabel': 'http', 'AddressMode': 'driver'}]";
        Assignment assignment = TestAssignments.withPort(TestAssignments.service(
                "'Networks': [{'DynamicPorts': [{'Label': 'http'}]}]",
                task("main", SERVE, "'ports': ['http']", service)));
        String id = rig.run(assignment, ClientStatus.RUNNING);
        awaitHello(assignment);
        Advertisements.Entry entry = until(
                        () -> rig.scheduler().catalog().offered(id, "main"), entries -> !entries.isEmpty())
                .getFirst();
        assertThat(entry.address() + ":" + entry.port())
                .isEqualTo(running(id).address().orElseThrow() + ":8080");
        stopAndFindNothingLeft(id);
    }

    @Test
    void theContainersOfABridgedGroupShareOneNetwork() throws IOException {
        Assignment assignment = TestAssignments.withPort(TestAssignments.service(
                "'Networks': [{'Mode': 'bridge', 'Hostname': 'pod', 'DynamicPorts': [{'Label': 'http', 'To': 8080}]}]",
                task("until wget -qO- 127.0.0.1:$NOMAD_PORT_http; do sleep 0.1; done; hostname; " + IDLE, ""),
                task("server", SERVE, "", "")));
        String id = rig.run(assignment, ClientStatus.RUNNING);
        assertThat(rig.output(id, "ready")).isEqualTo("hello\npod\nready\n");
        awaitHello(assignment);
        assertThat(containers(id)).hasSize(3);
        stopAndFindNothingLeft(id);
    }

    @Test
    void aNewAgentFindsTheContainerWithItsExitCodeAndEveryLineOnce() throws IOException {
        String script = "seq 3; until [ -e /local/go ]; do sleep 0.1; done; seq 4 6; touch /local/done; exit 7";
        String id = rig.run(TestAssignments.batch("", task(script, "")), ClientStatus.RUNNING);
        rig.output(id, "3");
        rig.leave();
        Files.createFile(rig.file(id, "main/local/go"));
        until(() -> Files.exists(rig.file(id, "main/local/done")), done -> done);
        rig.start();
        rig.scheduler().await(id, ClientStatus.FAILED);
        assertThat(rig.read(id, "alloc/logs/main.stdout.0")).isEqualTo("1\n2\n3\n4\n5\n6\n");
        assertThat(rig.state(id, "main").events()).anyMatch(event -> event.exitCode() == 7);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            ~'privileged': true~                                                | --docker-privileged
            ~'pid_mode': 'host'~                                                | --docker-privileged
            ~'devices': [{'host_path': 'OUTSIDE'}]~                             | --docker-privileged
            ~'security_opt': ['seccomp=unconfined']~                            | --docker-privileged
            ~'cap_add': ['CAP_sys_admin']~                                      | --docker-capabilities sys_admin
            ~'volumes': ['OUTSIDE:/x']~                                         | --docker-volumes
            ~'volumes': ['../../../../outside:/x']~                             | --docker-volumes
            ~'mount': [{'type': 'bind', 'source': 'OUTSIDE', 'target': '/x'}]~  | --docker-volumes
            ~'mount': [{'source': 'named', 'target': '/x'}]~                    | --docker-volumes
            """)
    void refusesPowerOverTheNodeAndNamesTheSettingThatGrantsIt(String config, String flag) {
        assertThat(failureOf(task("true", config.replace("OUTSIDE", outside.toString()))))
                .contains("this node does not allow", flag);
    }

    @Test
    void leavesALogOptionNamedPathToTheEngine() {
        assertThat(failureOf(task("true", "'logging': {'type': 'json-file', 'config': {'path': '/x'}}")))
                .contains("unknown log opt");
    }

    @Test
    void doesNotMountThroughALinkThatLeavesTheAllocation() {
        ObjectNode first =
                task("first", "ln -s " + outside + " /alloc/data/link", "", "'Lifecycle': {'Hook': 'prestart'}");
        assertThat(failureOf(first, task("true", "'volumes': ['../alloc/data/link:/x']")))
                .contains("--docker-volumes");
    }

    @Test
    void mountsHostPathsAndAddsCapabilitiesOnceTheNodeAllowsThem(@TempDir Path home) throws IOException {
        try (AgentTestHarness lenient =
                new AgentTestHarness(home.resolve("agent"), "--docker-volumes", "--docker-capabilities", "net_admin")) {
            Path shared = Files.createDirectory(home.resolve("shared"));
            ObjectNode task = task(
                    "ip link set lo mtu 1400 && touch /x/made",
                    "'volumes': ['" + shared + ":/x'], 'cap_add': ['net_admin']");
            lenient.run(TestAssignments.batch("", task), ClientStatus.COMPLETE);
            assertThat(shared.resolve("made")).exists();
        }
    }

    @Test
    void pullsWithTheJobsLoginOnlyWhatIsMissingAndRemovesItAfterwards() throws Exception {
        try (MockRegistry registry = new MockRegistry()) {
            String image = registry.image("private/app:1");
            ObjectNode task = task("", "");
            ObjectNode config = task.putObject("Config").put("image", image);
            assertThat(failureOf(task)).contains("Failed to pull `" + image + "`");
            config.putArray("auth").add(TestAssignments.object("'username': 'ada', 'password': 'secret'"));
            String first = rig.run(TestAssignments.service("", task), ClientStatus.RUNNING);
            int served = registry.manifestsServed.get();
            String second = rig.run(TestAssignments.service("", task), ClientStatus.RUNNING);
            assertThat(registry.manifestsServed).hasValue(served);
            config.put("force_pull", true);
            String third = rig.run(TestAssignments.service("", task), ClientStatus.RUNNING);
            assertThat(registry.manifestsServed).hasValueGreaterThan(served);
            for (String id : List.of(first, second, third)) {
                stopAndFindNothingLeft(id);
            }
            until(
                    () -> engine().call(docker ->
                            docker.listImagesCmd().withReferenceFilter(image).exec()),
                    List::isEmpty);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'volumes': ['local/out:/site:ro']",
                "'mount': [{'type': 'bind', 'source': './local/out', 'target': '/site'}]"
            })
    void aRenderedFileThatIsMountedAloneFollowsItsTemplate(String config) {
        rig.scheduler().catalog().put("site", Map.of("value", "first"));
        String template = "'Templates': [{'EmbeddedTmpl': '[{{ key `site` }}]', 'DestPath': 'local/out', 'Splay': 0,"
                + " 'ChangeMode': 'signal', 'ChangeSignal': 'SIGHUP'}]";
        String id = rig.run(
                TestAssignments.service("", task("main", "trap 'cat /site; echo' HUP; " + IDLE, config, template)),
                ClientStatus.RUNNING);
        rig.output(id, "ready");

        rig.scheduler().catalog().put("site", Map.of("value", "much longer"));
        rig.output(id, "]\n");
        rig.scheduler().catalog().put("site", Map.of("value", "short"));

        assertThat(rig.output(id, "[short]")).isEqualTo("ready\n[much longer]\n[short]\n");
    }

    @Test
    void takesARealTimeKillSignal() {
        ObjectNode task = task("main", "trap 'echo bye; exit' 37; " + IDLE, "", "'KillSignal': 'SIGRTMIN+3'")
                .put("KillTimeout", 600_000_000_000L);
        String id = rig.run(TestAssignments.service("", task), ClientStatus.RUNNING);
        rig.output(id, "ready");
        rig.scheduler().stop(id);
        assertThat(rig.output(id, "bye")).isEqualTo("ready\nbye\n");
    }

    @Test
    void mountsAHostVolumeWithAnSelinuxLabel(@TempDir Path home) throws IOException {
        Path shelf = Files.createDirectory(home.resolve("shelf"));
        try (AgentTestHarness own = new AgentTestHarness(home.resolve("agent"), "--host-volume", "shelf=" + shelf)) {
            ObjectNode task = task(
                    "main",
                    "touch /x/made",
                    "",
                    "'VolumeMounts': [{'Volume': 'v', 'Destination': '/x', 'SELinuxLabel': 'Z'}]");
            own.run(
                    TestAssignments.batch("'Volumes': {'v': {'Type': 'host', 'Source': 'shelf'}}", task),
                    ClientStatus.COMPLETE);
            assertThat(shelf.resolve("made")).exists();
        }
    }
}
