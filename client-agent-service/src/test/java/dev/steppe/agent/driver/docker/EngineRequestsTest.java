package dev.steppe.agent.driver.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.device.DeviceGrant;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What the driver sends, to engines and registries that the lab does not have. */
@Timeout(120)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class EngineRequestsTest {
    private static final String ADA = "{'auth': 'YWRhOnBhOnNz'}";

    private MockDockerEngine engine;
    private AgentTestHarness rig;
    private Path logins;

    @BeforeAll
    void start(@TempDir Path home) throws IOException {
        engine = new MockDockerEngine();
        logins = Files.createDirectory(home.resolve("logins"));
        for (String node : List.of("nvidia0", "nvidia1", "nvidiactl")) {
            Files.createSymbolicLink(home.resolve(node), Path.of("/dev/null"));
        }
        rig = new AgentTestHarness(
                home.resolve("agent"),
                "--beside-nomad=false",
                "--nvidia-smi",
                "../system-tests/lab/nvidia-smi",
                "--nvidia-device-dir",
                home.toString(),
                "--docker-endpoint",
                engine.endpoint(),
                "--docker-auth-dir",
                logins.toString(),
                "--docker-pause-image",
                "here:1");
    }

    @AfterAll
    void stop() {
        rig.close();
        engine.close();
    }

    @ParameterizedTest
    @CsvSource({
        "https://index.docker.io/v1/, app:1, pa:ss",
        "https://index.docker.io/v1/, docker.io/team/a--b:1, pa:ss",
        "https://index.docker.io/v1/, index.docker.io/team/a__b:1, pa:ss",
        "docker.io, team/app:1, pa:ss",
        "https://registry.test:5000/v2/, registry.test:5000/app:1, pa:ss",
        "[::1]:5000, [::1]:5000/app:1, pa:ss",
        "https://index.docker.io/v1/, docker.io.test/app:1, ''",
        "registry.test, registry.test:5000/app:1, ''",
        "registry.test, team/app:1, ''"
    })
    void aPullHasTheLoginThatIsOnFileAtThatTimeForItsRegistry(String key, String image, String password)
            throws IOException {
        configure("'auths': {'%s': %s}".formatted(key, ADA));

        assertThat(failureOf("'image': '" + image + "'")).contains("no layers");
        assertThat(engine.logins.getLast().path("password").asString("")).isEqualTo(password);
    }

    @ParameterizedTest
    @CsvSource({"true, '', nvidia", "true, runc, runc", "false, '', ''"})
    void onlyATaskWithACardGetsNvidiasRuntimeUnasked(boolean hasCard, String asked, String expected) {
        ObjectNode task = TestAssignments.task("true").put("Driver", "docker");
        task.withObjectProperty("Config")
                .put("image", "here:1")
                .setAll(TestAssignments.object(asked.isEmpty() ? "" : "'runtime': '" + asked + "'"));
        DeviceGrant card = new DeviceGrant("nvidia", "gpu", "", List.of("GPU-00000001-aaaa-bbbb-cccc-dddddddddddd"));
        Grant.TaskShare share = new Grant.TaskShare(100, 64, 0, List.of(), hasCard ? List.of(card) : List.of());

        String id = rig.run(
                TestAssignments.batch("", task).withGrant(new Grant(Amount.ZERO, Map.of("main", share), List.of())),
                ClientStatus.FAILED);

        assertThat(engine.created)
                .filteredOn(it -> it.path("Env").toString().contains(id))
                .singleElement()
                .satisfies(it ->
                        assertThat(it.at("/HostConfig/Runtime").stringValue("")).isEqualTo(expected));
    }

    @ParameterizedTest
    @CsvSource({"'', void", "${EMPTY}, void", "nvidia, all"})
    void onlyATaskThatReallyNamesARuntimeMayAskForEveryCard(String runtime, String visible) {
        ObjectNode task = TestAssignments.task("true").put("Driver", "docker");
        task.withObjectProperty("Config").put("image", "here:1").put("runtime", runtime);
        task.withObjectProperty("Env").put("EMPTY", "").put("NVIDIA_VISIBLE_DEVICES", "all");

        String id = rig.run(TestAssignments.batch("", task), ClientStatus.FAILED);

        assertThat(engine.created)
                .map(it -> it.path("Env").toString())
                .filteredOn(it -> it.contains(id))
                .singleElement()
                .asString()
                .contains("NVIDIA_VISIBLE_DEVICES=" + visible);
    }

    @Test
    void aHelperIsAskedAtEachPullAndComesBeforeTheStore() throws IOException {
        helper(
                "own",
                "echo >> \"$0.calls\"; printf '{\"Username\": \"%s %s\", \"Secret\": \"%d\"}' $1 $(cat) $(wc -l < \"$0.calls\")");
        helper("store", "printf '{\"Username\": \"<token>\", \"Secret\": \"%s\"}' $(cat)");
        configure("'credHelpers': {'registry.test': 'own'}, 'credsStore': 'store', 'auths': {'registry.test': " + ADA
                + "}");

        for (String token : new String[] {"1", "2"}) {
            failureOf("'image': 'registry.test/app:1'");
            assertThat(engine.logins.getLast().path("username").asString()).isEqualTo("get registry.test");
            assertThat(engine.logins.getLast().path("password").asString()).isEqualTo(token);
        }
        failureOf("'image': 'docker.io/team/app:1'");
        assertThat(engine.logins.getLast().path("identitytoken").asString()).isEqualTo("https://index.docker.io/v1/");
        failureOf("'image': 'registry.test/app:1', 'auth': [{'username': 'job', 'password': 'own'}]");
        assertThat(engine.logins.getLast().path("username").asString()).isEqualTo("job");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bad     | echo credentials not found; exit 1 | credentials not found
            bad     | echo hunter2                       | its answer is not JSON
            bad     | yes hunter2                        | its answer is too long
            missing | true                               | docker-credential-missing
            ../bad  | true                               | not a path
            """)
    void withoutAHelpersLoginThePullGoesOnAndItsFailureSaysWhy(String name, String script, String why)
            throws IOException {
        helper("bad", script);
        configure("'credsStore': '" + name + "', 'auths': {'docker.io': " + ADA + "}");

        assertThat(failureOf("'image': 'app:1'")).contains("no layers", why).doesNotContain("hunter2");
        assertThat(engine.logins.getLast().path("username").asString()).isEqualTo("ada");
    }

    @Test
    void aBrokenFileOfLoginsIsNamedAndNotQuoted() throws IOException {
        Files.writeString(logins.resolve("config.json"), "{\"auths\": hunter2}");

        assertThat(failureOf("'image': 'app:1'"))
                .contains("no layers", "config.json")
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource({
        "1.43, '', /MacAddress",
        "1.44, '', /NetworkingConfig/EndpointsConfig/bridge/MacAddress",
        "1.52, '', /NetworkingConfig/EndpointsConfig/bridge/MacAddress",
        "1.52, back, /NetworkingConfig/EndpointsConfig/back/MacAddress"
    })
    void aMacAddressGoesWhereTheEnginesVersionTakesIt(String version, String network, String place) {
        engine.apiVersion = version;

        JsonNode request = requestOf(batch("'mac_address': '02:00:00:00:00:2a', 'network_mode': '" + network + "'"));

        assertThat(request.at(place).asString()).isEqualTo("02:00:00:00:00:2a");
        assertThat(request.toString()).containsOnlyOnce("02:00:00:00:00:2a");
    }

    @ParameterizedTest
    @CsvSource({
        "json-file, acme/shipper:2, acme/shipper:2, ''",
        "json-file, '', json-file, 10m",
        "journald, '', journald, ''",
        "none, '', json-file, 10m"
    })
    void theLoggingDriverIsTheTasksOrElseTheEngines(String ofEngine, String ofTask, String sent, String size) {
        engine.loggingDriver = ofEngine;

        JsonNode logging =
                requestOf(batch("'logging': [{'type': '" + ofTask + "'}]")).at("/HostConfig/LogConfig");

        assertThat(logging.path("Type").asString()).isEqualTo(sent);
        assertThat(logging.at("/Config/max-size").asString("")).isEqualTo(size);
    }

    @Test
    void aContainerHasTheLabelsThatLogShippersRead() {
        Assignment assignment = batch("'labels': [{'com.hashicorp.nomad.namespace': 'forged'}]");
        Node node = rig.agent().bean(LocalNodeDescription.class).current();

        JsonNode labels = requestOf(assignment).path("Labels");

        assertThat(Stream.of(
                                "alloc_id",
                                "job_id",
                                "job_name",
                                "task_group_name",
                                "task_name",
                                "namespace",
                                "node_id",
                                "node_name")
                        .map(name -> labels.path("com.hashicorp.nomad." + name).asString()))
                .containsExactly(
                        assignment.id(),
                        assignment.job().id(),
                        assignment.job().name(),
                        assignment.group().name(),
                        "main",
                        "default",
                        node.id(),
                        node.name());
    }

    @Test
    void anEngineThatCanStartNoContainerIsUnhealthyUntilItCan() {
        DockerDriver driver = rig.agent().bean(DockerDriver.class);
        assertThat(failureOf("")).contains("runc is broken");

        assertThat(driver.fingerprint())
                .matches(it -> !it.healthy() && it.healthDescription().contains("runc is broken"));
        engine.starts = true;
        assertThat(driver.fingerprint().healthy()).isTrue();
        engine.starts = false;
    }

    @Test
    void anEngineWhosePolicyRefusesTheProbesImageStaysHealthy() {
        engine.creates = false;
        try {
            assertThat(failureOf("")).contains("not a signed image");

            assertThat(rig.agent().bean(DockerDriver.class).fingerprint().healthy())
                    .isTrue();
        } finally {
            engine.creates = true;
        }
    }

    private static Assignment batch(String config) {
        ObjectNode task = TestAssignments.task("true").put("Driver", "docker");
        task.withObjectProperty("Config").put("image", "here:1").setAll(TestAssignments.object(config));
        return TestAssignments.batch("", task);
    }

    private String failureOf(String config) {
        return rig.scheduler()
                .report(rig.run(batch(config), ClientStatus.FAILED))
                .toString();
    }

    @Test
    void besideNomadAContainerLacksTheLabelsByWhichNomadKillsStrangers(@TempDir Path home) throws IOException {
        try (AgentTestHarness beside =
                new AgentTestHarness(home, "--beside-nomad", "--docker-endpoint", engine.endpoint())) {
            assertThat(requestOf(beside, batch("'args': []")).path("Labels").propertyNames())
                    .contains("com.hashicorp.nomad.job_id")
                    .doesNotContain("com.hashicorp.nomad.alloc_id", "com.hashicorp.nomad.allocation_id");
        }
    }

    private JsonNode requestOf(Assignment assignment) {
        return requestOf(rig, assignment);
    }

    private JsonNode requestOf(AgentTestHarness agent, Assignment assignment) {
        String id = agent.run(assignment, ClientStatus.FAILED);
        return engine.created.stream()
                .filter(request ->
                        request.at("/Labels/dev.steppe.alloc_id").asString("").equals(id))
                .findFirst()
                .orElseThrow();
    }

    private void configure(String fields) throws IOException {
        Files.writeString(
                logins.resolve("config.json"), TestAssignments.object(fields).toString());
    }

    private void helper(String name, String script) throws IOException {
        Path program = Files.writeString(logins.resolve("docker-credential-" + name), "#!/bin/sh\n" + script + "\n");
        Files.setAttribute(program, "unix:mode", 0755);
    }
}
