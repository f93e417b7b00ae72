package dev.steppe.scheduler.store.journal.redis;

import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.eventually;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.RunningService;
import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.journal.RedundantGroup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RedisRedundancyTest {
    @TempDir
    Path home;

    @Test
    void healthMetricsAndTheDoctorTellOfAFrozenReplicaALostSentinelAndAMissingScheduler() throws IOException {
        int port = LocalRedisServer.freePort();
        try (LocalRedisServer primary = LocalRedisServer.server(home, port);
                LocalRedisServer _ = LocalRedisServer.server(
                        home, LocalRedisServer.freePort(), "--replicaof", "127.0.0.1", "" + port);
                LocalRedisServer replica = LocalRedisServer.server(
                        home, LocalRedisServer.freePort(), "--replicaof", "127.0.0.1", "" + port)) {
            eventually().until(() -> primary.cli("INFO", "replication").split("state=online", -1).length == 3);
            String monitor = "sentinel monitor steppe 127.0.0.1 %d 2%n".formatted(port);
            int lost = LocalRedisServer.freePort();
            try (LocalRedisServer first = LocalRedisServer.sentinel(home, monitor);
                    LocalRedisServer second = LocalRedisServer.sentinel(home, monitor);
                    InProcessSchedulers schedulers = new InProcessSchedulers(home)) {
                String url = "redis-sentinel://127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d#steppe"
                        .formatted(first.port(), second.port(), lost);
                RunningService scheduler =
                        schedulers.start("a", "--redis", url, "--expected-schedulers", "2", "--lease", "20s");
                Supplier<String> health = () -> text(schedulers.get(scheduler, "/v1/agent/health"));
                eventually()
                        .untilAsserted(() -> assertThat(health.get())
                                .startsWith("200")
                                .contains("1 of 2 schedulers", "2 of 3 Sentinels are healthy (lost: 127.0.0.1:" + lost)
                                .doesNotContain("Redis servers"));

                replica.signal("STOP");

                eventually()
                        .untilAsserted(() -> assertThat(health.get())
                                .contains("2 of 3 Redis servers are healthy, so none may fail"));
                assertThat(text(schedulers.get(scheduler, "/metrics")))
                        .contains(
                                "steppe_redundancy_failure_tolerance{kind=\"redis\"} 0.0",
                                "steppe_sentinel_failover_timeout_seconds 180.0");
                assertThat(text(schedulers.get(scheduler, "/v1/steppe/doctor")))
                        .contains("Start the lost Redis", "SENTINEL SET");
                replica.signal("CONT");
                eventually()
                        .untilAsserted(
                                () -> assertThat(health.get()).startsWith("200").doesNotContain("Redis servers"));
            }
        }
    }

    @Test
    void sentinelsThatWereReplacedStillCountTowardsAMajority() {
        Map<String, String> view = Map.of("num-slaves", "2", "num-other-sentinels", "4", "quorum", "2");

        RedundantGroup sentinels = RedisRedundancy.of(3, Map.of("a", view, "b", view, "c", view))
                .groups()
                .getLast();

        assertThat(sentinels.describe()).isEqualTo("3 of 5 Sentinels are healthy, so none may fail");
    }
}
