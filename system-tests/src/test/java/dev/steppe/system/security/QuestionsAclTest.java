package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.RunningService;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Explain and what-if through a gateway, on one node that is too small for the jobs. */
class QuestionsAclTest {
    private static final String EXPLAIN = "/v1/steppe/job/huge/explain";
    private static final String WHAT_IF = "/v1/steppe/what-if";
    private static final String NODE_READ = "node { policy = \"read\" }\n";

    private static InProcessServices services;
    private static ManagementTokenClient admin;
    private static JsonNode node;

    @BeforeAll
    static void start(@TempDir Path home) {
        services = new InProcessServices(home);
        RunningService scheduler = services.scheduler("--acl");
        admin = ManagementTokenClient.bootstrap(
                new ApiTestClient(services.gateway(scheduler, "--acl").uri()));
        services.agent(scheduler, "--raw-exec");
        node = admin.api().get("/v1/nodes").path(0);
        admin.api().post("/v1/namespace/prod", Map.of());
        for (String namespace : List.of("default", "prod")) {
            ObjectNode job = TestJobs.service("huge", 1, "true").put("Namespace", namespace);
            job.withObject("/TaskGroups/0/Tasks/0/Resources").put("MemoryMB", 100_000_000);
            admin.api().register(job);
        }
    }

    @AfterAll
    static void stop() {
        services.close();
    }

    @Test
    void explainNeedsTheJobAndNamesNodesOnlyToThoseWhoMayReadThem() {
        ApiTestClient reader = admin.tokenThatMay("read-job").api();

        assertThat(reader.request("GET", EXPLAIN + "?namespace=prod", null).status())
                .isEqualTo(403);
        assertThat(reader.get(EXPLAIN).toString())
                .contains("a node ", "lacks")
                .doesNotContain(
                        node.path("ID").asString(), '"' + node.path("Name").asString());
        assertThat(admin.api().get(EXPLAIN).at("/Groups/0/NearestMisses/0/NodeID"))
                .isEqualTo(node.path("ID"));
    }

    @Test
    void explainTellsOfADeniedRead() {
        ObjectNode job = TestJobs.service("nosy", 1, "exec sleep 600");
        job.withObject("/TaskGroups/0/Tasks/0")
                .putArray("Templates")
                .addObject()
                .put("DestPath", "local/x")
                .put("EmbeddedTmpl", "{{ with nomadVar \"nomad/jobs/other\" }}{{ .a }}{{ end }}");
        admin.api().register(job);

        assertThat(problemOf("nosy", "denied-read").path("Text").asString()).contains("nomad/jobs/other");
        remove("nosy");
    }

    @Test
    void explainShowsLogLinesOnlyToThoseWhoMayReadLogs() {
        ObjectNode job = TestJobs.batch("noisy", 1, "echo confidential >&2; exit 3");
        admin.api().register(job);

        assertThat(problemOf("noisy", "crashing").path("ExitCode").asInt()).isEqualTo(3);
        Waits.until(
                "the log",
                () -> problemOf("noisy", "crashing").path("Stderr").toString().contains("confidential"));
        assertThat(admin.tokenThatMay("read-job")
                        .api()
                        .get("/v1/steppe/job/noisy/explain")
                        .toString())
                .contains("lacks read-logs")
                .doesNotContain("confidential");
        remove("noisy");
    }

    /** A task's secrets directory is a mount until the task has ended, and would outlive the test's directory. */
    private static void remove(String job) {
        admin.api().call("DELETE", "/v1/job/" + job + "?purge=true", null);
        Waits.until(
                "its allocations to end",
                () -> admin.api().get("/v1/allocations").findValuesAsString("ClientStatus").stream()
                        .noneMatch(List.of("pending", "running")::contains));
    }

    private static JsonNode problemOf(String job, String kind) {
        return Waits.until(
                kind,
                () -> admin.api().get("/v1/steppe/job/" + job + "/explain").at("/Problems/0"),
                it -> it.path("Kind").asString("").equals(kind));
    }

    @Test
    void whatIfNeedsTheNodesAndOnlyCountsTheJobsThatTheTokenMayNotRead() {
        Map<String, ?> drain = Map.of("Drain", Map.of("NodeIDs", List.of(node.path("ID"))));
        ApiTestClient operator = admin.tokenFor(NODE_READ + "namespace \"default\" { policy = \"read\" }")
                .api();

        JsonNode forecast = operator.post(WHAT_IF, drain);

        assertThat(forecast.at("/Totals/NoRoom").asInt()).isEqualTo(2);
        assertThat(forecast.path("Hidden").asInt()).isEqualTo(1);
        assertThat(forecast.toString()).contains("huge").doesNotContain("prod");
        assertThat(admin.tokenThatMay("read-job")
                        .api()
                        .request("POST", WHAT_IF, drain)
                        .status())
                .isEqualTo(403);
        assertThat(admin.api().get("/v1/nodes").at("/0/SchedulingEligibility").asString())
                .isEqualTo("eligible");
    }

    @Test
    void aRebalanceIsPreviewedByReadersOfNodesAndStartedByWriters() {
        String path = "/v1/steppe/rebalance";
        ApiTestClient reader = admin.tokenFor(NODE_READ).api();
        ApiTestClient writer = admin.tokenFor("node { policy = \"write\" }").api();

        assertThat(reader.post(path, Map.of("DryRun", true)).path("DryRun").asBoolean())
                .isTrue();
        assertThat(reader.request("POST", path, Map.of()).status()).isEqualTo(403);
        assertThat(reader.request("DELETE", path, null).status()).isEqualTo(403);
        assertThat(writer.post(path, Map.of()).path("Status").asString()).isEqualTo("complete");
    }

    @Test
    void aScaleIsTriedOnlyWhereTheTokenMayScale() {
        ApiTestClient scaler = admin.tokenFor(NODE_READ + "namespace \"default\" { policy = \"scale\" }")
                .api();
        Map<String, ?> scale = Map.of("Scale", List.of(Map.of("JobID", "huge", "Count", 5)));

        assertThat(scaler.post(WHAT_IF, scale).at("/Totals/NewlyNoRoom").asInt())
                .isEqualTo(4);
        assertThat(scaler.request("POST", WHAT_IF + "?namespace=prod", scale).status())
                .isEqualTo(403);
        assertThat(admin.api().get("/v1/job/huge").at("/TaskGroups/0/Count").asInt())
                .isEqualTo(1);
    }
}
