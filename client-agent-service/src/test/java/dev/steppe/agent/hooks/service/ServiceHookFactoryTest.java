package dev.steppe.agent.hooks.service;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.sun.net.httpserver.HttpServer;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeCatalog;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.Service;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ServiceHookFactoryTest {
    private static final String TIMING = "'Interval': 1000000000, 'Timeout': 30000000000";
    private static final String NETWORK = "'Networks': [{'DynamicPorts': [{'Label': 'http'}]}]";

    private final Map<String, Integer> statuses = new ConcurrentHashMap<>();
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private AgentTestHarness rig;
    private FakeCatalog catalog;
    private HttpServer web;

    @BeforeAll
    void start(@TempDir Path home) throws IOException {
        rig = new AgentTestHarness(home);
        catalog = rig.scheduler().catalog();
        web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        web.createContext("/", exchange -> {
            try (exchange) {
                String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
                requests.add(String.join(
                        " ",
                        exchange.getRequestMethod(),
                        "" + exchange.getRequestURI(),
                        exchange.getRequestHeaders().getFirst("Host"),
                        body));
                exchange.sendResponseHeaders(
                        statuses.getOrDefault(exchange.getRequestURI().getPath(), 500), -1);
            }
        });
        web.start();
    }

    @AfterAll
    void stop() {
        rig.close();
        web.stop(0);
    }

    private Assignment placed(String groupFields, ObjectNode task) {
        Assignment assignment = TestAssignments.service(NETWORK + groupFields, task);
        Grant grant = assignment.grant();
        Grant.Port port = new Grant.Port("http", web.getAddress().getPort(), 0, "127.0.0.1", "");
        return assignment.withGrant(new Grant(grant.total(), grant.tasks(), List.of(port)));
    }

    private static String service(String fields) {
        return "'Services': [{'Name': 'shop', 'PortLabel': 'http', " + fields + "}]";
    }

    private static String httpCheck(String path, String fields) {
        return service("'Checks': [{'Type': 'http', 'Path': '" + path + "', " + TIMING + fields + "}]");
    }

    private void awaitHealth(String id, String task, ServiceHealth health) {
        until(
                () -> catalog.offered(id, task),
                entries -> entries.size() == 1 && entries.getFirst().health() == health);
    }

    @Test
    void aCanaryHasItsOwnTagsUntilItIsPromoted() {
        Assignment canary = placed(
                        ", " + service("'Tags': ['v${NOMAD_ALLOC_INDEX}'], 'CanaryTags': ['new']"),
                        TestAssignments.task(TestAssignments.IDLE))
                .withCanary(true);
        String id = rig.run(canary, ClientStatus.RUNNING);
        Advertisements.Entry entry = until(() -> catalog.offered(id, ""), entries -> !entries.isEmpty())
                .getFirst();
        assertThat(entry)
                .isEqualTo(new Advertisements.Entry(
                        "shop",
                        "http",
                        "127.0.0.1",
                        web.getAddress().getPort(),
                        List.of("new"),
                        Map.of(),
                        ServiceHealth.PASSING,
                        Service.Provider.CONSUL,
                        entry.checks()));
        rig.scheduler().put(canary.withCanary(false));
        until(() -> catalog.offered(id, "").getFirst().tags(), List.of("v0")::equals);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "main"})
    void anInstanceLeavesTheCatalogueBeforeItsTaskIsStopped(String owner) {
        String script = "trap 'cat local/left; exit' INT; echo ready; " + TestAssignments.LOOP;
        String services = service("'Tags': []");
        String id = rig.run(
                owner.isEmpty()
                        ? placed(", " + services, TestAssignments.task(script))
                        : placed("", TestAssignments.task("main", script, services)),
                ClientStatus.RUNNING);
        rig.output(id, "ready");
        awaitHealth(id, owner, ServiceHealth.PASSING);
        catalog.onOffer(offer -> {
            if (offer.allocationId().equals(id) && offer.entries().isEmpty()) {
                LockSupport.parkNanos(
                        TimeUnit.MILLISECONDS.toNanos(300)); // a slow scheduler, which a hasty agent would overtake
                assertThatCode(() -> Files.writeString(rig.file(id, "main/local/left"), "left"))
                        .doesNotThrowAnyException();
            }
        });
        rig.scheduler().stop(id);
        rig.scheduler().await(id, ClientStatus.COMPLETE);
        assertThat(rig.output(id, "ready")).isEqualTo("ready\nleft");
    }

    @Test
    void aDeploymentWaitsForTheCheckThatSendsWhatTheJobAsksFor() {
        String check =
                httpCheck("/gate?a=b c", ", 'Method': 'POST', 'Body': 'ping', 'Header': {'Host': ['shop.test']}");
        String id = rig.run(
                placed(", 'Update': {'MinHealthyTime': 0}, " + check, TestAssignments.task(TestAssignments.IDLE))
                        .withDeploymentId("d"),
                ClientStatus.RUNNING);
        awaitHealth(id, "", ServiceHealth.CRITICAL);
        statuses.put("/gate", 429);
        awaitHealth(id, "", ServiceHealth.WARNING);
        assertThat(rig.scheduler().report(id).health()).isNull();
        assertThat(rig.agent().bean(ServiceHookFactory.class).results(id).values())
                .singleElement()
                .returns("failure", HealthCheckLoop.CheckResultView::status)
                .returns(429, HealthCheckLoop.CheckResultView::statusCode);
        statuses.put("/gate", 204);
        assertThat(rig.scheduler()
                        .await(id, report -> report.health() != null)
                        .health()
                        .healthy())
                .isTrue();
        assertThat(requests).contains("POST /gate?a=b%20c shop.test ping");
    }

    @Test
    void aCheckThatIsIgnoredDoesNotHoldUpADeployment() {
        Assignment assignment = placed(
                ", 'Update': {'MinHealthyTime': 0}, " + httpCheck("/never", ", 'OnUpdate': 'ignore'"),
                TestAssignments.task(TestAssignments.IDLE));
        String id = rig.scheduler().put(assignment.withDeploymentId("d"));
        assertThat(rig.scheduler()
                        .await(id, report -> report.health() != null)
                        .health()
                        .healthy())
                .isTrue();
    }

    @Test
    void aScriptCheckRunsInTheTaskAndItsFailuresUseUpTheRestartPolicy() throws IOException {
        String check = service(
                "'Checks': [{'Name': 'flag', 'Type': 'script', 'Command': '/bin/sh', 'Args': ['-c', '[ ! -e local/ill ] || exit 2'], "
                        + TIMING + ", 'CheckRestart': {'Limit': 1, 'Grace': 1}}]");
        String id = rig.run(
                placed(
                        ", 'RestartPolicy': {'Attempts': 1, 'Delay': 1}",
                        TestAssignments.task("main", TestAssignments.IDLE, check)),
                ClientStatus.RUNNING);
        awaitHealth(id, "main", ServiceHealth.PASSING);
        Files.createFile(rig.file(id, "main/local/ill"));
        assertThat(rig.scheduler().await(id, ClientStatus.FAILED).toString())
                .contains("healthcheck: check \"flag\" unhealthy");
        assertThat(rig.state(id, "main").restarts()).isEqualTo(1);
        assertThat(catalog.offered(id, "main")).isEmpty();
    }

    @Test
    void anInstanceHasItsOwnAddressAndMetaOrThoseOfACanary() {
        Assignment canary = placed(
                        ", " + service("'Address': 'shop.test', 'Meta': {'v': 'old'}, 'CanaryMeta': {'v': 'new'}"),
                        TestAssignments.task(TestAssignments.IDLE))
                .withCanary(true);
        String id = rig.run(canary, ClientStatus.RUNNING);
        assertThat(until(() -> catalog.offered(id, ""), entries -> !entries.isEmpty())
                        .getFirst())
                .returns("shop.test", Advertisements.Entry::address)
                .returns(Map.of("v", "new"), Advertisements.Entry::meta);
        rig.scheduler().put(canary.withCanary(false));
        until(() -> catalog.offered(id, "").getFirst().meta(), Map.of("v", "old")::equals);
    }

    @Test
    void aCheckMayHaveAPortAndAnAddressModeOfItsOwn() {
        // Nothing answers at the service's own address and port.
        String service =
                ", 'Services': [{'Name': 'shop', 'PortLabel': '1', 'Address': '127.0.0.2', 'Checks': [{'Type': 'tcp', 'PortLabel': 'http', 'AddressMode': 'host', "
                        + TIMING + "}]}]";
        awaitHealth(
                rig.run(placed(service, TestAssignments.task(TestAssignments.IDLE)), ClientStatus.RUNNING),
                "",
                ServiceHealth.PASSING);
    }

    @ParameterizedTest
    @ValueSource(strings = {"'TaskName': 'main', 'Checks': [{", "'Checks': [{'TaskName': 'main', "})
    void aGroupsScriptCheckRunsInTheTaskThatItOrItsServiceNames(String start) {
        String check = service(
                start + "'Type': 'script', 'Command': '/bin/sh', 'Args': ['-c', '[ $NOMAD_TASK_NAME = main ]'], "
                        + TIMING + "}]");
        String id = rig.run(
                TestAssignments.service(
                        NETWORK + ", " + check,
                        TestAssignments.task("other", TestAssignments.IDLE, ""),
                        TestAssignments.task(TestAssignments.IDLE)),
                ClientStatus.RUNNING);
        awaitHealth(id, "", ServiceHealth.PASSING);
    }

    @Test
    void aCheckHasItsInitialStatusUntilItTimesOut() {
        String check = service(
                "'Checks': [{'Type': 'script', 'Command': 'sleep', 'Args': ['600'], 'InitialStatus': 'warning', 'Interval': 1000000000, 'Timeout': %d}]");
        String waiting = rig.run(
                placed("", TestAssignments.task("main", TestAssignments.IDLE, check.formatted(600_000_000_000L))),
                ClientStatus.RUNNING);
        String timedOut = rig.run(
                placed("", TestAssignments.task("main", TestAssignments.IDLE, check.formatted(1_000_000_000L))),
                ClientStatus.RUNNING);
        awaitHealth(timedOut, "main", ServiceHealth.CRITICAL);
        awaitHealth(waiting, "main", ServiceHealth.WARNING);
    }

    @ParameterizedTest
    @CsvSource({"checks, 1000000000, false", "task_states, 600000000000, true"})
    void aMigrationWaitsForChecksUntilItsDeadlineUnlessItGoesByTaskStates(
            String goesBy, long deadline, boolean healthy) {
        String migrate = ", 'Migrate': {'HealthCheck': '%s', 'MinHealthyTime': 0, 'HealthyDeadline': %d}, "
                .formatted(goesBy, deadline);
        String id = rig.scheduler()
                .put(placed(migrate + httpCheck("/never", ""), TestAssignments.task(TestAssignments.IDLE)));
        assertThat(rig.scheduler()
                        .await(id, report -> report.health() != null)
                        .health()
                        .healthy())
                .isEqualTo(healthy);
    }
}
