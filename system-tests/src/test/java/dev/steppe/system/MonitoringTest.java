package dev.steppe.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.json.Json;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.TestJobs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class MonitoringTest {
    private static final ProcessSandbox SANDBOX = new ProcessSandbox();
    private static LaunchedServer scheduler;
    private static LaunchedServer gateway;
    private static LaunchedServer agent;

    @BeforeAll
    static void runAJob() {
        Object[] logging = {"--log-format=json", "--log-level=debug"};
        scheduler = SANDBOX.scheduler(ProcessSandbox.freePort(), logging);
        gateway = SANDBOX.gateway(ProcessSandbox.freePort(), List.of(scheduler.uri()), logging);
        agent = SANDBOX.agent("node-1", List.of(scheduler.uri()));
        gateway.awaitLeader().api().register(TestJobs.service("web", 2, "exec sleep 600"));
        gateway.api().awaitAllocations("web", "running", 2);
    }

    @AfterAll
    static void stop() throws IOException {
        SANDBOX.close();
    }

    @Test
    void eachServiceShowsPrometheusItsOwnMetrics() {
        assertThat(scrape(scheduler))
                .contains("steppe_scheduler_leader 1.0", "steppe_cluster_allocations 2.0")
                .contains("steppe_cluster_allocated_cpu_mhz{pool=\"default\"} 40.0");
        assertThat(scrape(gateway))
                .contains("steppe_client_breaker_open{scheduler=\""
                        + scheduler.uri().getAuthority() + "\"}")
                .doesNotContain("steppe_scheduler_leader");
        assertThat(scrape(agent))
                .contains("steppe_node_in_touch 1.0", "jvm_memory_used_bytes")
                .contains(
                        "steppe_task_running{group=\"web\",namespace=\"default\",task=\"main\",task_job=\"web\"} 2.0");
    }

    @Test
    void aTaskThatHasEndedReadsZero() {
        gateway.api().register(TestJobs.service("brief", 1, "exec sleep 600"));
        gateway.api().awaitAllocations("brief", "running", 1);
        gateway.api().request("DELETE", "/v1/job/brief", null);
        gateway.api().awaitAllocations("brief", "complete", 1);

        assertThat(scrape(agent)).containsPattern("steppe_task_running\\{.*task_job=\"brief\"} 0.0");
        assertThat(scrape(scheduler))
                .contains("steppe_job_allocations_running{namespace=\"default\",task_job=\"brief\"} 0.0");
    }

    @Test
    void theGatewayAnswersNomadsRouteInBothFormats() {
        JsonNode summary = gateway.api().get("/v1/metrics");

        assertThat(summary.path("Gauges").findValuesAsString("Name")).contains("steppe.scheduler.evaluations.blocked");
        assertThat(summary.path("Samples").findValuesAsString("Name")).contains("steppe.writer.commit");
        assertThat(gateway.api()
                        .request("GET", "/v1/metrics?format=prometheus", null)
                        .text())
                .contains("steppe_writer_commit_seconds_bucket{le=\"0.005\"}");
        assertThat(gateway.api().request("GET", "/v1/metrics?format=xml", null).status())
                .isEqualTo(400);
    }

    @Test
    void anAgentAnswersNomadsRouteForItself() {
        assertThat(agent.api().get("/v1/metrics").path("Gauges").findValuesAsString("Name"))
                .contains("steppe.node.allocations");
    }

    @Test
    void nothingThatACallerMakesUpBecomesALabel() {
        gateway.api().request("GET", "/v1/job/madeup", null);
        gateway.api().request("GET", "/v1/madeup", null);
        gateway.api().request("madeup", "/v1/jobs", null);

        assertThat(scrape(gateway) + scrape(scheduler))
                .contains("route=\"/v1/job/{id}\"")
                .doesNotContain("madeup");
    }

    @ParameterizedTest
    @ValueSource(strings = {"deploy/alerts.yml", "deploy/dashboard.json", "docs/how-to/monitoring.md"})
    void everyMetricThatIsNamedExists(String file) throws IOException {
        List<String> named = Pattern.compile("steppe_[a-z_]+")
                .matcher(Files.readString(ProcessSandbox.ROOT.resolve(file)))
                .results()
                .map(MatchResult::group)
                .toList();

        String all = scrape(scheduler) + scrape(gateway) + scrape(agent);

        assertThat(named).isNotEmpty().allMatch(name -> all.contains("\n" + name));
    }

    @Test
    void aRequestKeepsItsIdInTheJsonLogsOfEachServiceThatItPasses() {
        ApiTestClient.Reply reply =
                gateway.api().withHeaders(Map.of("X-Request-Id", "follow-me")).request("GET", "/v1/jobs", null);

        assertThat(reply.headers().allValues("X-Request-Id")).containsExactly("follow-me");
        for (LaunchedServer server : List.of(gateway, scheduler)) {
            String line = server.process()
                    .awaitOutput("\"follow-me\"}")
                    .lines()
                    .filter(it -> it.contains("follow-me"))
                    .findFirst()
                    .orElseThrow();
            assertThat(Json.MAPPER.readTree(line).path("request_id").asString()).isEqualTo("follow-me");
        }
    }

    @Test
    void anIdThatIsUnfitForALogIsReplaced() {
        ApiTestClient.Reply reply =
                gateway.api().withHeaders(Map.of("X-Request-Id", "a \"b\"")).request("GET", "/v1/jobs", null);

        assertThat(reply.headers().firstValue("X-Request-Id").orElseThrow()).matches("[0-9a-f]{16}");
    }

    @Test
    void eachServiceSaysThatItIsHealthy() {
        assertThat(List.of(scheduler, gateway, agent))
                .allMatch(
                        it -> it.api().request("GET", "/v1/agent/health", null).status() == 200);
    }

    private static String scrape(LaunchedServer server) {
        return server.api().request("GET", "/metrics", null).text();
    }
}
