package dev.steppe.system.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

@Tag("docker")
class DockerRolloutTest {
    private static final String JOB = """
            job "site" {
              group "web" {
                count = 2
                update {
                  min_healthy_time = "200ms"
                }
                network {
                  port "http" { to = 8080 }
                }
                service {
                  name = "site"
                  port = "http"
                  check {
                    type     = "http"
                    path     = "/"
                    interval = "1s"
                    timeout  = "10s"
                  }
                }
                task "main" {
                  driver       = "docker"
                  kill_timeout = "100ms"
                  config {
                    image   = "busybox:1"
                    command = "httpd"
                    args    = ["-f", "-p", "${NOMAD_PORT_http}", "-h", "/www"]
                    ports   = ["http"]
                    volumes = ["local/www:/www"]
                  }
                  template {
                    destination = "local/www/index.html"
                    change_mode = "noop"
                    data        = "VERSION {{ with nomadVar \\"site\\" }}{{ .word }}{{ end }}"
                  }
                  resources {
                    memory = 32
                  }
                }
              }
            }
            """;

    private ApiTestClient api;

    @Test
    void aDockerJobRollsSurvivesItsAgentAndLeavesNoContainer() throws IOException {
        try (ProcessSandbox sandbox = new ProcessSandbox()) {
            // On a loaded machine the agent could take longer to come back than a node is given.
            LaunchedServer scheduler = sandbox.scheduler(ProcessSandbox.freePort(), "--heartbeat-grace", "10m");
            List<URI> schedulers = List.of(scheduler.uri());
            LaunchedServer agent = sandbox.agent("node-1", schedulers);
            api = sandbox.gateway(ProcessSandbox.freePort(), schedulers)
                    .awaitLeader()
                    .api();
            setWord("hello");

            rollOut("one");
            awaitPages("one hello");
            Set<String> first = containers(sandbox);
            rollOut("two");
            awaitPages("two hello");
            Set<String> second = Waits.until(
                    "the old containers to go", () -> containers(sandbox), now -> Collections.disjoint(now, first));
            assertThat(second).hasSize(2);

            agent.process().kill();
            awaitPages("two hello");
            sandbox.agent("node-1", schedulers);
            setWord("again");
            awaitPages("two again");
            assertThat(containers(sandbox)).isEqualTo(second);

            api.call("DELETE", "/v1/job/site", null);
            api.awaitAllocations("site", "complete", 4);
            assertThat(containers(sandbox)).isEmpty();
            assertThat(api.get("/v1/service/site")).isEmpty();
        }
    }

    private void setWord(String word) {
        api.call("PUT", "/v1/var/site", Map.of("Items", Map.of("word", word)));
    }

    private void rollOut(String version) {
        api.register(api.post("/v1/jobs/parse", Map.of("JobHCL", JOB.replace("VERSION", version))));
        long jobVersion = api.get("/v1/job/site").get("Version").asLong();
        Waits.until(
                "the deployment to succeed",
                () -> api.get("/v1/job/site/deployment"),
                it -> it.path("JobVersion").asLong(-1) == jobVersion
                        && it.path("Status").asString("").equals("successful"));
    }

    private void awaitPages(String text) {
        Waits.until(
                "both instances to say " + text,
                () -> api.get("/v1/service/site")
                        .valueStream()
                        .map(DockerRolloutTest::pageOf)
                        .toList(),
                List.of(text, text)::equals);
    }

    private static String pageOf(JsonNode instance) {
        URI address = URI.create("http://" + instance.get("Address").asString() + ":"
                + instance.get("Port").asInt());
        return new ApiTestClient(address).request("GET", "/", null).text();
    }

    private static Set<String> containers(ProcessSandbox sandbox) {
        LaunchedProcess list =
                sandbox.run(Map.of(), "docker", "ps", "--all", "--quiet", "--filter", "label=dev.steppe.job_id=site");
        assertThat(list.awaitExit()).as(list::output).isZero();
        return list.output().lines().collect(Collectors.toSet());
    }
}
