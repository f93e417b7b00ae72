package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.hashicorp.nomad.apimodel.AllocationListStub;
import com.hashicorp.nomad.apimodel.Job;
import com.hashicorp.nomad.javasdk.NomadApiClient;
import com.hashicorp.nomad.javasdk.NomadApiConfiguration;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.kit.RunningService;
import dev.steppe.model.ErrorDetail;
import dev.steppe.model.json.Json;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What Nomad's own clients and dashboards rely on, in one cluster with ACLs on. */
class NomadClientsTest {
    private static final String MISSING = "00000000-1111-2222-3333-444444444444";

    private static InProcessServices services;
    private static RunningService agent;
    private static RunningService gateway;
    private static ApiTestClient api;
    private static ManagementTokenClient admin;
    private static JsonNode token;
    private static JsonNode allocation;

    @BeforeAll
    static void runAJob(@TempDir Path home) {
        services = new InProcessServices(home);
        RunningService scheduler = services.scheduler("--acl");
        gateway = services.gateway(scheduler, "--acl");
        agent = services.agent(scheduler, "--raw-exec");
        admin = ManagementTokenClient.bootstrap(new ApiTestClient(gateway.uri()));
        api = admin.api();
        token = api.get("/v1/acl/token/self");
        api.register(TestJobs.service("web", 1, "echo hello; exec sleep 600"));
        allocation = api.awaitAllocations("web", "running", 1).getFirst();
    }

    @AfterAll
    static void stop() {
        agent.bean(AllocationManager.class).suspend();
        services.close();
    }

    @Test
    void theJavaSdkReadsEditsAndRegistersAJobAndReadsItsLogs() throws Exception {
        api.register(TestJobs.batch("greet", 0, "echo \"$GREETING\""));
        try (NomadApiClient sdk = new NomadApiClient(new NomadApiConfiguration.Builder()
                .setAddress(gateway.uri().toString())
                .setAuthToken(token.path("SecretID").asString())
                .build())) {
            Job job = sdk.getJobsApi().info("greet").getValue();
            sdk.getJobsApi().register(job);
            assertThat(api.get("/v1/job/greet").path("Version").asInt()).isZero();

            job.getTaskGroups().getFirst().setCount(1).getTasks().getFirst().addEnv("GREETING", "from the SDK");
            sdk.getJobsApi().register(job);
            api.awaitAllocations("greet", "complete", 1);

            AllocationListStub ran =
                    sdk.getJobsApi().allocations("greet").getValue().getFirst();
            try (InputStream log =
                    sdk.lookupClientApiByNodeId(ran.getNodeId()).logs(ran.getId(), "main", false, "stdout")) {
                assertThat(log).hasContent("from the SDK\n");
            }
        }
    }

    @Test
    void anAbsentBlockIsNullWhereverAJobIsShown() {
        for (JsonNode job : List.of(
                api.get("/v1/job/web"),
                api.get("/v1/job/web/versions").at("/Versions/0"),
                api.get("/v1/allocation/" + allocation.path("ID").asString()).path("Job"))) {
            JsonNode task = job.at("/TaskGroups/0/Tasks/0");
            assertThat(List.of(task.path("Vault"), task.path("CSIPluginConfig")))
                    .allMatch(JsonNode::isNull);
            assertThat(task.path("Config").has("command")).isTrue();
            assertThat(task.path("Meta").isObject()).isTrue();
            assertThat(job.path("NomadTokenID")).isEqualTo(token.path("AccessorID"));
        }
    }

    @Test
    void aSysbatchJobThatIsSentBackAsItWasReadMakesNoVersion() {
        ObjectNode job = TestJobs.batch("sweep", 1, "true").put("Type", "sysbatch");
        job.withObject("/TaskGroups/0").remove("ReschedulePolicy");
        api.register(job);
        JsonNode read = api.get("/v1/job/sweep");

        api.register(read);

        assertThat(List.of(
                        read.at("/Update/MaxParallel"),
                        read.at("/TaskGroups/0/ReschedulePolicy/Attempts"),
                        api.get("/v1/job/sweep").path("Version")))
                .map(JsonNode::toString)
                .containsOnly("0");
    }

    @ParameterizedTest
    @CsvSource({
        "job/@, job",
        "job/@/versions, job versions",
        "allocation/@, alloc",
        "client/fs/ls/@, alloc",
        "node/@, node",
        "evaluation/@, eval",
        "deployment/@, deployment",
        "var/@, variable"
    })
    void aMissingObjectHasNomadsWholeTextAndItsNameInAHeader(String route, String what) {
        ApiTestClient.Reply reply = api.request("GET", "/v1/" + route.replace("@", MISSING), null);

        assertThat(reply.text()).isEqualTo(what + " not found");
        assertThat(ErrorDetail.messageOf(
                        reply.text(),
                        reply.headers().firstValue(ErrorDetail.HEADER).orElseThrow()))
                .startsWith(what + " not found: ")
                .contains(MISSING);
    }

