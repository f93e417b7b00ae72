package dev.steppe.scheduler.replication.replica;

import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.eventually;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.keys;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.text;
import static dev.steppe.scheduler.replication.replica.InProcessSchedulers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.RunningService;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.scheduler.fleet.agent.AgentAllocationAssignmentViews;
import dev.steppe.scheduler.fleet.agent.RegisterNodeCommand;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.CommitListener;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.testing.TestLeader;
import java.lang.reflect.Field;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedSchedulerTest {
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
    void comesBackFromItsSnapshotAndTheEntriesAfterIt() {
        RunningService first = schedulers.start("a", "--snapshot-after-kib", "1");
        String incarnation = first.bean(StateReplica.class).incarnation();
        IntStream.range(10, 40).forEach(n -> write(first, "key-" + n));
        eventually().until(() -> first.bean(Journal.class).status().snapshot() != null);
        long index = write(first, "last");
        List<String> keys = keys(first);
        first.close();

        RunningService second = schedulers.start("a");

        assertThat(keys(second)).hasSize(31).isEqualTo(keys);
        assertThat(second.bean(StateReplica.class).incarnation()).isEqualTo(incarnation);
        assertThat(write(second, "next")).isGreaterThan(index);
    }

    @Test
    void describesItselfAndKeepsOthersOutOfItsDirectory() {
        RunningService scheduler = schedulers.start("a", "--region", "north");
        String address = "\"127.0.0.1:" + scheduler.port() + "\"";

        assertThat(text(schedulers.get(scheduler, "/v1/status/leader"))).isEqualTo("200 " + address);
        assertThat(text(schedulers.get(scheduler, "/v1/status/peers"))).isEqualTo("200 [" + address + "]");
        assertThat(text(schedulers.get(scheduler, "/v1/regions"))).isEqualTo("200 [\"north\"]");
        assertThat(text(schedulers.get(scheduler, "/v1/agent/health")))
                .startsWith("200")
                .contains("\"ok\":true");
        assertThatThrownBy(() -> schedulers.start("a"))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining("in use");
    }

    @Test
    void restoresABackupAsANewIncarnationAndRefusesADamagedOne() {
        RunningService scheduler = schedulers.start("a");
        StateReplica replica = scheduler.bean(StateReplica.class);
        write(scheduler, "saved");
        HttpResponse<byte[]> saved = schedulers.get(scheduler, SNAPSHOT);
        byte[] backup = saved.body();
        long index = write(scheduler, "unsaved");
        String incarnation = replica.incarnation();

        List<byte[]> damaged = new ArrayList<>(List.of(new byte[0], "{}".getBytes(StandardCharsets.UTF_8)));
        for (int at : List.of(20, backup.length / 2, backup.length - 6)) {
            damaged.add(Arrays.copyOf(backup, at));
            damaged.add(backup.clone());
            damaged.getLast()[at] ^= 0x55;
        }
        assertThat(damaged)
                .allSatisfy(file -> assertThat(text(schedulers.send(scheduler, "PUT", SNAPSHOT, file)))
                        .startsWith("400 the snapshot was refused"));
        assertThat(text(schedulers.send(scheduler, "PUT", "/v1/steppe/snapshot/dry-run", backup)))
                .startsWith("200")
                .contains("\"Kept\":0");
        assertThat(keys(scheduler)).containsExactly("saved", "unsaved");

        assertThat(text(schedulers.send(scheduler, "PUT", SNAPSHOT, backup))).isEqualTo("200 ");
        assertThat(keys(scheduler)).containsExactly("saved");
        assertThat(replica.incarnation()).isNotEqualTo(incarnation);
        assertThat(write(scheduler, "after")).isGreaterThan(index);
    }

    @Test
    void listsAndStopsWorkWhoseJobItLacksAndWarnsOfIt() {
        TestLeader earlier = new TestLeader();
        earlier.join(SampleData.node("n1"));
        earlier.register(SampleData.job("shop", 1));
        earlier.work();
        List<Assignment> held = List.of(AgentAllocationAssignmentViews.of(
                earlier.state(), earlier.live("shop").getFirst()));
        RunningService scheduler = schedulers.start("a");
        scheduler
                .bean(StateCommandSubmitter.class)
                .run(new RegisterNodeCommand(new NodeRegistration(SampleData.node("n1"), "s", held)));

        assertThat(text(schedulers.get(scheduler, "/v1/jobs"))).contains("\"ID\":\"shop\"");
        assertThat(text(schedulers.get(scheduler, "/v1/job/shop"))).startsWith("200");
        assertThat(text(schedulers.get(scheduler, "/v1/agent/health"))).contains("lacks 1 jobs");
        assertThat(text(schedulers.get(scheduler, "/v1/steppe/job/shop/explain")))
                .startsWith("200")
                .contains("\"Health\":\"unhealthy\"", "lacks this job");

        assertThat(text(schedulers.send(scheduler, "DELETE", "/v1/job/shop", new byte[0])))
                .startsWith("200");
        assertThat(text(schedulers.get(scheduler, "/v1/allocations"))).contains("\"DesiredStatus\":\"stop\"");
    }

    @Test
    void aListenerThatFailsIsCountedAndMakesTheLeaderStepDownAndReload() throws ReflectiveOperationException {
        RunningService scheduler = schedulers.start("a");
        AtomicBoolean reloaded = new AtomicBoolean();
        listenersOf(scheduler).add(new CommitListener() {
            @Override
            public void committed(StateCommit commit) {
                if (!reloaded.get()) {
                    throw new IllegalStateException("broken");
                }
            }

            @Override
            public void replaced(ClusterState state) {
                reloaded.set(true);
            }
        });

        write(scheduler, "durable all the same");

        eventually().untilTrue(reloaded);
        eventually().until(scheduler.bean(PublishedReplicaState.class)::serves);
        write(scheduler, "later");
        assertThat(keys(scheduler)).containsExactly("durable all the same", "later");
        assertThat(text(schedulers.get(scheduler, "/v1/metrics?format=prometheus")))
                .containsPattern("steppe_scheduler_faults_total\\S* 1.0");
    }

    @SuppressWarnings("unchecked")
    private static List<CommitListener> listenersOf(RunningService scheduler) throws ReflectiveOperationException {
        Field listeners = CommitPublisher.class.getDeclaredField("listeners");
        listeners.setAccessible(true);
        return (List<CommitListener>) listeners.get(scheduler.bean(CommitPublisher.class));
    }

    @Test
    void onceOneAgentRevealsARollbackTheOthersMustReportWhatTheyHold() {
        RunningService scheduler = schedulers.start("a", "--join-token", "join");
        String incarnation = scheduler.bean(StateReplica.class).incarnation();
        try (FailoverSchedulerClient agents =
                FailoverSchedulerClient.of(List.of(scheduler.uri()), InternalCallAuthHeaders.joiningAgent("join"))) {
            BiFunction<String, NodeRegistration.Purpose, NodeSession> register = (name, purpose) -> agents.call(
                    InternalHttpRequest.post(
                            "/internal/v1/node/register",
                            new NodeRegistration(
                                    SampleData.node(name),
                                    "s",
                                    List.of(),
                                    new NodeRegistration.Inventory(purpose, incarnation, 0, Map.of()))),
                    NodeSession.class);
            assertThat(register.apply("n1", NodeRegistration.Purpose.JOIN).asksToRejoin())
                    .isFalse();
            assertThat(register.apply("n2", NodeRegistration.Purpose.JOIN).asksToRejoin())
                    .isFalse();

            assertThat(register.apply("n1", NodeRegistration.Purpose.REJOIN).asksToRejoin())
                    .isFalse();

            assertThat(register.apply("n2", NodeRegistration.Purpose.JOIN).asksToRejoin())
                    .isTrue();
            assertThat(register.apply("n2", NodeRegistration.Purpose.REJOIN).asksToRejoin())
                    .isFalse();
        }
    }
}
