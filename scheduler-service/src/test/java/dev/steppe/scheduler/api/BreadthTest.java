package dev.steppe.scheduler.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.RunningService;
import dev.steppe.model.job.Job;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.testing.SampleData;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Namespaces, pools, configuration, search and filters, over HTTP on one whole scheduler. */
class BreadthTest {
    private static final String CONFIG = "/v1/operator/scheduler/configuration";

    private static InProcessSchedulers schedulers;
    private static RunningService scheduler;

    @BeforeAll
    static void start(@TempDir Path home) {
        schedulers = new InProcessSchedulers(home);
        scheduler = schedulers.start("one");
        InProcessSchedulers.eventually()
                .until(() -> scheduler.bean(StateReplica.class).leads());
    }

    @AfterAll
    static void stop() {
        schedulers.close();
    }

    @Test
    void aNamespaceMustExistAllowTheDriverAndOutliveItsJobs() {
        Job job = SampleData.job("shop", 1).withNamespace("team");

        assertThat(register(job)).startsWith("400").contains("nonexistent namespace \"team\"");
        call("PUT", "/v1/namespace/team", "{'Capabilities': {'DisabledTaskDrivers': ['raw_exec']}}");
        assertThat(register(job)).startsWith("400").contains("\"raw_exec\" is not allowed");
        call("PUT", "/v1/namespace", "{'Name': 'team'}");
        assertThat(register(job)).startsWith("200");
        assertThat(call("DELETE", "/v1/namespace/team", "")).startsWith("400").contains("\"shop\"");
        call("DELETE", "/v1/job/shop?namespace=team&purge", "");
        assertThat(call("DELETE", "/v1/namespace/team", "")).startsWith("200");
        assertThat(call("GET", "/v1/namespace/team", "")).startsWith("404");
    }

