package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.kit.RunningService;
import dev.steppe.model.protocol.IdentityTokenRequest;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.TestJobs;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

/** The tokens of tasks, on one cluster with ACLs on. */
class WorkloadIdentityTest {
    private static final String ISSUER = "https://steppe.example.com";

    private static InProcessServices services;
    private static RunningService agent;
    private static ApiTestClient anonymous;
    private static ApiTestClient admin;
    private static String firstKeys;

    @BeforeAll
    static void start(@TempDir Path home) {
        services = new InProcessServices(home);
        RunningService scheduler = services.scheduler("--acl", "--oidc-issuer", ISSUER);
        anonymous = new ApiTestClient(services.gateway(scheduler, "--acl").uri());
        firstKeys = anonymous.get("/.well-known/jwks.json").toString();
        agent = services.agent(scheduler, "--raw-exec");
        admin = ManagementTokenClient.bootstrap(anonymous).api();
    }

    @AfterAll
    static void stop() {
        admin.get("/v1/jobs").forEach(job -> end(job.path("ID").asString()));
        services.close();
    }

    @Test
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
