package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.contentOf;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.kit.RunningService;
import dev.steppe.model.protocol.IdentityTokenRequest;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

/** The tokens of tasks, on one cluster with ACLs on. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class WorkloadIdentityTest {
    private static final String ISSUER = "https://steppe.example.com";

    private static InProcessServices services;
    private static Path home;
    private static RunningService scheduler;
    private static RunningService agent;
    private static ApiTestClient anonymous;
    private static ApiTestClient admin;
    private static String firstKeys;

    @BeforeAll
    static void start(@TempDir Path temp) {
        home = temp.resolve("longer-than-the-path-of-a-socket-".repeat(4));
        services = new InProcessServices(home);
        scheduler = services.scheduler(
                "--acl",
                "--oidc-issuer",
                ISSUER,
                "--audit-log",
                temp.resolve("audit.log").toString());
        anonymous = new ApiTestClient(services.gateway(scheduler, "--acl").uri());
        firstKeys = anonymous.get("/.well-known/jwks.json").toString();
        agent = services.agent(scheduler, "--raw-exec");
        admin = ManagementTokenClient.bootstrap(anonymous).api();
    }

    @AfterAll
    static void stop() {
        agent.bean(AllocationManager.class).suspend();
        services.close();
    }

    @Test
    @Order(1) // before any rotation
    void aTokenNamesItsTaskAndIsVerifiedByTheKeysThatWerePublishedBeforeAnyJob() throws Exception {
        String allocation = run(TestJobs.service("named", 1, "exec sleep 600"));

        SignedJWT jwt = SignedJWT.parse(sign(allocation, "vault.io", Duration.ofMinutes(5)));

        var key = JWKSet.parse(firstKeys).getKeyByKeyId(jwt.getHeader().getKeyID());
        assertThat(key.isPrivate()).isFalse();
        assertThat(jwt.verify(new RSASSAVerifier(key.toRSAKey()))).isTrue();
        JWTClaimsSet claims = jwt.getJWTClaimsSet();
        assertThat(claims.getClaims())
                .containsEntry("iss", ISSUER)
                .containsEntry("sub", "global:default:named:web:main:test")
                .containsEntry("aud", List.of("vault.io"))
                .containsEntry("nomad_namespace", "default")
                .containsEntry("nomad_job_id", "named")
                .containsEntry("nomad_task_group", "web")
                .containsEntry("nomad_task", "main")
                .containsEntry("nomad_allocation_id", allocation);
        assertThat(claims.getIssueTime()
                        .toInstant()
                        .until(claims.getExpirationTime().toInstant()))
                .hasMinutes(5);
        assertThat(anonymous
                        .get("/.well-known/openid-configuration")
                        .path("jwks_uri")
                        .asString())
                .isEqualTo(ISSUER + "/.well-known/jwks.json");

        end("named");
        assertThatThrownBy(() -> sign(allocation, "vault.io", Duration.ZERO))
                .hasMessageContaining("running allocation not found");
    }

    @Test
    void forgedUnsignedExpiredAndWrongAudienceTokensAreRefusedAndNeverQuoted() throws Exception {
        String allocation = run(withToken("refusals", "exec sleep 600"));
        String good = tokenOf(allocation);
        SignedJWT real = SignedJWT.parse(good);
        SignedJWT forged = new SignedJWT(real.getHeader(), real.getJWTClaimsSet());
        forged.sign(new RSASSASigner(new RSAKeyGenerator(2048).generate()));
        SignedJWT symmetric = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.HS256)
                        .keyID(real.getHeader().getKeyID())
                        .build(),
                real.getJWTClaimsSet());
        symmetric.sign(new MACSigner(anonymous.get("/.well-known/jwks.json").toString()));
        String otherTask = new JWTClaimsSet.Builder(real.getJWTClaimsSet())
                .claim("nomad_task", "other")
                .build()
                .toPayload()
                .toBase64URL()
                .toString();
        Map<String, String> reasons = Map.of(
                forged.serialize(),
                "has a wrong signature",
                symmetric.serialize(),
                "has a wrong signature",
                good.replace(real.getParsedParts()[1].toString(), otherTask),
                "has a wrong signature",
                new PlainJWT(real.getJWTClaimsSet()).serialize(),
                "is not a signed JWT",
                good.substring(0, good.lastIndexOf('.') + 1),
                "is not a signed JWT",
                "bnVsbA.e30.AA",
                "is not a signed JWT",
                sign(allocation, "nomadproject.io", Duration.ofNanos(1)),
                "has expired",
                sign(allocation, "vault.io", Duration.ofHours(1)),
                "is for another audience than nomadproject.io");

        assertThat(servicesWith(good)).startsWith("200");
        reasons.forEach((token, reason) -> {
            String refusal = "Permission denied: the workload identity token " + reason;
            assertThat(servicesWith(token)).startsWith("403 Permission denied");
            assertThat(overSocket(allocation, "GET /v1/agent/health", token, ""))
                    .startsWith("HTTP/1.1 403")
                    .contains(refusal)
                    .doesNotContain(token);
        });
        assertThat(List.of(
                        Files.readString(home.resolveSibling("audit.log")),
                        admin.get("/v1/allocation/" + allocation).toString(),
                        admin.request("GET", "/v1/metrics", null).text()))
                .noneMatch(text -> text.contains("eyJ"));
    }

    @Test
    @Order(2) // while no other task has a token
    void theKeyOfAConsulBlocksTokenIsInUseToo() throws Exception {
        ObjectNode job = TestJobs.service("consul-block", 1, "exec sleep 600");
        job.withObject("/TaskGroups/0/Tasks/0/Consul");
        String allocation = run(job);
        String key = SignedJWT.parse(Files.readString(secretsOf(allocation).resolve("consul_token")))
                .getHeader()
                .getKeyID();
        admin.post("/v1/operator/keyring/rotate", null);

        assertThat(admin.request("DELETE", "/v1/operator/keyring/key/" + key, null)
                        .text())
                .contains(allocation);
        end("consul-block");
        admin.call("DELETE", "/v1/operator/keyring/key/" + key, null);
    }

    @Test
    void aRotationLeavesTokensValidAndOnlyForceRemovesAKeyInUse() throws Exception {
        String old = tokenOf(run(withToken("before", "exec sleep 600")));
        String oldKey = SignedJWT.parse(old).getHeader().getKeyID();
        String route = "/v1/operator/keyring/key/" + oldKey;
        assertThat(admin.request("DELETE", route, null).text()).contains("rotate first");

        String newKey =
                admin.post("/v1/operator/keyring/rotate", null).at("/Key/KeyID").asString();

        String fresh = tokenOf(run(withToken("after", "exec sleep 600")));
        assertThat(SignedJWT.parse(fresh).getHeader().getKeyID()).isEqualTo(newKey);
        assertThat(anonymous.get("/.well-known/jwks.json").findValuesAsString("kid"))
                .containsExactly(newKey, oldKey);
        assertThat(admin.get("/v1/operator/keyring/keys").findValuesAsString("State"))
                .containsExactly("active", "inactive");
        assertThat(servicesWith(old)).startsWith("200");
        assertThat(admin.request("DELETE", route, null).text()).contains("may hold a token");

        admin.call("DELETE", route + "?force", null);

        assertThat(servicesWith(old)).startsWith("403");
        assertThat(servicesWith(fresh)).startsWith("200");
    }

    @Test
    void theSocketServesThisNodeByPolicyAndOutlivesTheAgent() {
        String allocation = run(withToken("meta", "exec sleep 600"));
        String token = tokenOf(allocation);
        String meta = "{\"Meta\": {\"example\": \"hello\"}}";
        assertThat(overSocket(allocation, "POST /v1/client/metadata", token, meta))
                .startsWith("HTTP/1.1 403");
        admin.post(
                "/v1/acl/policy/meta",
                Map.of(
                        "Rules",
                        "node { policy = \"write\" }",
                        "JobACL",
                        Map.of("Namespace", "default", "JobID", "meta")));

        agent.close();
        agent = services.agent(scheduler, "--raw-exec");

        Waits.until(
                "the new agent's socket",
                () -> overSocket(allocation, "POST /v1/client/metadata", token, meta),
                reply -> reply.startsWith("HTTP/1.1 200"));
        assertThat(overSocket(allocation, "GET /v1/client/metadata", token, "")).contains("\"example\":\"hello\"");
        assertThat(overSocket(allocation, "POST /v1/client/metadata?node_id=other", token, meta))
                .contains("ask a gateway");
        assertThat(overSocket(allocation, "POST /internal/v1/node/register", token, "{}"))
                .startsWith("HTTP/1.1 501");
        assertThat(overSocket(allocation, "GET /v1/client/../../internal/v1/node/x/sync", token, ""))
                .startsWith("HTTP/1.1 400");
        assertThat(overSocket(allocation, "GET /v1/status/leader", "", "")).contains("always needs a token");
    }

    @Test
    void anAgentGetsNoTokenForAnotherNodesWork() {
        String allocation = run(TestJobs.service("theirs", 1, "exec sleep 600"));
        try (InProcessServices elsewhere = new InProcessServices(home.resolve("other"))) {
            NodeSchedulerClient other = elsewhere.agent(scheduler).bean(NodeSchedulerClient.class);
            var request = new IdentityTokenRequest(allocation, "main", "default", List.of("a"), Duration.ZERO);

            assertThatThrownBy(() -> other.post("identity", request, IdentityTokenRequest.Reply.class))
                    .hasMessageContaining("running allocation not found");
        }
    }

    private static ObjectNode withToken(String id, String script) {
        ObjectNode job = TestJobs.service(id, 1, script);
        job.withObject("/TaskGroups/0/Tasks/0/Identity").put("File", true);
        return job;
    }

    private static Path secretsOf(String allocation) {
        return home.resolve("agent/alloc/" + allocation + "/main/secrets");
    }

    private static String tokenOf(String allocation) {
        return contentOf(secretsOf(allocation).resolve("nomad_token").toFile(), StandardCharsets.US_ASCII);
    }

    private static String servicesWith(String token) {
        ApiTestClient.Reply reply = ManagementTokenClient.with(anonymous, token).request("GET", "/v1/services", null);
        return reply.status() + " " + reply.text();
    }

    /** The whole reply, or the failure to get one. */
    private static String overSocket(String allocation, String request, String token, String body) {
        try {
            Path link = Files.createSymbolicLink(home.resolveSibling("s" + System.nanoTime()), secretsOf(allocation));
            try (SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(link.resolve("api.sock")))) {
                socket.write(StandardCharsets.UTF_8.encode(
                        "%s HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
                                .formatted(request, token, body.length(), body)));
                return new String(Channels.newInputStream(socket).readAllBytes(), StandardCharsets.UTF_8);
            } finally {
                Files.delete(link);
            }
        } catch (IOException e) {
            return e.toString();
        }
    }

    private static String run(ObjectNode job) {
        admin.register(job);
        return admin.awaitAllocations(job.path("ID").asString(), "running", 1)
                .getFirst()
                .path("ID")
                .asString();
    }

    private static void end(String job) {
        admin.call("DELETE", "/v1/job/" + job, null);
        admin.awaitAllocations(job, "running", 0);
    }

    private static String sign(String allocation, String audience, Duration ttl) {
        return agent.bean(NodeSchedulerClient.class)
                .post(
                        "identity",
                        new IdentityTokenRequest(allocation, "main", "test", List.of(audience), ttl),
                        IdentityTokenRequest.Reply.class)
                .token();
    }
}