    @Test
    void aPoolMustExistAndOutliveItsJobs() {
        Job job = SampleData.job("train", 1).withNodePool("gpu");

        assertThat(register(job)).startsWith("400").contains("nonexistent node pool \"gpu\"");
        call("PUT", "/v1/node/pools", "{'Name': 'gpu', 'SchedulerConfiguration': {'SchedulerAlgorithm': 'spread'}}");
        register(job);
        assertThat(json("GET", "/v1/node/pool/gpu/jobs", "").findValuesAsString("ID"))
                .containsExactly("train");
        assertThat(call("DELETE", "/v1/node/pool/gpu", "")).startsWith("400").contains("non-terminal jobs");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            PUT    | /v1/namespace/a_b                    | {}                           | 400 | letters, digits and dashes
            PUT    | /v1/namespace/a                      | {'Name': 'b'}                | 400 | does not match
            PUT    | /v1/namespace/a                      | {'Quota': 'q'}               | 400 | the quota "q" does not exist
            DELETE | /v1/namespace/default                | {}                           | 400 | default namespace
            PUT    | /v1/node/pool/all                    | {}                           | 400 | built in
            DELETE | /v1/node/pool/none                   | {}                           | 404 | node pool not found
            PUT    | /v1/operator/scheduler/configuration | {'SchedulerAlgorithm': 'x'}  | 400 | SchedulerAlgorithm
            PUT    | /v1/search                           | {'Context': 'job'}           | 400 | Context must be
            PUT    | /v1/search/fuzzy                     | {'Text': 'a'}                | 400 | at least 2
            GET    | /v1/namespaces?filter=Nam==a         | ``                           | 400 | did you mean "Name"
            GET    | /v1/operator/license                 | ``                           | 501 | GET "/v1/operator/license" is not supported
            PUT    | /v1/agent/force-leave                | {}                           | 501 | "/v1/agent/force-leave"
            DELETE | /v1/operator/raft/peer?id=x          | {}                           | 400 | does not use Raft
            """)
    void aRefusalNamesItsCause(String method, String path, String body, String status, String cause) {
        assertThat(call(method, path, body)).startsWith(status).contains(cause);
    }

    @Test
    void theConfigurationIsGuardedByItsIndexAndCanCloseTheClusterToJobs() {
        register(SampleData.job("web", 1));
        long index = json("GET", CONFIG, "").at("/SchedulerConfig/ModifyIndex").asLong();
        String closed = "{'RejectJobRegistration': true}";

        assertThat(json("PUT", CONFIG + "?cas=" + index, closed).path("Updated").asBoolean())
                .isTrue();
        assertThat(json("PUT", CONFIG + "?cas=" + index, "{}").path("Updated").asBoolean())
                .isFalse();
        List<String> replies = List.of(
                register(SampleData.job("web", 2)),
                call("PUT", "/v1/job/web/scale", "{'Count': 2, 'Target': {'Group': 'web'}}"),
                call("PUT", "/v1/job/web/dispatch", "{}"));
        String plan = call("PUT", "/v1/job/web/plan", request(SampleData.job("web", 2)));
        call("PUT", CONFIG, "{}");

        assertThat(replies)
                .allMatch(reply -> reply.startsWith("403 Job registration, dispatch, and scale are disabled"));
        assertThat(plan).startsWith("200");
    }

    @Test
    void searchesFindByPrefixAndByAnyPartClosestFirst() {
        IntStream.rangeClosed(0, 20).forEach(number -> register(SampleData.job("many-" + number, 0)));
        Stream.of("happy", "Python", "spy").forEach(id -> register(SampleData.job(id, 0)));

        JsonNode byPrefix = json("PUT", "/v1/search", "{'Prefix': 'many-', 'Context': 'all'}");
        JsonNode fuzzy = json("PUT", "/v1/search/fuzzy", "{'Text': 'py', 'Context': 'jobs'}");

        assertThat(byPrefix.at("/Matches/jobs")).hasSize(20);
        assertThat(byPrefix.at("/Truncations/jobs").asBoolean()).isTrue();
        assertThat(fuzzy.at("/Matches/jobs").findValuesAsString("ID")).containsExactly("Python", "spy", "happy");
    }

    @Test
    void aFilterSeesTheWholeJobAndPagesHoldOnlyWhatPassed() {
        Stream.of("f1", "f2", "f3", "f4")
                .forEach(id ->
                        register(SampleData.job(id, 0).withMeta(Map.of("keep", id.equals("f2") ? "no" : "yes"))));
        String path = "/v1/jobs?per_page=2&filter=" + URLEncoder.encode("Meta.keep == yes", StandardCharsets.UTF_8);

        String next = schedulers
                .get(scheduler, path)
                .headers()
                .firstValue("X-Nomad-NextToken")
                .orElseThrow();

        assertThat(json("GET", path, "").findValuesAsString("ID")).containsExactly("f1", "f3");
        assertThat(json("GET", path + "&next_token=" + next, "").findValuesAsString("ID"))
                .containsExactly("f4");
    }

    @Test
    void historyGivesTheDiffThatLedToEachVersion() {
        IntStream.of(1, 2, 3).forEach(count -> register(SampleData.job("growing", count)));

        JsonNode history = json("GET", "/v1/job/growing/versions?diffs=true", "");

        assertThat(history.path("Versions").findValuesAsString("Version")).containsExactly("2", "1", "0");
        assertThat(history.path("Diffs").findValuesAsString("Old")).containsExactly("2", "1");
    }

    private static String register(Job job) {
        return call("PUT", "/v1/jobs", request(job));
    }

    private static String request(Job job) {
        return Json.MAPPER.writeValueAsString(Map.of("Job", job));
    }

    private static JsonNode json(String method, String path, String body) {
        String reply = call(method, path, body);
        assertThat(reply).startsWith("200 ");
        return Json.MAPPER.readTree(reply.substring(4));
    }

    private static String call(String method, String path, String body) {
        return InProcessSchedulers.text(
                schedulers.send(scheduler, method, path, body.replace('\'', '"').getBytes(StandardCharsets.UTF_8)));
    }
}
