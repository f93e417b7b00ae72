package dev.steppe.scheduler.replication.upgrade;

import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.eventually;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.RunningService;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.version.SoftwareRelease;
import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.scheduling.place.feasibility.AllocationResourceRequest;
import dev.steppe.scheduler.scheduling.place.feasibility.NodeFeasibilityFilters;
import dev.steppe.scheduler.store.journal.redis.LocalRedisServer;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable.NodeCredentialRow;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.testing.SampleData;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterUpgradeTest {
    private static final String ROUTE = "/v1/steppe/cluster/upgrade";
    private static final String SNAPSHOT = "/v1/operator/snapshot";
    private static final String MEMBERS = "steppe:{global}:members";

    @TempDir
    Path home;

    private InProcessSchedulers schedulers;

    @BeforeEach
    void prepare() {
        schedulers = new InProcessSchedulers(home);
    }

    @AfterEach
    void stop() {
        schedulers.close();
    }

    @Test
    void aHeldSchedulerStoresNothingNewAndRaisesByItselfOnceItIsNotHeld() {
        RunningService fresh = schedulers.start("fresh");
        assertThat(version(fresh)).isEqualTo(2);
        byte[] ofVersionTwo = schedulers.get(fresh, SNAPSHOT).body();

        RunningService held = schedulers.start("held", "--hold-upgrade");
        assertThatThrownBy(() -> held.bean(StateCommandSubmitter.class)
                        .run(tx -> tx.put(new NodeCredentialRow("n", "", true, 1, true, null))))
                .hasMessageContainingAll("Awaited in the node key needs feature version 2", "steppe cluster upgrade");
        assertThat(text(schedulers.send(held, "PUT", SNAPSHOT, ofVersionTwo)))
                .startsWith("400 the backup needs feature version 2");
        assertThat(validate(held, "'UI': {'Description': 'x'},", "")).contains("UI in the job needs feature version 2");
        assertThat(validate(held, "", "'work_dir': '/tmp',")).contains("use of work_dir needs feature version 2");
        assertThat(validate(held, "", "")).contains("\"Error\":\"\"");
        assertThat(validate(fresh, "'UI': {'Description': 'x'},", "'work_dir': '/tmp',"))
                .contains("\"Error\":\"\"");
        byte[] ofVersionOne = schedulers.get(held, SNAPSHOT).body();
        assertThat(schedulers.send(held, "PUT", SNAPSHOT, ofVersionOne).statusCode())
                .isEqualTo(200);
        assertThat(version(held)).isEqualTo(1);
        held.close();

        assertThat(version(schedulers.start("held"))).isEqualTo(2);

        assertThat(schedulers.send(fresh, "PUT", SNAPSHOT, ofVersionOne).statusCode())
                .isEqualTo(200);
        assertThat(version(fresh)).as("after the restore of an older backup").isEqualTo(2);
    }

    @Test
    void anOlderSchedulerHoldsUpTheRaiseEvenWhileItIsDown() {
        try (LocalRedisServer redis = LocalRedisServer.server(home, LocalRedisServer.freePort())) {
            redis.cli("HSET", MEMBERS, "old:1", "9999999999999 {\"Address\":\"old:1\",\"Index\":0,\"Stranded\":false}");
            RunningService first = schedulers.start("a", "--redis", redis.url(), "--lone-after", "1ms");
            assertThat(raise(first, "?force=true")).startsWith("409").contains("scheduler old:1; upgrade or stop");
            first.close();
            redis.cli("HDEL", MEMBERS, "old:1");

            RunningService restarted = schedulers.start("a", "--redis", redis.url(), "--lone-after", "1ms");
            restarted.bean(StateCommandSubmitter.class).run(tx -> {
                tx.put(oldAgent("away").withStatus(NodeStatus.DOWN));
                return tx.put(oldAgent("here"));
            });
            eventually().during(Duration.ofSeconds(1)).until(() -> version(restarted) == 1);

            assertThat(raise(restarted, "")).startsWith("409").contains(": scheduler old:1 (down), agent here; ");
            assertThat(raise(restarted, "?force=true"))
                    .startsWith("200 {\"FeatureVersion\":2,")
                    .contains("\"Name\":\"away\",\"Release\":\"first release\"")
                    .doesNotContain("old:1");
            restarted.close();
        }
    }

    @Test
    void aSchedulerOnRedisThatHasMetNoOtherRaisesAfterItsWait() {
        try (LocalRedisServer redis = LocalRedisServer.server(home, LocalRedisServer.freePort())) {
            schedulers.start("a", "--redis", redis.url(), "--hold-upgrade").close();
            RunningService waiting = schedulers.start("a", "--redis", redis.url());
            assertThat(version(waiting)).isEqualTo(1);
            waiting.close();

            RunningService lone = schedulers.start("a", "--redis", redis.url(), "--lone-after", "1ms");
            eventually().until(() -> version(lone) == 2);
            lone.close();
        }
    }

    @Test
    void aGatewayThatCallsThroughAFollowerIsNotTakenForAnOldOne() {
        try (LocalRedisServer redis = LocalRedisServer.server(home, LocalRedisServer.freePort());
                RunningService leader = schedulers.start("a", "--redis", redis.url());
                RunningService follower = schedulers.start("b", "--redis", redis.url())) {
            eventually().until(() -> schedulers.get(follower, ROUTE).statusCode() == 200);

            assertThat(statusAsGateway(follower)).contains("\"Ready\":true").doesNotContain("first release");
            assertThat(statusAsGateway(leader)).contains("\"Role\":\"gateway\"").doesNotContain("first release");
        }
    }

    private static String statusAsGateway(RunningService scheduler) {
        HttpRequest.Builder request = HttpRequest.newBuilder(scheduler.uri().resolve(ROUTE));
        InternalCallAuthHeaders.gateway("secret").headers().forEach(request::header);
        try (HttpClient http = HttpClient.newHttpClient()) {
            return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                    .join()
                    .body();
        }
    }

    @Test
    void aJobWithANewFieldIsKeptOffAnOlderAgent() {
        Job plain = SampleData.job("plain", 1);
        Job modern = SampleData.job("modern", 1, "'UI': {'Description': 'x'},", "");
        Node old = oldAgent("old");
        Node upgraded = old.withAttributes(
                Map.of(Node.SERVICE_DISCOVERY, "true", Node.RELEASE, SoftwareRelease.CURRENT.text()));

        assertThat(filters(plain).classVeto(old)).isNull();
        assertThat(filters(modern).classVeto(upgraded)).isNull();
        assertThat(filters(modern).classVeto(old).reason()).contains("an agent that is new enough");
        assertThat(filters(modern).migrationVeto(old)).as("an update in place").isPresent();
    }

    private static NodeFeasibilityFilters filters(Job job) {
        return new NodeFeasibilityFilters(
                job,
                job.taskGroups().getFirst(),
                new AllocationResourceRequest(job.taskGroups().getFirst(), "global", false));
    }

    /** The fields are JSON with single quotes, each followed by a comma. */
    private String validate(RunningService scheduler, String jobFields, String configFields) {
        String json = """
                {'Job': {'ID': 'j', %s 'TaskGroups': [{'Name': 'g', 'Tasks': [
                  {'Name': 't', 'Driver': 'raw_exec', 'Config': {%s 'command': 'true'}}]}]}}
                """.formatted(jobFields, configFields).replace('\'', '"');
        return text(schedulers.send(scheduler, "PUT", "/v1/validate/job", json.getBytes(StandardCharsets.UTF_8)));
    }

    private String raise(RunningService scheduler, String query) {
        return text(schedulers.send(scheduler, "POST", ROUTE + query, new byte[0]));
    }

    private static Node oldAgent(String name) {
        return SampleData.node(name).withAttributes(Map.of(Node.SERVICE_DISCOVERY, "true"));
    }

    private static int version(RunningService scheduler) {
        return scheduler.bean(StateReplica.class).state().featureVersion();
    }
}
