package dev.steppe.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.Limits;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.Reports;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.TestJobs;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A scheduler, a gateway and an agent, each a process of its own. The agent is set up by its environment alone. */
class SeparateServicesTest {
    private static final ProcessSandbox SANDBOX = new ProcessSandbox();
    private static LaunchedServer scheduler;
    private static ApiTestClient api;
    private static String nodeId;

    @BeforeAll
    static void start() {
        scheduler = SANDBOX.scheduler(ProcessSandbox.freePort());
        LaunchedServer gateway = SANDBOX.gateway(ProcessSandbox.freePort(), List.of(scheduler.uri()));
        LaunchedProcess agent = SANDBOX.steppeWith(
                Map.of(
                        "STEPPE_JOIN_TOKEN", ProcessSandbox.JOIN_TOKEN,
                        "STEPPE_SCHEDULERS", scheduler.uri().toString(),
                        "STEPPE_DATA_DIR", SANDBOX.path("agent").toString(),
                        "STEPPE_PORT", "0",
                        "STEPPE_NAME", "from-the-environment",
                        "STEPPE_META", "rack=r1,Zone=z2",
                        "STEPPE_RAW_EXEC", "true"),
                "agent");
        api = gateway.awaitLeader().api();
        agent.await("the node", () -> !api.get("/v1/nodes").isEmpty());
        nodeId = api.get("/v1/nodes").at("/0/ID").asString();
    }

    @AfterAll
    static void stop() throws IOException {
        SANDBOX.close();
    }

    @Test
    void aJobRunsAndAGuardedRequestScalesItOnce() {
        long index = api.register(TestJobs.service("web", 1, "exec sleep 600"))
                .path("JobModifyIndex")
                .asLong();
        api.awaitAllocations("web", "running", 1);

        api.post("/v1/job/web/scale", TestJobs.scaleTo(2, index));

        assertThat(api.request("POST", "/v1/job/web/scale", TestJobs.scaleTo(3, index))
                        .status())
                .isEqualTo(409);
        api.awaitAllocations("web", "running", 2);
    }

    @Test
    void everyFlagIsAlsoAnEnvironmentVariable() {
        JsonNode node = api.get("/v1/node/" + nodeId);

        assertThat(node.path("Name").asString()).isEqualTo("from-the-environment");
        assertThat(node.at("/Meta/Zone").asString()).isEqualTo("z2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"evaluation/dequeue", "evaluation/update", "evaluation/create", "plan/submit"})
    void onlyASchedulerMayTouchEvaluationsAndPlans(String route) {
        String path = "/internal/v1/" + route;
        for (InternalCallAuthHeaders other : List.of(
                InternalCallAuthHeaders.none(),
                InternalCallAuthHeaders.gateway(ProcessSandbox.CLUSTER_SECRET),
                InternalCallAuthHeaders.joiningAgent(ProcessSandbox.JOIN_TOKEN),
                InternalCallAuthHeaders.scheduler(ProcessSandbox.JOIN_TOKEN),
                registerANode())) {
            assertThat(as(other).request("POST", path, "{").status()).isEqualTo(403);
        }
        InternalCallAuthHeaders real = InternalCallAuthHeaders.scheduler(ProcessSandbox.CLUSTER_SECRET);
        assertThat(as(real).request("POST", path, "{").text()).contains("malformed");
        assertThat(api.withHeaders(real.headers()).request("POST", path, "{").status())
                .as("through the gateway")
                .isEqualTo(404);
    }

    @Test
    void anAgentCannotReportForAnotherNode() {
        String path = "/internal/v1/node/" + nodeId + "/report";
        Reports reports = new Reports(Map.of(UUID.randomUUID().toString(), AllocationReport.NONE));

        for (InternalCallAuthHeaders other : List.of(
                registerANode(),
                InternalCallAuthHeaders.node(nodeId, "a guess"),
                InternalCallAuthHeaders.joiningAgent(ProcessSandbox.JOIN_TOKEN))) {
            assertThat(as(other).request("POST", path, reports).status()).isEqualTo(403);
        }
    }

    @Test
    void anInvalidJobIsRefusedWithEachProblemUnderItsPath() {
        ObjectNode job = TestJobs.service("invalid", -1, "true");
        ((ObjectNode) job.at("/TaskGroups/0/Tasks/0/Config")).put("comand", "x");

        ApiTestClient.Reply reply = api.request("POST", "/v1/jobs", Map.of("Job", job));

        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.text())
                .containsOnlyOnce("TaskGroups[0].Count")
                .containsOnlyOnce("did you mean \"command\"")
                .contains("TaskGroups[0].Tasks[0].Config");
        assertThat(api.request("GET", "/v1/job/invalid", null).status()).isEqualTo(404);
    }

    @Test
    void anUnknownKeyComesBackAsAWarning() {
        JsonNode reply = api.register(TestJobs.service("warned", 0, "true").put("Prioritty", 1));

        assertThat(reply.path("Warnings").asString()).contains("Prioritty");
    }

    @Test
    void aMalformedOrOversizedBodyIsRefused() {
        assertThat(api.request("POST", "/v1/jobs", "{\"Job\": ").status()).isEqualTo(400);
        assertThat(api.request("POST", "/v1/jobs", "[".repeat(100_000)).status())
                .isEqualTo(400);
        assertThat(api.request("POST", "/v1/jobs", new byte[Limits.BODY_BYTES + 1])
                        .status())
                .isEqualTo(413);
    }

    @ParameterizedTest
    @CsvSource({
        "scheduler --port 0 --data-dir refused, STEPPE_CLUSTER_SECRET",
        "gateway --port 0 --schedulers URL, STEPPE_CLUSTER_SECRET",
        "agent --port 0 --data-dir refused --schedulers URL, STEPPE_JOIN_TOKEN"
    })
    void aServiceRefusesToStartWithoutItsSecret(String command, String variable) {
        Object[] args = command.replace("URL", scheduler.uri().toString()).split(" ");

        assertThat(SANDBOX.steppeWith(Map.of(), args).awaitOneLineFailure()).contains(variable + " is not set");
    }

    @Test
    void aTakenPortIsOneLine() {
        int taken = scheduler.uri().getPort();

        assertThat(SANDBOX.gateway(taken, List.of(scheduler.uri())).process().awaitOneLineFailure())
                .contains("port " + taken);
    }

    private static ApiTestClient as(InternalCallAuthHeaders credential) {
        return scheduler.api().withHeaders(credential.headers());
    }

    /** A node in a datacenter that no job here uses. */
    private static InternalCallAuthHeaders registerANode() {
        String id = UUID.randomUUID().toString();
        String secret = Secrets.random();
        Node node = Node.of(id, id, "elsewhere", NodeResources.of(new Amount(1, 1, 1), "lo", "127.0.0.1"));
        as(InternalCallAuthHeaders.joiningAgent(ProcessSandbox.JOIN_TOKEN))
                .post("/internal/v1/node/register", new NodeRegistration(node, secret, List.of()));
        return InternalCallAuthHeaders.node(id, secret);
    }
}
