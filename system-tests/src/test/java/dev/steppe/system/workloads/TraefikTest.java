package dev.steppe.system.workloads;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.model.json.Json;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class TraefikTest {
    private static final String SERVE = "echo $NOMAD_ALLOC_ID > local/index.html;"
            + " exec python3 -m http.server --bind 127.0.0.1 --directory local $NOMAD_PORT_http";
    private static final String SERVICE = """
            {"Networks": [{"DynamicPorts": [{"Label": "http"}]}],
             "Services": [{"Name": "shop", "Provider": "nomad", "PortLabel": "http",
                           "Tags": ["traefik.enable=true", "traefik.http.routers.shop.rule=PathPrefix(`/`)"]}]}
            """;

    @Test
    void traefikAsAJobRoutesWithItsOwnIdentityAndFollowsAJobUpAndDown() throws IOException {
        try (ProcessSandbox sandbox = new ProcessSandbox()) {
            boolean installed =
                    sandbox.run(Map.of(), "sh", "-c", "command -v traefik").awaitExit() == 0;
            assumeTrue(installed || System.getenv("CI") != null, "traefik is not on the PATH");
            LaunchedServer cluster = sandbox.dev("--acl", "--nodes", 1);
            String operator = cluster.api()
                    .post("/v1/acl/bootstrap", null)
                    .path("SecretID")
                    .asString();
            ApiTestClient api = cluster.api().withHeaders(Map.of("X-Nomad-Token", operator));
            ObjectNode job = TestJobs.service("shop", 1, SERVE);
            job.withObject("/TaskGroups/0").setAll((ObjectNode) Json.MAPPER.readTree(SERVICE));
            api.register(job);
            int port = ProcessSandbox.freePort();
            ObjectNode traefik = TestJobs.service(
                    "traefik",
                    1,
                    String.join(
                            " ",
                            "exec traefik",
                            "--global.checkNewVersion=false",
                            "--global.sendAnonymousUsage=false",
                            "--entrypoints.web.address=127.0.0.1:" + port,
                            "--providers.providersThrottleDuration=100ms",
                            // $NOMAD_SECRETS_DIR is too long here for the path of a socket.
                            "--providers.nomad.endpoint.address=unix:///proc/self/cwd/secrets/api.sock",
                            "--providers.nomad.exposedByDefault=false",
                            "--providers.nomad.refreshInterval=200ms"));
            traefik.withObject("/TaskGroups/0/Tasks/0/Identity").put("Env", true);
            traefik.withObject("/TaskGroups/0/Tasks/0/Resources").put("MemoryMB", 512);
            api.register(traefik);
            ApiTestClient front = new LaunchedServer(cluster.process(), URI.create("http://127.0.0.1:" + port))
                    .awaitListening()
                    .api();

            awaitRoutesToExactly(1, api, front);
            for (int count : List.of(3, 2)) {
                api.post("/v1/job/shop/scale", TestJobs.scaleTo(count, 0));
                awaitRoutesToExactly(count, api, front);
            }
        }
    }

    /** Every reply must come from a running allocation, so a stale backend's error page counts against it. */
    private static void awaitRoutesToExactly(int count, ApiTestClient api, ApiTestClient front) {
        Set<String> running = api.awaitAllocations("shop", "running", count).stream()
                .map(allocation -> allocation.get("ID").asString())
                .collect(Collectors.toSet());
        Waits.until(
                "Traefik to route to " + running,
                () -> Stream.generate(
                                () -> front.request("GET", "/", null).text().strip())
                        .limit(30)
                        .collect(Collectors.toSet()),
                running::equals);
    }
}
