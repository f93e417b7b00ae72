package dev.steppe.scheduler.replication.replica;

import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.eventually;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.keys;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.text;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.RunningService;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.raft.LocalRaftGroup;
import dev.steppe.scheduler.store.journal.redis.LocalRedisServer;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class ReplicasOnRaftTest {
    private static final String SNAPSHOT = "/v1/operator/snapshot";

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
    void aBackupMovesAClusterOntoRaftAndOffItAndEveryJournalListsItsServers() {
        RunningService embedded = lead("embedded");
        write(embedded, "from-embedded");
        RunningService raft = move(embedded, lead("raft", "--raft"));
        write(raft, "from-raft");
        try (LocalRedisServer server = LocalRedisServer.server(home, LocalRedisServer.freePort())) {
            RunningService redis = move(raft, lead("redis", "--redis", server.url()));
            write(redis, "from-redis");

            assertThat(keys(move(redis, raft))).containsExactly("from-embedded", "from-raft", "from-redis");
            assertThat(keys(move(raft, embedded))).hasSize(3);
            for (RunningService scheduler : List.of(embedded, raft, redis)) {
                eventually().untilAsserted(() -> assertListsOnly(scheduler));
            }
            redis.close();
        }
        embedded.close();
        raft.close();

        assertThatThrownBy(() -> schedulers.start("embedded", "--raft"))
                .hasMessageContaining("holds an embedded journal");
        assertThatThrownBy(() -> schedulers.start("raft")).hasMessageContaining("holds a Raft journal");
        assertThat(keys(lead("raft", "--raft"))).hasSize(3);
    }

    @Test
    void aLoneServerGrowsAndItsFollowerSnapshotsItsOwnLogFollowsARestoreAndTakesOver() {
        RunningService first = lead("a", "--raft", "--port", "" + LocalRaftGroup.freeSchedulerPort());
        write(first, "saved");
        byte[] backup = schedulers.get(first, SNAPSHOT).body();
        RunningService second = schedulers.start(
                "b",
                "--raft",
                "--port",
                "" + LocalRaftGroup.freeSchedulerPort(),
                "--raft-peers",
                first.uri().getAuthority(),
                "--snapshot-after-kib",
                "1");
        StateReplica follower = second.bean(StateReplica.class);
        eventually().until(() -> keys(second).contains("saved"));

        AtomicInteger written = new AtomicInteger();
        eventually().until(() -> {
            write(first, "later-" + written.incrementAndGet());
            return second.bean(Journal.class).status().snapshot() != null;
        });
        String incarnation = follower.incarnation();
        eventually()
                .until(() ->
                        text(schedulers.send(second, "PUT", SNAPSHOT, backup)).equals("200 "));
        eventually().until(() -> !follower.incarnation().equals(incarnation));

        eventually()
                .until(() -> text(schedulers.send(
                                second,
                                "DELETE",
                                "/v1/operator/raft/peer?address=" + first.uri().getAuthority(),
                                new byte[0]))
                        .matches("(200|404) .*"));
        eventually().until(second.bean(PublishedReplicaState.class)::serves);
        eventually().until(() -> text(schedulers.get(first, "/v1/agent/health")).contains("was removed"));
        assertThat(keys(second)).containsExactly("saved");
        assertListsOnly(second);
    }

    /** The timeout is long, so that only the check made for each request can find that the majority is gone. */
    @Test
    void aLeaderThatCannotReachAMajorityAnswersOnlyReadsThatMayBeStale() {
        RunningService leader =
                lead("a", "--raft", "--port", "" + LocalRaftGroup.freeSchedulerPort(), "--raft-election-timeout", "1m");
        write(leader, "saved");
        RunningService follower = schedulers.start(
                "b",
                "--raft",
                "--port",
                "" + LocalRaftGroup.freeSchedulerPort(),
                "--raft-election-timeout",
                "1m",
                "--raft-peers",
                leader.uri().getAuthority());
        eventually().until(() -> keys(follower).contains("saved"));
        follower.close();

        for (String query : List.of("", "?stale=false", "?stale=False", "?stale=0")) {
            assertThat(text(schedulers.get(leader, "/v1/jobs" + query)))
                    .as(query)
                    .startsWith("503");
        }
        for (String query : List.of("?stale", "?stale=", "?stale=true", "?stale=1")) {
            assertThat(text(schedulers.get(leader, "/v1/jobs" + query)))
                    .as(query)
                    .startsWith("200");
        }
        assertThat(leader.bean(PublishedReplicaState.class).serves()).isTrue();
    }

    private void assertListsOnly(RunningService scheduler) {
        for (String route : List.of("raft/configuration", "autopilot/health")) {
            JsonNode servers = Json.parse(
                            schedulers.get(scheduler, "/v1/operator/" + route).body())
                    .path("Servers");
            assertThat(servers.findValuesAsString("Address"))
                    .containsExactly(scheduler.uri().getAuthority());
            assertThat(servers.path(0).path("Leader").asBoolean()).isTrue();
        }
    }

    private RunningService move(RunningService from, RunningService to) {
        assertThat(text(schedulers.send(
                        to, "PUT", SNAPSHOT, schedulers.get(from, SNAPSHOT).body())))
                .isEqualTo("200 ");
        return to;
    }

    private RunningService lead(String name, String... flags) {
        RunningService scheduler = schedulers.start(name, flags);
        eventually().until(scheduler.bean(PublishedReplicaState.class)::serves);
        return scheduler;
    }
}
