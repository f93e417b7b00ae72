package dev.steppe.system.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The console, the command and the metrics tell the truth about health, and all the same truth. */
class ConsoleHealthTest extends ConsoleFixture {
    private static final String BATCH = "type = \"batch\"";
    private static final String FINAL = "restart { attempts = 0 }\nreschedule {\nattempts = 0\nunlimited = false\n}\n";

    @Test
    void aTaskThatCrashesBesideAHealthyOneIsNotGreenAndItsErrorsOpenFirst() {
        String loop = "restart {\nattempts = 1\ndelay = \"5m\"\ninterval = \"1h\"\n}";
        run(job(
                "limping",
                "",
                "count = 2\n" + task("calm", IDLE, "") + task("shaky", "echo fine; echo broken >&2; exit 1", loop)));
        run(job("gone", "", FINAL + task("main", "exit 1", "")));
        awaitCondition("limping", "failed");
        awaitCondition("gone", "failed");

        browser.open("/ui/");
        assertThat(browser.awaitText("#attention", "gone")).contains("limping", "Task \"shaky\" has exited");
        browser.open("/ui/jobs?condition=failed");
        assertThat(browser.awaitText("#jobs", "2 failing")).doesNotContain("running");
        browser.open(pageOf(api.awaitAllocations("limping", "running", 2).getFirst()) + "?tab=logs");
        assertThat(browser.awaitText("#log", "broken")).doesNotContain("fine");

        LaunchedProcess status = sandbox.steppeWith(
                Map.of("STEPPE_ADDR", api.address().toString(), "STEPPE_TOKEN", operator), "job", "status", "gone");
        status.awaitOutput("Health: failed");
        assertThat(api.request("GET", "/v1/metrics?format=prometheus", null).text())
                .containsPattern("steppe_job_needs_attention\\{[^}]*task_job=\"gone\"[^}]*} 1");
    }

    @Test
    void batchWorkShowsWhatSucceededInTheEnd() {
        run(job(
                "retried",
                BATCH,
                "restart { attempts = 0 }\n"
                        + task("main", "mkdir " + sandbox.path("tried") + " && exit 1; true", "")));
        run(job("mostly", BATCH, "count = 5\n" + FINAL + task("main", "test $NOMAD_ALLOC_INDEX != 4", "")));
        awaitCondition("retried", "complete");
        awaitCondition("mostly", "failed");

        browser.open("/ui/jobs?search=retried");
        assertThat(browser.awaitText("#jobs", "1 complete")).doesNotContain("fail", "dead");
        browser.open("/ui/jobs/mostly");
        assertThat(browser.awaitText("#groups", "4 complete")).contains("1 failing");
        browser.awaitText(".heading .badge", "failed");
    }

    @Test
    void aFailedRunCountsAgainstItsParent() {
        run(job("nightly", BATCH + "\nperiodic { cron = \"0 0 1 1 *\" }", FINAL + task("main", "exit 1", "")));
        browser.open("/ui/jobs?kind=periodic");
        browser.follow("nightly");
        browser.awaitText("#launches", "Next launch");

        browser.pressAndConfirm("Launch now");

        browser.awaitText("#waiting", "Its run \"nightly/periodic-");
        browser.follow("Overview");
        browser.awaitText("#attention", "nightly");
    }

    @Test
    void aSystemJobThatNoNodeCanTakeSaysSoInItsPlanAndAfterwards() {
        browser.open("/ui/run");
        browser.edit("source", job("nowhere", "type = \"system\"\ndatacenters = [\"mars\"]", task("main", IDLE, "")));
        browser.press("Plan");
        assertThat(browser.awaitText("#plan", "It would run nowhere")).doesNotContain("Everything has room");

        browser.press("Run");

        browser.awaitText(".heading .badge", "waiting");
        browser.awaitText("#waiting", "No node can take it");
    }

