package dev.steppe.system.regions;

import static dev.steppe.system.regions.ThreeRegions.ALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.steppe.model.json.Json;
import dev.steppe.system.console.Browser;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class RegionsTest {
    private static final String IDLE = "echo up in $NOMAD_REGION; exec sleep 600";
    private static final String BROKEN_IN_EAST = "[ $NOMAD_REGION != east ] || exit 1; exec sleep 600";
    private static final AtomicInteger JOBS = new AtomicInteger();

    private static ThreeRegions regions;

    private final String id = "job-" + JOBS.incrementAndGet();
    private final String path = "/v1/job/" + id;

    @BeforeAll
    static void federate() {
        regions = new ThreeRegions();
    }

    @AfterAll
    static void stop() throws IOException {
        regions.close();
    }

    @Test
    void anyGatewayRoutesByTheQueryOrByTheJobsRegion() {
        ApiTestClient west = regions.at("west");
        assertThat(west.get("/v1/regions").valueStream().map(JsonNode::asString))
                .containsExactly("east", "north", "west");
        west.register(TestJobs.service(id, 1, IDLE).put("Region", "east"));
        String allocation = regions.at("east")
                .awaitAllocations(id, "running", 1)
                .getFirst()
                .path("ID")
                .asString();

        assertThat(west.request("GET", path, null).status()).isEqualTo(404);
        assertThat(west.get(path + "?region=east").path("Region").asString()).isEqualTo("east");
        assertThat(west.request("GET", path + "?region=mars", null).text()).contains("No path to region");
        assertThat(steppe(
                        "alloc",
                        "exec",
                        "-region",
                        "east",
                        "-t=false",
                        "-i=false",
                        allocation,
                        "/bin/sh",
                        "-c",
                        "echo in $NOMAD_REGION"))
                .contains("in east");
    }

    @Test
    void regionsRollOutInOrderWithTheirOwnValuesAndSucceedTogether() {
        ObjectNode job = job(IDLE, "manual", Map.of("MaxParallel", 1));
        ((ObjectNode) job.at("/Multiregion/Regions/1"))
                .put("Count", 2)
                .putObject("Meta")
                .put("zone", "eastern");
        job.putObject("Meta").put("zone", "any").put("team", "shop");
        JsonNode plan = regions.at("west").post(path + "/plan?region=east", Map.of("Job", job));
        assertThat(plan.at("/Annotations/DesiredTGUpdates/web/Place").asInt()).isEqualTo(2);

        regions.at("north").register(job);
        awaitStatuses(0, "running", "pending", "pending");
        assertThat(regions.at("east").get(path).path("Meta").toString())
                .contains("\"zone\":\"eastern\"", "\"team\":\"shop\"");
        awaitDescription("north", 0, "waiting for region: west, east");
        assertThat(regions.at("east").get(path + "/allocations")).isEmpty();

        declareHealthy("west", 1);
        awaitStatuses(0, "blocked", "running", "pending");
        assertThat(steppe("job", "status", id))
                .containsPattern("(?s)west\\s+0\\s+running\\s+1\\s+blocked.*east\\s+0.*running.*north\\s+0.*pending");
        declareHealthy("east", 2);
        declareHealthy("north", 1);
        awaitStatuses(0, "successful", "successful", "successful");
    }

    @Test
    void theConsoleFollowsARolloutFromRegionToRegion() {
        Browser.assumeInstalled();
        regions.at("west").register(job(IDLE, "manual", Map.of("MaxParallel", 1)));
        awaitStatuses(0, "running", "pending", "pending");
        try (Browser browser = new Browser(regions.address("west"), regions.sandbox.path("browser"))) {
            browser.signIn(regions.token);
            browser.open("/ui/jobs/" + id + "?region=east");
            assertThat(browser.awaitText("#rollout", "waiting for region: west"))
                    .contains("pending");
            browser.awaitText(".heading .badge", "starting");

            declareHealthy("west", 1);
            browser.follow("web[0]");
            browser.follow("Logs");
            browser.awaitText("#log", "up in east");
            browser.follow("Terminal");
            browser.fill("[name=command]", "sh -c 'test $NOMAD_REGION = east && exit 7'\n");
            browser.awaitText("#exec", "exited with code 7");

            browser.open("/ui/jobs/" + id);
            browser.pressAndConfirm("Unblock");
            browser.awaitText("#rollout", "successful");
            assertThat(browser.takeErrors()).isEmpty();
        }
        regions.at("west").call("DELETE", path + "?global=true&purge=true", null);
    }

    @Test
    void aJobFileGivesEachRegionItsOwnDatacentersAndPool() throws IOException {
        regions.at("north").post("/v1/node/pool/edge", Map.of("Name", "edge"));
        Path file = Files.writeString(regions.sandbox.path(id + ".nomad.hcl"), """
                job "%s" {
                  datacenters = ["dc1"]
                  multiregion {
                    region "west" { count = 3 }
                    region "north" {
                      datacenters = ["north-1"]
                      node_pool   = "edge"
                    }
                  }
                  group "web" {
                    count = 0
                    task "main" {
                      driver = "raw_exec"
                      config { command = "/bin/true" }
                    }
                  }
                  constraint {
                    attribute = "${node.class}"
                    value     = "none"
                  }
                }
                """.formatted(id));
        steppe("job", "run", "-detach", file);

        assertThat(Stream.of("west", "north").map(region -> regions.at(region).get(path)))
                .extracting(
                        job -> job.at("/TaskGroups/0/Count").asInt(),
                        job -> job.at("/Datacenters/0").asString(),
                        job -> job.path("NodePool").asString())
                .containsExactly(tuple(3, "dc1", "default"), tuple(1, "north-1", "edge"));
        assertThat(regions.at("east").request("GET", path, null).status()).isEqualTo(404);
        steppe("job", "stop", "-global", "-detach", id);
        assertThat(regions.at("north").get(path).path("Stop").asBoolean()).isTrue();
    }

    @Test
    void aRegionThatWaitsItsTurnStillMovesAndReschedulesTheOldVersion() {
        ObjectNode first = job(IDLE, "task_states", Map.of());
        ((ObjectNode) first.at("/TaskGroups/0"))
                .putObject("ReschedulePolicy")
                .put("Unlimited", true)
                .put("Delay", 5_000_000_000L);
        released(first);
        regions.at("west").register(job(IDLE + "0", "manual", Map.of("MaxParallel", 1)));
        awaitStatuses(1, "running", "pending", "pending");
        ApiTestClient east = regions.at("east");

        JsonNode drained = east.allocations(id, "running").getFirst();
        String drain = "/v1/node/" + drained.path("NodeID").asString() + "/drain";
        east.post(drain, Map.of("DrainSpec", Map.of("Deadline", -1)));
        JsonNode moved = awaitSuccessorInEast(drained);
        east.post(drain, Map.of("MarkEligible", true));
        east.post("/v1/client/allocation/" + moved.path("ID").asString() + "/signal", Map.of("Signal", "SIGKILL"));

        assertThat(awaitSuccessorInEast(moved).path("JobVersion").asInt()).isZero();
        awaitStatuses(1, "running", "pending", "pending");
    }

    @Test
    void aJobIsChangedIfItDiffersOrWasStoppedAnywhereAndKeepsOneVersionEverywhere() {
        ObjectNode job = released(job(IDLE, "task_states", Map.of()));
        regions.at("west").register(job);
        assertThat(versions()).containsOnly(0L);

        regions.at("north").post(path + "/scale", TestJobs.scaleTo(2, 0));
        regions.at("north").awaitAllocations(id, "running", 2);
        regions.at("west").register(job);
        awaitStatuses(2, "successful", "successful", "successful");

        regions.at("east").call("DELETE", path, null);
        regions.at("east").awaitAllocations(id, "running", 0);
        assertThat(stopped()).containsExactly(false, true, false);

        regions.at("west").register(job);
        awaitStatuses(4, "successful", "successful", "successful");
        ALL.forEach(region -> regions.at(region).awaitAllocations(id, "running", 1));
    }

    @Test
    void byDefaultAFailureTakesTheLaterRegionsWithItAndTheyRevertUnaided() {
        released(reverting(job(IDLE, "task_states", Map.of())));
        regions.at("west").register(reverting(job(BROKEN_IN_EAST, "task_states", Map.of("MaxParallel", 1))));
        awaitStatuses(1, "blocked", "failed", "failed");
        awaitStatus("east", 2, "successful");
        awaitStatus("north", 2, "successful");
        assertThat(regions.at("north").get(path + "/allocations"))
                .as("north never ran the bad version")
                .hasSize(1);

        awaitDescription("west", 1, "east (failed)");
        regions.at("east")
                .post(
                        "/v1/deployment/unblock/"
                                + deployment("west", 1).path("ID").asString() + "?region=west",
                        null);
        awaitStatus("west", 1, "successful");
    }

    @Test
    void failAllFailsEveryRegionAndOneThatNeverStartedPlacesNothing() {
        regions.at("west")
                .register(job(BROKEN_IN_EAST, "task_states", Map.of("MaxParallel", 1, "OnFailure", "fail_all")));
        awaitStatuses(0, "failed", "failed", "failed");
        Waits.until(
                "north's evaluations",
                () -> !regions.at("north").get(path + "/evaluations").toString().contains("\"pending\""));
        assertThat(regions.at("north").get(path + "/allocations")).isEmpty();
    }

    @Test
    void failLocalLetsTheOthersFinish() {
        regions.at("west")
                .register(job(BROKEN_IN_EAST, "task_states", Map.of("MaxParallel", 1, "OnFailure", "fail_local")));
        awaitStatuses(0, "blocked", "failed", "blocked");
    }

    @Test
    void aRevertStopsTheLaterRegionsWhichScaleTheOldVersionUntilTheJobIsRunAgain() {
        released(job(IDLE, "task_states", Map.of()));
        ObjectNode next = job(IDLE + "0", "manual", Map.of("MaxParallel", 1, "OnFailure", "fail_local"));
        regions.at("west").register(next);
        awaitStatuses(1, "running", "pending", "pending");

        regions.at("west").post(path + "/revert", Map.of("JobID", id, "JobVersion", 0));
        awaitStatuses(1, "cancelled", "failed", "failed");
        assertThat(deployment("west", 1).path("CancelledBy").asString()).isEqualTo("submission");

        ApiTestClient east = regions.at("east");
        east.post(path + "/scale", TestJobs.scaleTo(2, 0));
        assertThat(east.awaitAllocations(id, "running", 2))
                .allMatch(it -> it.path("JobVersion").asInt() == 0);

        regions.at("west").register(next);
        awaitStatuses(3, "running", "pending", "pending");
    }

    @Test
    void aJobWithoutDeploymentsIsPlacedAtOnceEverywhere() {
        regions.at("west").register(inRegions(TestJobs.batch(id, 0, IDLE), Map.of("MaxParallel", 1)));
        ALL.forEach(region -> regions.at(region).awaitAllocations(id, "running", 1));
    }

    @Test
    void aRegionThatIsLeftOutIsStoppedAndAGlobalStopStopsTheRest() {
        ObjectNode job = released(job(IDLE, "task_states", Map.of()));
        ((ArrayNode) job.at("/Multiregion/Regions")).remove(2);
        regions.at("west").register(job);
        assertThat(stopped()).containsExactly(false, false, true);

        regions.at("east").call("DELETE", path + "?global=true", null);
        ALL.forEach(region -> regions.at(region).awaitAllocations(id, "running", 0));
    }

    @Test
    void aDeadNodesAllocationIsReplacedWithoutWaitingForOtherRegions() {
        released(job(IDLE, "task_states", Map.of()));
        JsonNode first = regions.at("east").allocations(id, "running").getFirst();
        String node = first.path("NodeName").asString();
        regions.eastAgents.get(node).process().signal("STOP");
        try {
            regions.at("east").awaitAllocations(id, "lost", 1);
            assertThat(regions.at("east")
                            .awaitAllocations(id, "running", 1)
                            .getFirst()
                            .path("NodeName")
                            .asString())
                    .isNotEqualTo(node);
        } finally {
            regions.eastAgents.get(node).process().signal("CONT");
        }
    }

    @Test
    void aRolloutOutlivesItsLeaderAndARegionThatIsDownChangesNothingElsewhere() {
        regions.at("east").register(job(IDLE, "manual", Map.of("MaxParallel", 1)));
        declareHealthy("west", 1);
        awaitStatuses(0, "blocked", "running", "pending");
        String batch = id + "-batch";
        regions.at("west").register(inRegions(TestJobs.batch(batch, 0, IDLE), Map.of()));
        regions.at("east").awaitAllocations(batch, "running", 1);
        regions.killLeader("east");
        try {
            awaitDescription("north", 0, "east (unreachable)");
            ApiTestClient.Reply refused =
                    regions.at("west").request("POST", "/v1/jobs", Map.of("Job", job("true", "manual", Map.of())));
            assertThat(refused.status()).isEqualTo(424);
            assertThat(refused.text()).contains("region east cannot be reached", "changed in no region");
            regions.at("west").register(TestJobs.service(id + "-local", 1, IDLE));
            regions.at("west").awaitAllocations(id + "-local", "running", 1);
            assertThat(regions.at("west")
                            .get(path + "?region=north")
                            .path("Version")
                            .asInt())
                    .isZero();
            regions.at("west").call("DELETE", "/v1/job/" + batch + "?global=true", null);
        } finally {
            regions.restartLeader("east");
        }
        declareHealthy("east", 1);
        declareHealthy("north", 1);
        awaitStatuses(0, "successful", "successful", "successful");
        assertThat(versions()).containsOnly(0L);
        Waits.until(
                "the stop that east missed",
                () -> regions.at("east").get("/v1/job/" + batch).path("Stop").asBoolean());
    }

    @Test
    void aQuotaReachesEveryRegionAndLimitsEachByItsOwnLimit() {
        ApiTestClient north = regions.at("north");
        north.post(
                "/v1/quota/" + id,
                Map.of("Limits", List.of(Map.of("Region", "east", "RegionLimit", Map.of("CPU", -1)))));
        north.post("/v1/namespace/" + id, Map.of("Quota", id));
        ALL.forEach(region -> Waits.until(
                "the namespace in " + region,
                () -> regions.at(region)
                                .request("GET", "/v1/namespace/" + id, null)
                                .status()
                        == 200));
        String inNamespace = "?namespace=" + id;

        north.post("/v1/jobs", Map.of("Job", job(IDLE, "manual", Map.of()).put("Namespace", id)));

        Waits.until(
                "east to wait for its quota",
                () -> regions.at("east")
                        .get("/v1/evaluations" + inNamespace)
                        .findValuesAsString("QuotaLimitReached")
                        .contains(id));
        Waits.until(
                "west to place its copy",
                () -> !regions.at("west").get("/v1/allocations" + inNamespace).isEmpty());
        north.call("DELETE", path + inNamespace + "&global=true&purge=true", null);
        assertThat(ALL.stream()
                        .filter(region -> !regions.at(region)
                                .get("/v1/quota/usage/" + id)
                                .path("Used")
                                .isEmpty()))
                .containsExactly("east");
    }

    @Test
    void rightsAreCheckedInEveryRegionAndWhatTheAuthorityDecidesReachesAll() {
        ApiTestClient north = regions.at("north");
        north.post("/v1/namespace/" + id, Map.of("Name", id));
        north.post("/v1/acl/policy/" + id, Map.of("Name", id, "Rules", "namespace \"default\" { policy = \"write\" }"));
        JsonNode global =
                north.post("/v1/acl/token", Map.of("Type", "client", "Policies", List.of(id), "Global", true));
        String local = north.post("/v1/acl/token", Map.of("Type", "management"))
                .path("SecretID")
                .asString();
        String secret = global.path("SecretID").asString();
        for (String region : ALL) {
            Waits.until(
                    "the token in " + region,
                    () -> regions.at(region, secret)
                                    .request("GET", "/v1/jobs", null)
                                    .status()
                            == 200);
            assertThat(regions.at(region)
                            .get("/v1/namespace/" + id)
                            .path("Name")
                            .asString())
                    .isEqualTo(id);
        }

        Map<String, Object> request = Map.of("Job", job(IDLE, "manual", Map.of()));
        assertThat(regions.at("north", local)
                        .request("POST", "/v1/jobs", request)
                        .status())
                .isEqualTo(403);
        assertThat(north.request("GET", path, null).status()).isEqualTo(404);
        assertThat(north.request("GET", "/v1/steppe/federation/shared", null).status())
                .as("no token opens this")
                .isEqualTo(403);
        regions.at("north", secret).post("/v1/jobs", request);

        north.call("DELETE", "/v1/acl/token/" + global.path("AccessorID").asString(), null);
        Waits.until(
                "the token to go",
                () -> regions.at("east", secret)
                                .request("GET", "/v1/jobs", null)
                                .status()
                        == 403);
    }

    @Test
    void aSubmitPolicyThatOneRegionsCopyBreaksKeepsTheJobOutOfAll() {
        String rule = "job.ID != '" + id + "' || job.TaskGroups.all(g, g.Count <= 3)";
        regions.at("west")
                .post(
                        "/v1/sentinel/policy/" + id,
                        Map.of(
                                "Name",
                                id,
                                "Scope",
                                "submit-job",
                                "EnforcementLevel",
                                "hard-mandatory",
                                "Policy",
                                rule));
        Waits.until(
                "the policy in north",
                () -> regions.at("north")
                                .request("GET", "/v1/sentinel/policy/" + id, null)
                                .status()
                        == 200);
        ObjectNode job = job(IDLE, "manual", Map.of());
        ((ObjectNode) job.at("/Multiregion/Regions/2")).put("Count", 4);

        assertThat(regions.at("west")
                        .request("POST", "/v1/jobs", Map.of("Job", job))
                        .text())
                .contains("region north", "hard-mandatory");
        assertThat(ALL)
                .allMatch(
                        region -> regions.at(region).request("GET", path, null).status() == 404);
    }

    private ObjectNode job(String script, String health, Map<String, Object> strategy) {
        ObjectNode job = TestJobs.service(id, 0, script);
        ObjectNode group = (ObjectNode) job.at("/TaskGroups/0");
        group.putObject("Update")
                .put("HealthCheck", health)
                .put("MinHealthyTime", 1_000_000_000L)
                .put("ProgressDeadline", 0);
        group.putObject("RestartPolicy").put("Attempts", 0);
        return inRegions(job, strategy);
    }

    private static ObjectNode inRegions(ObjectNode job, Map<String, Object> strategy) {
        List<Map<String, Object>> listed = ALL.stream()
                .map(name -> Map.<String, Object>of("Name", name, "Count", 1))
                .toList();
        return job.set("Multiregion", Json.MAPPER.valueToTree(Map.of("Strategy", strategy, "Regions", listed)));
    }

    private static ObjectNode reverting(ObjectNode job) {
        ((ObjectNode) job.at("/TaskGroups/0/Update")).put("AutoRevert", true);
        return job;
    }

    private ObjectNode released(ObjectNode job) {
        regions.at("west").register(job);
        awaitStatuses(0, "successful", "successful", "successful");
        return job;
    }

    private JsonNode awaitSuccessorInEast(JsonNode allocation) {
        return Waits.until(
                        "a successor to run",
                        () -> regions.at("east").allocations(id, "running"),
                        running -> running.size() == 1
                                && !running.getFirst().path("ID").equals(allocation.path("ID")))
                .getFirst();
    }

    private void declareHealthy(String region, int count) {
        List<String> ids = regions.at(region).awaitAllocations(id, "running", count).stream()
                .map(it -> it.path("ID").asString())
                .toList();
        regions.at(region)
                .post(
                        "/v1/deployment/allocation-health/"
                                + deployment(region, 0).path("ID").asString(),
                        Map.of("HealthyAllocationIDs", ids));
    }

    private void awaitStatuses(long version, String... statuses) {
        for (int position = 0; position < ALL.size(); position++) {
            awaitStatus(ALL.get(position), version, statuses[position]);
        }
    }

    private void awaitStatus(String region, long version, String status) {
        Waits.until(
                region + " to be " + status,
                () -> deployment(region, version),
                it -> it.path("Status").asString("").equals(status));
    }

    private void awaitDescription(String region, long version, String part) {
        Waits.until(
                region + " to say " + part,
                () -> deployment(region, version),
                it -> it.path("StatusDescription").asString("").contains(part));
    }

    private JsonNode deployment(String region, long version) {
        return regions.at(region)
                .get(path + "/deployments")
                .valueStream()
                .filter(it -> it.path("JobVersion").asLong() == version)
                .findFirst()
                .orElse(Json.object());
    }

    private List<Long> versions() {
        return ALL.stream()
                .map(region -> regions.at(region).get(path).path("Version").asLong())
                .toList();
    }

    private List<Boolean> stopped() {
        return ALL.stream()
                .map(region -> regions.at(region).get(path).path("Stop").asBoolean())
                .toList();
    }

    private static String steppe(Object... args) {
        LaunchedProcess command = regions.sandbox.steppeWith(
                Map.of("STEPPE_ADDR", regions.address("west").toString(), "STEPPE_TOKEN", regions.token), args);
        assertThat(command.awaitExit()).as(command::output).isZero();
        return command.output();
    }
}