    @Test
    void aStoppedJobGetsAnEventOnceItsEvaluationHasEnded() throws Exception {
        api.register(TestJobs.service("idle", 0, "true"));
        Waits.until(
                "the job to be dead",
                () -> api.get("/v1/job/idle").path("Status").asString().equals("dead"));
        long stopped =
                api.call("DELETE", "/v1/job/idle", null).path("JobModifyIndex").asLong();

        try (Stream<String> lines = api.lines("/v1/event/stream?topic=Job:idle&index=" + stopped)) {
            assertThat(lines.limit(3)
                            .flatMap(line ->
                                    Json.MAPPER.readTree(line).path("Events").valueStream())
                            .map(event -> event.path("Type").asString() + " "
                                    + event.at("/Payload/Job/Status").asString()))
                    .containsExactly("JobDeregistered dead", "EvaluationUpdated dead");
        }
    }

    @Test
    void anAgentServesReadsOnlyToATokenThatMayMakeThem() {
        String address = api.get("/v1/node/" + allocation.path("NodeID").asString())
                .path("HTTPAddr")
                .asString();
        ApiTestClient direct = new ApiTestClient(URI.create("http://" + address));
        ApiTestClient reader = ManagementTokenClient.with(
                direct, admin.tokenThatMay("read-logs").secret());
        ApiTestClient manager =
                ManagementTokenClient.with(direct, token.path("SecretID").asString());
        String id = allocation.path("ID").asString();

        Waits.until("the log", () -> reader.request("GET", logs(), null).text().equals("hello\n"));
        assertThat(direct.request("GET", logs(), null).status()).isEqualTo(403);
        assertThat(reader.request("GET", "/v1/client/fs/ls/" + id, null).status())
                .isEqualTo(403);
        assertThat(manager.request("GET", "/v1/client/allocation/" + id + "/gc", null)
                        .status())
                .isEqualTo(403);
        assertThat(manager.request("PUT", "/v1/client/allocation/" + id + "/restart", Map.of())
                        .status())
                .isEqualTo(403);
        assertThat(ManagementTokenClient.with(
                                new ApiTestClient(URI.create(
                                        "http://localhost:" + agent.uri().getPort())),
                                token.path("SecretID").asString())
                        .request("GET", logs(), null)
                        .status())
                .isEqualTo(403);
    }

    @Test
    @Timeout(60)
    void aStreamFromAnAgentEndsWhenItsTokenIsRevoked() throws Exception {
        ManagementTokenClient.Holder holder = admin.tokenThatMay("read-logs");
        try (Stream<String> lines = ManagementTokenClient.with(new ApiTestClient(agent.uri()), holder.secret())
                .lines(logs() + "&follow=true")) {
            Iterator<String> followed = lines.iterator();
            assertThat(followed.next()).isEqualTo("hello");

            admin.revoke(holder);

            assertThatThrownBy(followed::hasNext).isInstanceOf(UncheckedIOException.class);
        }
    }

    @Test
    void nomadsMetricsAreOnItsRouteAlone() {
        ObjectNode big = TestJobs.service("big", 3, "true");
        big.withObject("/TaskGroups/0/Tasks/0/Resources").put("MemoryMB", 1_000_000);
        api.register(big);
        ApiTestClient node = new ApiTestClient(agent.uri());

        String server = Waits.until(
                "a blocked evaluation", () -> scrape(api), text -> text.contains("blocked_evals_job_memory"));

        assertThat(server)
                .containsPattern("nomad_nomad_blocked_evals_job_memory\\{.*job=\"big\".*} 3000000.0\n")
                .containsPattern("nomad_nomad_job_summary_running\\{.*job=\"web\".*} 1.0\n");
        assertThat(scrape(node))
                .contains("\nnomad_client_host_memory_total{", "node_scheduling_eligibility=\"eligible\"")
                .containsPattern("nomad_client_allocs_cpu_allocated\\{alloc_id=\""
                        + allocation.path("ID").asString() + "\".*} 20.0\n");
        assertThat(node.request("GET", "/metrics", null).text())
                .contains("steppe_node_")
                .doesNotContain("nomad_");
        JsonNode failure = api.get("/v1/evaluations?status=blocked&job=big")
                .at("/0/FailedTGAllocs")
                .iterator()
                .next();
        assertThat(failure.at("/ResourcesExhausted/main/MemoryMB").asInt()).isEqualTo(1_000_000);
    }

    @Test
    void aPolicyThatCouldOnlyBeASlipIsRefused() {
        String path = "namespace \"default\" {\n variables {\n path \"%s\" { capabilities = [\"read\"] }\n }\n}";
        assertThat(applyPolicy("").status()).isEqualTo(200);
        assertThat(applyPolicy(path.formatted("team/*")).status()).isEqualTo(200);

        assertThat(applyPolicy(path.formatted("/team/*")).text()).contains("remove the leading slash");
        assertThat(applyPolicy(path.formatted("team/a b")).text()).contains("can match no variable");
        assertThat(applyPolicy(path.formatted("team//*")).text()).contains("can match no variable");
        assertThat(applyPolicy("# nothing\n").text()).contains("the new rules are empty");
        assertThat(api.get("/v1/acl/policy/team").path("Rules").asString()).isEqualTo(path.formatted("team/*"));
    }

    private static ApiTestClient.Reply applyPolicy(String rules) {
        return api.request("PUT", "/v1/acl/policy/team", Map.of("Name", "team", "Rules", rules));
    }

    private static String logs() {
        return "/v1/client/fs/logs/" + allocation.path("ID").asString() + "?task=main&type=stdout&plain=true";
    }

    private static String scrape(ApiTestClient service) {
        return service.request("GET", "/v1/metrics?format=prometheus", null).text();
    }
}