    @Test
    void aRollbackIsMarkedOnBothVersions() {
        String update = "update {\nauto_revert = true\nmin_healthy_time = \"500ms\"\n}\n" + FINAL;
        run(job("fickle", "", update + task("main", IDLE, "")));
        awaitCondition("fickle", "healthy");
        run(job("fickle", "", update + task("main", "exit 1", "")));

        browser.open("/ui/jobs/fickle");

        browser.awaitText(".heading .badge", "rolled-back");
        assertThat(browser.awaitText("#rollout", "successful"))
                .contains("Rollback, as version 2", "Version 1 was rolled back");
        browser.follow("Versions");
        assertThat(browser.awaitText("#version-1", "rolled back")).contains("failed");
        browser.awaitText("#version-2", "rollback of version 1");
    }

    @Test
    void aTokenIsToldTheTrueTotalsAndHowMuchIsHidden() {
        run(job("private", "", task("main", IDLE, "")));
        String node = running("private").path("NodeID").asString();

        browser.signIn(tokenFor("nodes-only", "node { policy = \"write\" }", Map.of()));

        assertThat(browser.awaitText("#attention", "1 job that your token may not read"))
                .isNotEmpty();
        assertThat(browser.text("main")).doesNotContain("No jobs yet");
        browser.open("/ui/clients/" + node.substring(0, 8).toUpperCase(Locale.ROOT));
        assertThat(browser.awaitText("#allocations", "1 allocation here is hidden"))
                .doesNotContain("Nothing runs here");
        browser.awaitText("#allocated", "20 MHz of");
    }

    @Test
    void aFrozenClusterIsNotLiveAndHasNoFollower() {
        browser.open("/ui/");
        browser.awaitText("#control-plane", "leader");

        server.process().signal("STOP");
        try {
            browser.awaitText(".connection", "Offline");
            assertThat(browser.text("#control-plane")).contains("unknown").doesNotContain("follower");
        } finally {
            server.process().signal("CONT");
        }

        browser.awaitText("#control-plane", "leader");
    }

    @Test
    void aFailoverWithNoLeaderAndThenALostNodeAreShownAsTheyAre() throws IOException {
        try (ProcessSandbox other = new ProcessSandbox()) {
            int port = ProcessSandbox.freePort();
            LaunchedProcess redis = other.run(
                    Map.of(),
                    "redis-server",
                    "--bind",
                    "127.0.0.1",
                    "--port",
                    port,
                    "--appendonly",
                    "yes",
                    "--appendfsync",
                    "always",
                    "--dir",
                    other.path(""));
            Object[] flags = {
                "--redis", "redis://127.0.0.1:" + port, "--heartbeat-interval", "1s", "--heartbeat-grace", "10s"
            };
            List<LaunchedServer> schedulers = Stream.generate(() -> other.scheduler(ProcessSandbox.freePort(), flags))
                    .limit(2)
                    .toList();
            List<URI> addresses = schedulers.stream().map(LaunchedServer::uri).toList();
            LaunchedServer agent = other.agent("node-1", addresses);
            LaunchedServer gateway =
                    other.gateway(ProcessSandbox.freePort(), addresses).awaitLeader();
            ApiTestClient cluster = gateway.api();
            Waits.until("both schedulers", () -> cluster.get("/v1/status/peers").size() == 2);
            cluster.register(TestJobs.service("steady", 1, IDLE));
            JsonNode allocation =
                    cluster.awaitAllocations("steady", "running", 1).getFirst();

            browser.visiting(gateway.uri(), () -> {
                browser.open(pageOf(allocation));
                browser.awaitText("#task-0 .badge", "running");
                agent.process().kill();
                browser.awaitText("#task-0 .badge", "lost");
                browser.follow("Overview");
                assertThat(browser.awaitText("#attention", "1 node out of touch"))
                        .contains("node-1");

                String leader = cluster.get("/v1/status/leader").asString();
                redis.signal("STOP");
                schedulers.stream()
                        .filter(it -> it.uri().getAuthority().equals(leader))
                        .forEach(it -> it.process().kill());
                browser.awaitText(".connection", "No leader");
                assertThat(browser.text("#control-plane")).doesNotContain("follower", "leader");
                assertThat(browser.text("#attention")).contains("steady");

                redis.signal("CONT");
                browser.awaitText("#control-plane", "leader");
                browser.awaitText("#attention", "Redundancy is lost");
            });
        }
    }
}
