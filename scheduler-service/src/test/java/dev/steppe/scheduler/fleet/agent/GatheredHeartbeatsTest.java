package dev.steppe.scheduler.fleet.agent;

import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.RunningService;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.scheduler.fleet.node.SetNodeStatusCommand;
import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.journal.raft.LocalRaftGroup;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.testing.SampleData;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GatheredHeartbeatsTest {
    @TempDir
    Path home;

    @Test
    void aFollowerSendsHeartbeatsOnTogetherAndAnswersOnlyWhatTheLeaderHasAnswered() {
        try (InProcessSchedulers schedulers = new InProcessSchedulers(home)) {
            RunningService leader = schedulers.start("a", "--raft", "--port", "" + LocalRaftGroup.freeSchedulerPort());
            eventually().until(leader.bean(StateReplica.class)::leads);
            List<String> nodes = IntStream.range(0, 40).mapToObj(it -> "n" + it).toList();
            StateCommandSubmitter commands = leader.bean(StateCommandSubmitter.class);
            nodes.forEach(id -> commands.run(
                    new RegisterNodeCommand(new NodeRegistration(SampleData.node(id), "secret", List.of()))));
            commands.run(new SetNodeStatusCommand("n0", true));
            RunningService follower = schedulers.start(
                    "b",
                    "--raft",
                    "--port",
                    "" + LocalRaftGroup.freeSchedulerPort(),
                    "--raft-peers",
                    leader.uri().getAuthority());
            try (FailoverSchedulerClient client =
                            FailoverSchedulerClient.of(List.of(follower.uri()), InternalCallAuthHeaders.none());
                    ExecutorService agents = Executors.newVirtualThreadPerTaskExecutor()) {
                eventually()
                        .ignoreExceptions()
                        .until(() -> heartbeat(client, "n1") != null && batches(schedulers, leader) > 0);
                double before = batches(schedulers, leader);

                List<CompletableFuture<NodeSession>> replies = nodes.stream()
                        .map(id -> CompletableFuture.supplyAsync(() -> heartbeat(client, id), agents))
                        .toList();

                assertThatThrownBy(replies.getFirst()::join).hasMessageContaining("must register again");
                assertThat(replies.stream()
                                .skip(1)
                                .map(it -> it.join().ticketKey())
                                .distinct())
                        .hasSize(39);
                assertThat(batches(schedulers, leader) - before).isLessThan(20);
                // As after a purge, or a restore from before the node joined. Only a 404 makes its agent register.
                assertThatThrownBy(() -> heartbeat(client, "forgotten"))
                        .isInstanceOfSatisfying(
                                Refusal.class, it -> assertThat(it.kind()).isEqualTo(Refusal.Kind.NOT_FOUND));

                leader.close();
                assertThatThrownBy(() -> follower.bean(HeartbeatBatcher.class).renew("n1"))
                        .isInstanceOfSatisfying(
                                Refusal.class, it -> assertThat(it.kind()).isEqualTo(Refusal.Kind.UNAVAILABLE));
            }
        }
    }

    private static NodeSession heartbeat(FailoverSchedulerClient client, String id) {
        return client.call(
                InternalHttpRequest.post("/internal/v1/node/" + id + "/heartbeat", Map.of())
                        .as(InternalCallAuthHeaders.node(id, "secret")),
                NodeSession.class);
    }

    private static double batches(InProcessSchedulers schedulers, RunningService leader) {
        return InProcessSchedulers.text(schedulers.get(leader, "/metrics"))
                .lines()
                .filter(line -> line.contains("requests_seconds_count") && line.contains(HeartbeatBatcher.ROUTE))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }
}
