package dev.steppe.system.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.cli.Main;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.model.json.Json;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.Waits;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The command runs inside the test's JVM, which saves its start-up, except where the process itself matters. */
@Timeout(300)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class CommandLineTest {
    private static ProcessSandbox sandbox;
    private static LaunchedServer cluster;

    private record Result(int exit, String out, String err) {}

    @BeforeAll
    static void startWithTheFirstExample() {
        sandbox = new ProcessSandbox();
        cluster = sandbox.dev("--nodes", 2, example("hello"));
        cluster.process()
                .await(
                        "the example",
                        () -> run("", "job", "status", "hello").out().contains("successful"));
    }

    @AfterAll
    static void stop() throws IOException {
        sandbox.close();
    }

    @Test
    void theHelloExampleGreetsAndScales() {
        Waits.until("a greeting", () -> ok("alloc", "logs", "-job", "hello").contains("Hello from copy"));
        String index = json("job", "status", "-json", "hello")
                .at("/Job/JobModifyIndex")
                .asString();

        assertThat(ok("job", "scale", "hello", "+1")).contains("from 2 to 3", "3 of 3 healthy", "is successful");
        assertThat(run("", "job", "scale", "-check-index", index, "hello", "1").err())
                .contains("conflicting job modify index");
        assertThat(ok("job", "status", "hello")).containsPattern("greeter +0 +0 +3 ");
    }

    @Test
    void questionsAreAnsweredAndChangeNothing() {
        String huge = job("huge", "service", "", "true").replace("memory = 16", "memory = 100000000");
        assertThat(run(huge, "job", "run", "-").exit()).isEqualTo(2);
        String node = cluster.api()
                .allocations("hello", "running")
                .getFirst()
                .get("NodeID")
                .asString();

        Result waiting = run("", "job", "explain", "huge");
        Result outage = run("", "what-if", "-lose-where", "${node.datacenter} = dc1");

        assertThat(waiting.exit()).isEqualTo(2);
        assertThat(waiting.out())
                .contains("0 of 1 placed", "MB of memory", "Lower the memory of task \"main\" from 100000000 to");
        assertThat(outage.exit()).isEqualTo(2);
        assertThat(outage.out()).contains("Nodes lost", "Would have no room", "hello.greeter[0]");
        assertThat(ok("job", "explain", "-verbose", "hello")).contains("hello.greeter[0]", "met its rules", "Packing");
        assertThat(ok("node", "drain", "-dry-run", node)).contains("Would move", "hello.greeter[");
        assertThat(json("what-if", "-json", "-add", node + "=2", "-scale", "hello.greeter=5")
                        .get("Placed"))
                .anyMatch(it -> it.get("Name").asString().equals("hello.greeter[4]"));
        assertThat(cluster.api().get("/v1/node/" + node).get("Drain").asBoolean())
                .isFalse();
        ok("job", "stop", "-purge", "huge");
    }

    /** Each row adds a block to a task, and names what only its real agent can have told. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            missing-variable | nomad/jobs/missing-variable | template { destination = "local/x", data = "{{ with nomadVar \\"nomad/jobs/missing-variable\\" }}{{ .a }}{{ end }}" }
            download-failed  | 404                         | artifact { source = "GATEWAY/v1/job/absent" }
            crashing         | no database                 | env { CRASH = "yes" }
            failing-checks   | disk is full                | service { name = "sick", check { type = "script", command = "/bin/sh", args = ["-c", "echo disk is full; exit 2"], interval = "1s", timeout = "1s" } }
            """)
    void explainSaysWhyAPlacedTaskIsNotHealthy(String kind, String evidence, String block) {
        String script = "test -z \"$CRASH\" && exec sleep 600; echo no database >&2; exit 3";
        String file = job(kind, "service", "", script)
                .replace("resources {", block.replace("GATEWAY", cluster.uri().toString()) + "\nresources {");
        Result submitted = run(file, "job", "run", "-detach", "-");
        assertThat(submitted.exit()).as(submitted.err()).isZero();

        Result told = Waits.until(
                "the cause",
                () -> run("", "job", "explain", kind),
                it -> it.out().contains(evidence));

        assertThat(told.exit()).isEqualTo(1);
        assertThat(cluster.api().get("/v1/steppe/job/" + kind + "/explain").findValuesAsString("Kind"))
                .contains(kind);
        ok("job", "stop", "-purge", "-detach", kind);
    }

    @Test
    void theCommandTellsItsVersionThroughTheLauncher() {
        LaunchedProcess command = sandbox.steppe("version");

        assertThat(command.awaitExit()).isZero();
        assertThat(command.output()).containsPattern("Steppe \\d+\\.\\d+\\.\\d+");
    }

    @Test
    void theWebExampleServesItsPage() {
        ok("job", "run", "-var", "greeting=Howdy", example("web"));

        JsonNode service = cluster.api().get("/v1/service/web").get(0);
        ApiTestClient page = new ApiTestClient(
                URI.create("http://" + service.get("Address").asString() + ":" + service.get("Port")));
        assertThat(page.request("GET", "/", null).text()).startsWith("<h1>Howdy from web.server[");
        assertThat(ok("alloc", "status", service.get("AllocID").asString().substring(0, 7)))
                .contains("Task \"serve\" is running", "Checks", ":" + service.get("Port"));
        ok("job", "stop", "-purge", "web");
        assertThat(run("", "job", "status", "web").err()).contains("job not found");
    }

    @Test
    void theBatchExamplePrintsItsResultThroughTheLauncher() {
        LaunchedProcess command = sandbox.steppeWith(
                Map.of("NOMAD_ADDR", cluster.uri().toString(), "NOMAD_VAR_limit", "1000"),
                "job",
                "run",
                "-wait",
                example("batch"));

        assertThat(command.awaitExit()).as(command.output()).isZero();
        assertThat(command.output()).contains("The sum of 1 to 1000 is 500500\n");
    }

    @Test
    void theCanaryExampleIsPromotedFailedAndReverted() {
        ok("job", "run", example("canary"));
        assertThat(run("", "job", "plan", example("canary")).exit()).isZero();
        Result plan = run("", "job", "plan", "-var", "release=2", example("canary"));
        assertThat(plan.exit()).isEqualTo(1);
        assertThat(plan.out()).contains("Env[RELEASE]: \"1\" => \"2\"", "1 canary");

        assertThat(ok("deployment", "promote", healthyCanary("2"))).contains("is successful");
        assertThat(ok("deployment", "fail", healthyCanary("3"))).contains("reverting to version 1");
        assertThat(ok("job", "history", "-p", "-version", "2", "canary")).contains("\"2\" => \"3\"");
        ok("job", "revert", "-detach", "canary", "0");
        assertThat(json("job", "history", "-json", "canary")
                        .get(0)
                        .findValue("RELEASE")
                        .asString())
                .isEqualTo("1");
    }

    @Test
    void theScalingExampleLosesNoneOfSeveralRacingChanges() {
        ok("job", "run", example("scaling"));

        Stream.generate(() -> CompletableFuture.runAsync(
                        () -> ok("job", "scale", "workers", "mail", "+1"), Thread.ofVirtual()::start))
                .limit(3)
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(cluster.api()
                        .get("/v1/job/workers/scale")
                        .at("/TaskGroups/mail/Desired")
                        .asInt())
                .isEqualTo(4);
        assertThat(run("", "job", "scale", "workers", "mail", "50").err()).contains("maximum");
    }

    @Test
    void aFailingRolloutShowsTheTasksEventsAndLastLinesLongBeforeItsDeadline() throws IOException {
        Path file = Files.writeString(
                sandbox.path("broken.hcl"), job("broken", "service", "", "echo no database >&2; exit 3"));
        LaunchedProcess command = sandbox.steppe("job", "run", "-address", cluster.uri(), file);

        assertThat(command.awaitOutput("To give up now"))
                .contains("Exit Code: 3", "Last events of task \"main\"", "stderr\n  no database");
        ok(
                "deployment",
                "fail",
                json("job", "status", "-json", "broken")
                        .at("/LatestDeployment/ID")
                        .asString());
        assertThat(command.awaitExit()).isEqualTo(1);
    }

    @Test
    void aJobThatFitsNowhereExitsWithTwo() {
        String rule = "constraint { attribute = \"${attr.kernel.name}\", value = \"plan9\" }";
        Result result = run(job("picky", "service", rule, "true"), "job", "run", "-");

        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.out()).contains("2 nodes ruled out by ${attr.kernel.name} = plan9");
        assertThat(ok("job", "status", "picky")).contains("Placement Failure");
    }

    @Test
    void aDispatchedJobsOutputAndExitCodeBecomeTheCommands() {
        String script = "cat local/input; echo \" $NOMAD_META_who\"; seq 2000 >&2; exit 7";
        assertThat(run(job("echo", "batch", "parameterized { meta_required = [\"who\"] }", script), "job", "run", "-")
                        .exit())
                .isZero();

        Result result = run("hello", "job", "dispatch", "-wait", "-meta", "who=you", "echo", "-");

        assertThat(result.out()).isEqualTo("hello you\n");
        assertThat(result.exit()).isEqualTo(7);
        assertThat(ok("alloc", "logs", "-stderr", "-n", "2", "-job", "echo/dispatch"))
                .isEqualTo("1999\n2000\n");
    }

    @Test
    void anAllocationIsEnteredRestartedAndReplaced() {
        assertThat(run(job("idle", "service", "", "exec sleep 600"), "job", "run", "-")
                        .exit())
                .isZero();
        String id = cluster.api()
                .awaitAllocations("idle", "running", 1)
                .getFirst()
                .get("ID")
                .asString();

        assertThat(run("typed", "alloc", "exec", id, "/bin/sh", "-c", "cat; echo $0 >&2; exit 5", "--json"))
                .isEqualTo(new Result(5, "typed", "--json\n"));
        ok("alloc", "restart", id);
        Waits.until(
                "a restart",
                () -> json("alloc", "status", "-json", id)
                                .at("/TaskStates/main/Restarts")
                                .asInt()
                        == 1);
        assertThat(ok("alloc", "stop", id)).contains("Placed idle.main[0]");
    }

    @Test
    @Order(Integer.MAX_VALUE - 1) // it disturbs the other tests' jobs
    void aDrainEndsOnlyWhenTheNodeIsEmpty() {
        String node = cluster.api()
                .allocations("hello", "running")
                .getFirst()
                .get("NodeName")
                .asString();

        assertThat(ok("node", "drain", "-enable", "-deadline", "1s", node)).contains("is drained");
        assertThat(ok("node", "status", "-allocs")).containsPattern(node + " .* ineligible +ready +0\n");
        ok("node", "eligibility", "-enable", node);
        assertThat(ok("node", "status", "-stats", node)).contains("= eligible", "Host Usage");
    }

    @Test
    @Order(Integer.MAX_VALUE) // it takes the whole cluster back in time
    void aSnapshotBringsBackAPurgedJob() {
        ok("snapshot", "save", sandbox.path("before"));
        ok("job", "stop", "-purge", "hello");

        ok("operator", "snapshot", "restore", sandbox.path("before"));

        Waits.until("the job", () -> run("", "job", "status", "hello").exit() == 0);
    }

    @Test
    void aVariableIsReplacedOnlyOnPurpose() {
        assertThat(run("from input", "var", "put", "app/db", "user=me", "password=-")
                        .exit())
                .isZero();
        assertThat(ok("var", "get", "-item", "password", "app/db")).isEqualTo("from input");
        assertThat(run("", "var", "put", "app/db", "user=other").err()).contains("conflict");

        assertThat(run("path = \"app/db\"\nitems { user = \"file\" }", "var", "put", "-force", "-")
                        .exit())
                .isZero();
        assertThat(json("var", "get", "app/db").get("Items").toString()).isEqualTo("{\"user\":\"file\"}");
        assertThat(ok("var", "list", "-out", "terse", "app")).isEqualTo("app/db\n");
        ok("var", "purge", "app/db");
        assertThat(json("var", "list")).isEmpty();
    }

    @Test
    void namespacesPoolsAndNodesMetadataAreManaged() {
        assertThat(run(
                                "name = \"team\"\nmeta { owner = \"me\" }\ncapabilities { disabled_task_drivers = [\"java\"] }",
                                "namespace",
                                "apply",
                                "-")
                        .exit())
                .isZero();
        ok("namespace", "apply", "team", "--description", "Ours");
        assertThat(ok("namespace", "status", "te")).contains("Ours", "owner = me", "java");
        assertThat(ok("namespace", "list", "-t", "{{range .}}{{.Name}} {{end}}"))
                .isEqualTo("default team \n");
        ok("namespace", "delete", "team");
        assertThat(run("", "namespace", "inspect", "team").err()).contains("not found");

        ok("node", "pool", "init", "-out", "json", sandbox.path("pool.json"));
        ok("node", "pool", "apply", sandbox.path("pool.json"));
        assertThat(ok("node", "pool", "info", "ex")).contains("owner = platform");
        ok("node", "pool", "delete", "example");
        assertThat(ok("node", "pool", "list")).contains("default").doesNotContain("example");
        assertThat(ok("node", "pool", "nodes", "default")).contains("node-1", "node-2");
        assertThat(ok("node", "pool", "jobs", "default")).contains("hello");

        ok("node", "meta", "apply", "a=1", "b=x=y", "-node-id", "node-2");
        ok("node", "meta", "apply", "-node-id", "node-2", "-unset", "a");
        assertThat(json("node", "meta", "read", "-json", "-node-id", "node-2")
                        .get("Meta")
                        .toString())
                .contains("\"b\":\"x=y\"")
                .doesNotContain("\"a\"");
        assertThat(run("", "node", "meta", "read").err()).contains("-node-id");
    }

    @Test
    void aJobIsLookedIntoSignalledAndRolled() {
        String script = "trap 'echo hup' HUP; seq 3 > local/n; while :; do sleep 0.2; done";
        String more =
                "count = 2\nscaling { min = 1, max = 3 }\nnetwork { port \"p\" {} }\nservice { name = \"shop\", port = \"p\", provider = \"nomad\" }\nrestart {";
        assertThat(run(job("shop", "service", "", script).replace("restart {", more), "job", "run", "-")
                        .exit())
                .isZero();
        String id = ok("job", "allocs", "shop", "-t", "{{(index . 0).ID}}").strip();
        assertThat(ok("alloc", "fs", id, "main/local")).containsPattern("6 B .* n\n");
        assertThat(ok("alloc", "fs", id, "main/local/n", "-n", "2")).isEqualTo("2\n3\n");
        assertThat(ok("alloc", "exec", id, "-task", "main", "/bin/echo", "-task"))
                .isEqualTo("-task\n");
        assertThat(json("alloc", "checks", "-json", id)).isEmpty();
        ok("alloc", "signal", "-s", "SIGHUP", id);
        Waits.until("the signal", () -> ok("alloc", "logs", id).contains("hup"));
        assertThat(ok("service", "list")).contains("shop");
        assertThat(ok("service", "info", "shop")).contains(id.substring(0, 8));
        assertThat(ok("job", "deployments", "-latest", "shop")).contains("successful");
        String policy = ok("scaling", "policy", "list", "-job", "shop", "-t", "{{(index . 0).ID}}");
        assertThat(ok("scaling", "policy", "info", policy.substring(0, 8))).containsPattern("Max += 3");
        assertThat(run(ok("job", "inspect", "shop"), "job", "plan", "-").exit()).isZero();
        assertThat(ok("ui", "-show-url", id.substring(0, 8))).isEqualTo(cluster.uri() + "/ui/allocations/" + id + "\n");

        ok("job", "restart", "shop");
        assertThat(ok("job", "allocs", "shop", "-t", "{{range .}}{{.TaskStates.main.Restarts}}{{end}}"))
                .isEqualTo("11\n");
        ok("job", "restart", "shop", "-reschedule", "-batch-size", "100%");
        assertThat(ok("service", "info", "shop")).doesNotContain(id.substring(0, 8));
        ok("job", "scale", "-detach", "shop", "1");
        assertThat(ok("job", "scaling-events", "shop")).containsPattern("main +1 +2 ");
    }

    @Test
    void aDeploymentIsPausedAndAPeriodicJobForced() {
        assertThat(run(
                                job("held", "service", "", "exec sleep 600")
                                        .replace("min_healthy_time", "health_check = \"manual\", min_healthy_time"),
                                "job",
                                "run",
                                "-detach",
                                "-")
                        .exit())
                .isZero();
        String id = Waits.until("a deployment", () -> json("job", "deployments", "-json", "held"), it -> !it.isEmpty())
                .at("/0/ID")
                .asString();
        ok("deployment", "pause", id);
        assertThat(ok("deployment", "status", id, "-t", "{{.Status}}")).isEqualTo("paused\n");
        ok("deployment", "resume", "-detach", id);
        assertThat(ok("deployment", "status", id, "-t", "{{.Status}}")).isEqualTo("running\n");
        ok("job", "stop", "held");

        assertThat(run(
                                job("yearly", "batch", "periodic { cron = \"@yearly\" }", "true")
                                        .replace("dispatch_payload { file = \"input\" }", ""),
                                "job",
                                "run",
                                "-")
                        .exit())
                .isZero();
        assertThat(ok("job", "periodic", "force", "yearly")).contains("Placed yearly/periodic-");
    }

    @Test
    @Order(Integer.MAX_VALUE - 2) // it collects the other tests' jobs
    void anOperatorPausesTheBrokerAndDeletesAnEvaluation() {
        assertThat(ok("server", "members")).containsPattern("alive +true");
        ok("operator", "scheduler", "set-config", "-pause-eval-broker=true");
        String id =
                json("job", "eval", "hello", "-detach", "-json").get("EvalID").asString();
        assertThat(ok("eval", "list", "-job", "hello", "-status", "pending")).contains(id.substring(0, 8));
        assertThat(ok("eval", "status", id)).containsPattern("Status += pending");
        assertThat(ok("eval", "delete", id)).contains("deleted: 1");
        assertThat(run("", "operator", "scheduler", "set-config", "-check-index", "1", "-scheduler-algorithm", "spread")
                        .exit())
                .isEqualTo(1);
        ok("operator", "scheduler", "set-config", "-pause-eval-broker=false");
        assertThat(ok("operator", "scheduler", "get-config"))
                .containsPattern("Algorithm += binpack")
                .containsPattern("Broker += false");
        ok("system", "gc");
    }

    private static String healthyCanary(String release) {
        String index = json("job", "run", "-json", "-detach", "-var", "release=" + release, example("canary"))
                .get("JobModifyIndex")
                .asString();
        return Waits.until(
                        "a healthy canary",
                        () -> json("job", "status", "-json", "canary").get("LatestDeployment"),
                        it -> it.path("JobSpecModifyIndex").asString("").equals(index)
                                && it.at("/TaskGroups/app/HealthyAllocs").asInt(0) == 1)
                .get("ID")
                .asString();
    }

    private static Path example(String name) {
        return ProcessSandbox.ROOT.resolve("examples/" + name + ".nomad.hcl");
    }

    private static String job(String id, String type, String more, String script) {
        boolean service = type.equals("service");
        return """
                job "%s" {
                  type = "%s"
                  %s
                  group "main" {
                    %s
                    restart { attempts = 0 }
                    task "main" {
                      driver = "raw_exec"
                      %s
                      config { command = "/bin/sh", args = ["-c", %s] }
                      resources { cpu = 10, memory = 16 }
                    }
                  }
                }""".formatted(
                        id,
                        type,
                        more,
                        service ? "update { min_healthy_time = \"1s\" }" : "reschedule { attempts = 0 }",
                        service ? "" : "dispatch_payload { file = \"input\" }",
                        Json.MAPPER.writeValueAsString(script));
    }

    private static JsonNode json(Object... args) {
        return Json.MAPPER.readTree(ok(args));
    }

    private static String ok(Object... args) {
        Result result = run("", args);
        assertThat(result.exit()).as("%s: %s", List.of(args), result).isZero();
        return result.out();
    }

    private static Result run(String input, Object... args) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Terminal terminal = new Terminal(
                new ByteArrayInputStream(input.getBytes(StandardCharsets.UTF_8)),
                new PrintStream(out, true, StandardCharsets.UTF_8),
                new PrintStream(err, true, StandardCharsets.UTF_8),
                Map.of("STEPPE_ADDR", cluster.uri().toString()),
                false,
                false);
        int exit = Main.run(terminal, Stream.of(args).map(String::valueOf).toArray(String[]::new));
        return new Result(exit, out.toString(StandardCharsets.UTF_8), err.toString(StandardCharsets.UTF_8));
    }
}
