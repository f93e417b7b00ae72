package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.client.HttpConnectionPool;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.Pull;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class SecureClusterTest {
    private static final InternalCallAuthHeaders AS_SCHEDULER =
            InternalCallAuthHeaders.scheduler(ProcessSandbox.CLUSTER_SECRET);

    private static SecureCluster cluster;
    private static ManagementTokenClient admin;
    private static String allocation;

    @BeforeAll
    static void start() throws IOException {
        cluster = new SecureCluster();
        admin = cluster.start();
        admin.api().post("/v1/var/nomad/jobs/shop", Map.of("Items", Map.of("key", "of-the-shop")));
        admin.api().register(printing("shop", "nomad/jobs/shop"));
        allocation = admin.api()
                .awaitAllocations("shop", "running", 1)
                .getFirst()
                .path("ID")
                .asString();
    }

    @AfterAll
    static void stop() throws IOException {
        cluster.close();
    }

    @Test
    void theAutoscalerReadsTheAgentsFiguresOverTls() {
        ObjectNode job = TestJobs.service("measured", 1, "exec sleep 600");
        job.withObject("/TaskGroups/0").set("Scaling", Json.MAPPER.readTree("""
                {"Max": 2, "Policy": {"evaluation_interval": "1s",
                 "check": {"memory": {"query": "avg_memory", "strategy": {"target-value": {"target": 1}}}}}}
                """));

        admin.api().register(job);

        admin.api().awaitAllocations("measured", "running", 2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"plan/submit", "evaluation/update", "evaluation/create", "evaluation/ack", "evaluation/nack"})
    void onlyASchedulersCertificateReachesPlansAndEvaluationsWhateverSecretComesWithIt(String route) {
        String path = "/internal/v1/" + route;
        for (ServiceRole other : List.of(ServiceRole.AGENT, ServiceRole.GATEWAY)) {
            assertThat(answer(cluster.inside(other, AS_SCHEDULER), path, "null"))
                    .startsWith("403")
                    .contains("certificate of the scheduler role");
        }
        assertThat(answer(
                        cluster.inside(
                                ServiceRole.AGENT, InternalCallAuthHeaders.joiningAgent(ProcessSandbox.JOIN_TOKEN)),
                        path,
                        "null"))
                .startsWith("403");
        assertThat(answer(
                        cluster.inside(ServiceRole.SCHEDULER, InternalCallAuthHeaders.scheduler("a guess")),
                        path,
                        "null"))
                .startsWith("403");
        assertThat(answer(cluster.inside(ServiceRole.SCHEDULER, AS_SCHEDULER), path, "null"))
                .isEqualTo("400 the request body is null");
    }

    @Test
    void withoutACertificateTheSchedulerAnswersOnlyProbes() throws IOException {
        var trust = cluster.usersTrust();
        try (HttpConnectionPool bare = new HttpConnectionPool(() -> Optional.of(trust));
                InternalHttpResponse health =
                        bare.open(cluster.scheduler, InternalHttpRequest.get("/v1/agent/health"));
                InternalHttpResponse jobs = bare.open(
                        cluster.scheduler,
                        InternalHttpRequest.get("/v1/jobs").header("X-Nomad-Token", admin.secret()))) {
            assertThat(List.of(health.status(), jobs.status())).containsExactly(200, 403);
        }
    }

    @Test
    void anAgentDoesNotTakeAnotherRoleForAScheduler() {
        try (HttpConnectionPool agent =
                new HttpConnectionPool(cluster.transport(ServiceRole.AGENT, ServiceRole.SCHEDULER))) {
            assertThatThrownBy(() -> agent.open(cluster.gateway, InternalHttpRequest.get("/v1/regions")))
                    .hasMessageContaining("scheduler.steppe");
        }
    }

    @Test
    void oneNodeCannotReadAnothersAllocationsOrVariables() {
        String owner =
                admin.api().get("/v1/allocation/" + allocation).path("NodeID").asString();
        String id = UUID.randomUUID().toString();
        String secret = Secrets.random();
        Node node = Node.of(id, "node-2", "dc2", NodeResources.of(new Amount(1_000, 1_024, 1_000), "lo", "127.0.0.1"));
        cluster.inside(ServiceRole.AGENT, InternalCallAuthHeaders.joiningAgent(ProcessSandbox.JOIN_TOKEN))
                .post("/internal/v1/node/register", new NodeRegistration(node, secret, List.of()));
        ApiTestClient other = cluster.inside(ServiceRole.AGENT, InternalCallAuthHeaders.node(id, secret));
        Pull pull = new Pull(List.of(allocation), 0);
        Lookup lookup =
                new Lookup(allocation, "main", List.of(new Lookup.Query(Lookup.Kind.VARIABLE, "nomad/jobs/shop")));

        assertThat(other.post("/internal/v1/node/" + id + "/pull", pull).path("Assignments"))
                .isEmpty();
        assertThat(answer(other, "/internal/v1/node/" + id + "/lookup", lookup))
                .startsWith("404 running allocation not found");
        for (ApiTestClient claiming :
                List.of(other, cluster.inside(ServiceRole.AGENT, InternalCallAuthHeaders.node(owner, secret)))) {
            assertThat(answer(claiming, "/internal/v1/node/" + owner + "/pull", pull))
                    .startsWith("403");
            assertThat(answer(claiming, "/internal/v1/node/" + owner + "/lookup", lookup))
                    .startsWith("403");
            assertThat(claiming.request("GET", "/v1/var/nomad/jobs/shop", null).status())
                    .isEqualTo(403);
        }
    }

    @Test
    void aTemplateReadsAnotherJobsVariableOnlyOnceAPolicyBoundToItsJobGrantsThat() throws IOException {
        admin.api().register(printing("nosy", "nomad/jobs/shop"));
        Waits.until(
                "the refusal",
                () -> admin.api().get("/v1/job/nosy/allocations").toString().contains("Permission denied"));
        assertThat(admin.api().allocations("nosy", "running")).isEmpty();

        Path rules = Files.writeString(
                cluster.sandbox.path("rules.hcl"),
                "namespace \"default\" { variables { path \"nomad/jobs/shop\" { capabilities = [\"read\"] } } }");
        cluster.run(admin.secret(), "acl", "policy", "apply", "-job", "nosy", "shared", rules);
        String id = admin.api()
                .awaitAllocations("nosy", "running", 1)
                .getFirst()
                .path("ID")
                .asString();
        assertThat(admin.api()
                        .request("GET", "/v1/client/fs/cat/" + id + "?path=main/local/value", null)
                        .text())
                .isEqualTo("of-the-shop");
    }

    @Test
    void aFollowedLogEndsWhenItsTokenIsRevoked() throws Exception {
        ManagementTokenClient.Holder reader = admin.tokenThatMay("read-logs");
        try (Stream<String> stream = reader.api()
                .lines("/v1/client/fs/logs/" + allocation + "?task=main&type=stdout&follow=true&plain=true")) {
            Iterator<String> lines = stream.iterator();
            assertThat(lines.next()).isEqualTo("of-the-shop");
            admin.revoke(reader);
            assertThat(CompletableFuture.supplyAsync(lines::hasNext))
                    .failsWithin(Duration.ofMinutes(1))
                    .withThrowableThat()
                    .withCauseInstanceOf(UncheckedIOException.class);
        }
    }

    @Test
    void anActionIsListedAndRunsOnlyForWhoMayExec() {
        ObjectNode job = TestJobs.service("tended", 1, "exec sleep 600");
        job.putObject("UI")
                .put("Description", "A \u001b[2Jshop")
                .putArray("Links")
                .addObject()
                .put("Label", "Docs")
                .put("URL", "https://example.test");
        job.withObject("/TaskGroups/0/Tasks/0")
                .putArray("Actions")
                .addObject()
                .put("Name", "greet")
                .put("Command", "/bin/sh")
                .putArray("Args")
                .add("-c")
                .add("echo from $NOMAD_TASK_NAME; exit 3");
        admin.api().register(job);
        admin.api().awaitAllocations("tended", "running", 1);
        String reader = admin.tokenThatMay("read-job").secret();

        LaunchedProcess status = cluster.steppe(reader, "job", "status", "tended");
        LaunchedProcess refused = cluster.steppe(reader, "job", "action", "-job", "tended", "greet");
        LaunchedProcess allowed = cluster.steppe(
                admin.tokenThatMay("read-job", "alloc-exec", "alloc-node-exec").secret(),
                "job",
                "action",
                "-job",
                "tended",
                "-i=false",
                "greet");

        assertThat(status.awaitExit()).isZero();
        assertThat(status.output())
                .contains("A ?[2Jshop", "Docs   https://example.test", "greet  web    main  /bin/sh");
        assertThat(refused.awaitExit()).isOne();
        assertThat(refused.output()).contains("Permission denied", "alloc-exec");
        assertThat(allowed.awaitExit()).isEqualTo(3);
        assertThat(allowed.output()).contains("from main");
    }

    @Test
    void execOnTheNodeNeedsItsOwnCapabilityAndEndsWhenThatIsTakenAway() {
        ManagementTokenClient.Holder holder = admin.tokenThatMay("read-job", "alloc-exec");
        assertThat(holder.api()
                        .request("GET", "/v1/client/allocation/" + allocation + "/exec?task=main", null)
                        .text())
                .contains("alloc-node-exec");
        LaunchedProcess refused = cluster.steppe(holder.secret(), "alloc", "exec", allocation, "/bin/true");
        assertThat(refused.awaitExit()).isOne();
        assertThat(refused.output()).contains("Permission denied", "alloc-node-exec");

        holder = admin.tokenThatMay("read-job", "alloc-exec", "alloc-node-exec");
        LaunchedProcess session = cluster.steppe(
                holder.secret(), "alloc", "exec", allocation, "/bin/sh", "-c", "echo inside; exec sleep 600");
        session.awaitOutput("inside");
        admin.api()
                .post(
                        "/v1/acl/policy/" + holder.name(),
                        Map.of("Rules", "namespace \"default\" { policy = \"write\" }"));
        assertThat(session.awaitExit()).isNotZero();
        assertThat(session.output()).contains("Permission denied");
    }

    /** Each cell is what register and scale both answer: without an override, with one that is not allowed, and with one that is. */
    @ParameterizedTest
    @CsvSource({"advisory, 200, 403, 200", "soft-mandatory, 400, 403, 200", "hard-mandatory, 400, 403, 400"})
    void eachLevelHoldsForRegisterAndScale(String level, int plain, int unauthorised, int overridden) {
        admin.api()
                .post(
                        "/v1/sentinel/policy/" + level,
                        Map.of(
                                "EnforcementLevel",
                                level,
                                "Policy",
                                "job.ID != '" + level + "' || job.TaskGroups.all(g, g.Count <= 3)"));
        ApiTestClient submitter = admin.tokenThatMay("submit-job").api();
        ApiTestClient overrider =
                admin.tokenThatMay("submit-job", "sentinel-override").api();
        for (boolean scale : List.of(false, true)) {
            assertBreaking(level, scale, overrider, false, plain);
            assertBreaking(level, scale, submitter, true, unauthorised);
            assertBreaking(level, scale, overrider, true, overridden);
        }
    }

    @Test
    void renewedCertificatesAreServedAndUsedWithoutARestart() throws IOException {
        Certificate atGateway = certificateAt(cluster.gateway);
        Certificate atScheduler = certificateAt(cluster.scheduler);
        cluster.run("", "tls", "renew", "-dir", cluster.certificates);
        Waits.until(
                "the gateway's new certificate",
                () -> certificateAt(cluster.gateway),
                shown -> !shown.equals(atGateway));
        Waits.until(
                "the scheduler's new certificate",
                () -> certificateAt(cluster.scheduler),
                shown -> !shown.equals(atScheduler));
        assertThat(cluster.run(admin.secret(), "alloc", "exec", allocation, "/bin/echo", "still here"))
                .contains("still here");
    }

    private static void assertBreaking(String policy, boolean scale, ApiTestClient api, boolean override, int status) {
        assertThat(api.register(unplaceable(policy, 3)).path("Warnings").asString())
                .isEmpty();
        String answer = scale
                ? answer(
                        api,
                        "/v1/job/" + policy + "/scale",
                        Map.of("Count", 4, "Target", Map.of("Group", "web"), "PolicyOverride", override))
                : answer(api, "/v1/jobs", Map.of("Job", unplaceable(policy, 4), "PolicyOverride", override));
        assertThat(answer).startsWith(status + " ");
        if (status != 403) {
            assertThat(answer.replace("\\", "")).contains("policy \"" + policy + "\" failed");
        }
        assertThat(admin.api()
                        .get("/v1/job/" + policy)
                        .at("/TaskGroups/0/Count")
                        .asInt())
                .isEqualTo(status == 200 ? 4 : 3);
    }

    private static ObjectNode unplaceable(String id, int count) {
        ObjectNode job = TestJobs.service(id, count, "true");
        job.putArray("Datacenters").add("nowhere");
        return job;
    }

    private static ObjectNode printing(String id, String variable) {
        ObjectNode job = TestJobs.service(id, 1, "cat local/value; echo; exec sleep 600");
        job.withArray("/TaskGroups/0/Tasks/0/Templates")
                .addObject()
                .put("DestPath", "local/value")
                .put("EmbeddedTmpl", "{{ with nomadVar \"" + variable + "\" }}{{ .key }}{{ end }}");
        return job;
    }

    private static String answer(ApiTestClient api, String path, Object body) {
        ApiTestClient.Reply reply = api.request("POST", path, body);
        return reply.status() + " " + reply.text();
    }

    private static Certificate certificateAt(URI address) throws IOException {
        try (SSLSocket socket = (SSLSocket)
                cluster.usersTrust().getSocketFactory().createSocket(address.getHost(), address.getPort())) {
            return socket.getSession().getPeerCertificates()[0];
        }
    }
}
