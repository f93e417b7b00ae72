package dev.steppe.system.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.Waits;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import tools.jackson.databind.JsonNode;

/** One cluster with ACLs on, and one browser that has signed in as its operator, for all the console's tests. */
@ExtendWith(ConsoleFixture.Starter.class)
abstract class ConsoleFixture {
    static final String IDLE = "exec sleep 600";

    static final String SHOP = """
            job "shop" {
              group "web" {
                count = 2
                update {
                  canary           = 1
                  max_parallel     = 2
                  min_healthy_time = "100ms"
                }
                task "main" {
                  driver = "raw_exec"
                  config {
                    command = "/bin/sleep"
                    args    = ["600"]
                  }
                  env {
                    RELEASE = "one"
                  }
                  resources {
                    cpu    = 20
                    memory = 32
                  }
                }
              }
            }
            """;

    static ProcessSandbox sandbox;
    static LaunchedServer server;
    static Browser browser;
    static ApiTestClient anonymous;
    static ApiTestClient api;
    static String operator;

    static final class Starter implements BeforeAllCallback {
        @Override
        public void beforeAll(ExtensionContext context) {
            Browser.assumeInstalled();
            ExtensionContext.Store untilTheEnd = context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL);
            sandbox = (ProcessSandbox) untilTheEnd.computeIfAbsent(Starter.class, _ -> new ProcessSandbox());
            untilTheEnd.computeIfAbsent(Browser.class, _ -> start());
        }

        private static Browser start() {
            server = sandbox.dev(
                    "--acl",
                    "--nodes",
                    2,
                    "--heartbeat-grace",
                    "10m",
                    "--acl-token-min-ttl",
                    "1s",
                    "--usage-interval",
                    "1s");
            anonymous = server.api();
            operator =
                    anonymous.post("/v1/acl/bootstrap", null).path("SecretID").asString();
            api = anonymous.withHeaders(Map.of("X-Nomad-Token", operator));
            browser = new Browser(server.uri(), sandbox.path("browser"));
            browser.signIn(operator);
            return browser;
        }
    }

    @AfterEach
    void noScriptFailedOrBrokeThePolicy() {
        browser.block();
        browser.open("/ui/nothing");
        browser.run(
                "sessionStorage.clear(); localStorage.clear(); sessionStorage.setItem('steppe.token', arguments[0])",
                operator);
        browser.leave();
        for (JsonNode job : api.get("/v1/jobs?namespace=*")) {
            String id = URLEncoder.encode(job.path("ID").asString(), StandardCharsets.UTF_8);
            api.request(
                    "DELETE",
                    "/v1/job/%s?purge=true&namespace=%s"
                            .formatted(id, job.path("Namespace").asString()),
                    null);
        }
        assertThat(browser.takeErrors()).isEmpty();
    }

    static void run(String hcl) {
        api.register(api.post("/v1/jobs/parse", Map.of("JobHCL", hcl)));
    }

    /** A task block that hands a script to the shell. */
    static String task(String name, String script, String more) {
        return """
                task "%s" {
                  driver = "raw_exec"
                  config {
                    command = "/bin/sh"
                    args    = ["-c", "%s"]
                  }
                  resources {
                    cpu    = 20
                    memory = 32
                  }
                  %s
                }
                """.formatted(name, script, more);
    }

    static String job(String id, String inJob, String inGroup) {
        return "job \"%s\" {\n%s\ngroup \"web\" {\n%s\n}\n}\n".formatted(id, inJob, inGroup);
    }

    static String tokenFor(String name, String rules, Map<String, Object> more) {
        api.post("/v1/acl/policy/" + name, Map.of("Name", name, "Rules", rules));
        Map<String, Object> token = new HashMap<>(more);
        token.putAll(Map.of("Name", name, "Type", "client", "Policies", List.of(name)));
        return api.post("/v1/acl/token", token).path("SecretID").asString();
    }

    static JsonNode running(String job) {
        return api.awaitAllocations(job, "running", 1).getFirst();
    }

    static String pageOf(JsonNode allocation) {
        return "/ui/allocations/" + allocation.path("ID").asString();
    }

    static int countOf(String job) {
        return api.get("/v1/job/" + job).at("/TaskGroups/0/Count").asInt();
    }

    static void awaitCondition(String job, String condition) {
        Waits.until(
                job + " to be " + condition,
                () -> api.request("GET", "/v1/steppe/job/" + job + "/health", null),
                reply -> reply.status() == 200
                        && reply.json().path("Condition").asString().equals(condition));
    }
}
