package dev.steppe.scheduler.fleet.agent;

import static dev.steppe.scheduler.testing.SampleData.job;
import static dev.steppe.scheduler.testing.SampleData.key;
import static dev.steppe.scheduler.testing.SampleData.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.scheduler.evaluation.blocked.BlockedEvaluationWatcher;
import dev.steppe.scheduler.fleet.node.NodeAvailabilityEvents;
import dev.steppe.scheduler.fleet.node.NodeViews;
import dev.steppe.scheduler.fleet.node.PurgeNodeCommand;
import dev.steppe.scheduler.fleet.node.SetNodeEligibilityCommand;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.testing.TestLeader;
import dev.steppe.scheduler.workload.allocation.StopAllocationCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeLifeTest {
    private final TestLeader cluster = new TestLeader();
    private final HeartbeatWatcher heartbeats = cluster.watch(new HeartbeatWatcher(HeartbeatSettings.DEFAULTS));

    @Test
    void aSilentNodeGoesDownAndItsAllocationsAreLostAndReplaced() {
        cluster.join(node("silent"));
        cluster.register(job("shop", 1));
        cluster.work();
        Allocation first = cluster.live("shop").getFirst();
        cluster.join(node("alive"));

        pass(19, "alive");
        assertThat(status("silent")).isEqualTo(NodeStatus.READY);
        pass(2, "alive");
        assertThat(List.of(status("silent"), status("alive"))).containsExactly(NodeStatus.DOWN, NodeStatus.READY);
        assertThat(cluster.state().allocations().require(first.id()).status()).isEqualTo(ClientStatus.LOST);
        assertThat(cluster.live("shop")).extracting(Allocation::nodeId).containsExactly("alive");
    }

    @Test
    void aNodeIsOnlyDisconnectedWhileItsWorkMayOutlastThat() {
        cluster.join(node("edge"));
        cluster.register(job("shop", 1, "", "'MaxClientDisconnect': 60000000000,"));
        cluster.work();
        cluster.report(cluster.live("shop").getFirst(), ClientStatus.RUNNING);
        pass(25);
        assertThat(status("edge")).isEqualTo(NodeStatus.DISCONNECTED);
        pass(65);
        assertThat(status("edge")).isEqualTo(NodeStatus.DOWN);
    }

    @Test
    void aNewLeaderGivesEveryNodeFiveMinutes() {
        cluster.join(node("slow"));
        heartbeats.begin(cluster.state(), cluster.writer.instant());
        pass(299);
        assertThat(status("slow")).isEqualTo(NodeStatus.READY);
        pass(1);
        assertThat(status("slow")).isEqualTo(NodeStatus.DOWN);
    }

    @Test
    void aLargeFleetIsHeardLessOftenUnlessFollowersShareItsHeartbeats() {
        Instant now = cluster.writer.instant();
        IntStream.range(0, 1_000).forEach(number -> heartbeats.recordHeartbeat("n" + number, now));
        assertThat(heartbeats.needsFollowers()).isFalse();
        IntStream.range(0, 30_000).forEach(number -> heartbeats.recordHeartbeat("n" + number, now));
        assertThat(heartbeats.needsFollowers()).isTrue();
        assertThat(heartbeats.recordHeartbeat("n0", now)).hasSeconds(30);

        List.of("b", "c", "b").forEach(follower -> heartbeats.recordBatch(follower, now));

        assertThat(heartbeats.recordHeartbeat("n0", now)).hasSeconds(10);
    }

    @Test
    void aReportKeepsTheIntervalThatItsAgentWasLastGiven() {
        cluster.join(node("busy"));
        Instant now = cluster.writer.instant();
        IntStream.range(1, 60_000).forEach(number -> heartbeats.recordHeartbeat("n" + number, now));
        assertThat(heartbeats.recordHeartbeat("busy", now).toSeconds()).isEqualTo(60);
        List.of("b", "c").forEach(follower -> heartbeats.recordBatch(follower, now));

        heartbeats.recordReport("busy", now);

        pass(74);
        assertThat(status("busy")).isEqualTo(NodeStatus.READY);
        pass(1);
        assertThat(status("busy")).isEqualTo(NodeStatus.DOWN);
    }

    @Test
    void aReportKeepsTheFailoverGraceAndMayExtendIt() {
        cluster.join(node("busy"));
        heartbeats.begin(cluster.state(), cluster.writer.instant());

        heartbeats.recordReport("busy", cluster.writer.instant());
        pass(299);
        heartbeats.recordReport("busy", cluster.writer.instant());

        pass(19);
        assertThat(status("busy")).isEqualTo(NodeStatus.READY);
        pass(1);
        assertThat(status("busy")).isEqualTo(NodeStatus.DOWN);
    }

    @Test
    void theLeadersOwnPauseIsNotHeldAgainstNodes() {
        cluster.join(node("innocent"));
        cluster.writer.advance(Duration.ofMinutes(10));
        pass(5);
        assertThat(status("innocent")).isEqualTo(NodeStatus.READY);
    }

    @Test
    void heartbeatsAndRepeatedRegistrationsWriteNothingAndAPassiveNodeNeverExpires() {
        cluster.writer.run(new RegisterNodeCommand(new NodeRegistration(node("passive"), "secret", List.of()), true));
        cluster.join(node("alive"));
        long index = cluster.state().index();
        cluster.join(node("alive"));
        pass(60, "alive");
        assertThat(cluster.state().index()).isEqualTo(index);
    }

    @Test
    void theJoinTokenDoesNotTakeOverAnotherAgentsNode() {
        cluster.join(node("taken"));
        assertThatThrownBy(() -> cluster.writer.run(
                        new RegisterNodeCommand(new NodeRegistration(node("taken"), "other", List.of()))))
                .hasMessageContaining("Permission denied");
    }

    @Test
    void registeringAgainKeepsWhatAnOperatorDecided() {
        cluster.join(node("fenced"));
        cluster.writer.run(new SetNodeEligibilityCommand("fenced", Node.Eligibility.INELIGIBLE));
        cluster.join(node("fenced").withMeta(Map.of("rack", "r1")));
        assertThat(cluster.state().nodes().require("fenced"))
                .extracting(Node::schedulable, Node::meta)
                .containsExactly(false, Map.of("rack", "r1"));
    }

    @Test
    void aNodeWhoseAgentRefusesWorkKeepsWhatItRunsAndGetsTheWaitingWorkOnceItRecovers() {
        BlockedEvaluationWatcher blocked = cluster.watch(new BlockedEvaluationWatcher());
        Node healthy = node("full");
        Map<String, String> attributes = new HashMap<>(healthy.attributes());
        attributes.put(Node.UNAVAILABLE, "its disk is full");
        cluster.join(healthy);
        cluster.register(job("shop", 1));
        cluster.register(job("everywhere", 1, "'Type': 'system',", ""));
        cluster.work();

        cluster.join(healthy.withAttributes(attributes));
        cluster.register(job("late", 1));
        pass(1, "full");

        assertThat(Stream.of("shop", "everywhere", "late")
                        .map(id -> cluster.live(id).size()))
                .containsExactly(1, 1, 0);
        Node full = cluster.state().nodes().require("full");
        assertThat(NodeViews.full(full).toString()).contains("INELIGIBLE", "Node takes no new work: its disk is full");
        assertThatThrownBy(() -> NodeAvailabilityEvents.requireAvailable(full))
                .hasMessageContaining("its disk is full");

        cluster.join(healthy);
        cluster.act(blocked);
        pass(1, "full");

        assertThat(cluster.live("late")).hasSize(1);
        assertThat(cluster.state().nodes().require("full").events().getLast().message())
                .isEqualTo("Node has recovered from: its disk is full");
    }

    @Test
    void aSecondStopWithoutShutdownDelayReachesTheAgent() {
        cluster.join(node("slow"));
        cluster.register(job("shop", 1));
        cluster.work();
        String id = cluster.live("shop").getFirst().id();
        cluster.writer.run(new StopJobCommand(key("shop"), false, false, 0));
        cluster.work();
        Assignment first = AgentAllocationAssignmentViews.of(
                cluster.state(), cluster.state().allocations().require(id));

        cluster.writer.run(new StopJobCommand(key("shop"), false, true, 0));

        Assignment second = AgentAllocationAssignmentViews.of(
                cluster.state(), cluster.state().allocations().require(id));
        assertThat(List.of(first.noShutdownDelay(), second.noShutdownDelay())).containsExactly(false, true);
        assertThat(second.allocModifyIndex()).isGreaterThan(first.allocModifyIndex());
    }

    @Test
    void aThousandNodesJoiningQueueOneEvaluationOfASystemJob() {
        cluster.register(job("everywhere", 1, "'Type': 'system',", ""));
        cluster.work();
        IntStream.range(0, 1000).forEach(number -> cluster.join(node("node-" + number)));
        assertThat(cluster.state().evaluations().pending()).hasSize(1);
        pass(1);
        assertThat(cluster.live("everywhere")).hasSize(1000);
    }

    @Test
    void aPurgedNodesWorkIsReplaced() {
        cluster.join(node("old"));
        cluster.register(job("shop", 1));
        cluster.work();
        cluster.join(node("new"));
        cluster.writer.run(new PurgeNodeCommand("old"));
        pass(1);
        assertThat(cluster.live("shop")).extracting(Allocation::nodeId).containsExactly("new");
    }

    @Test
    void whatARestoredClusterDoesNotKnowKeepsRunningAndCountsAgainstItsNode() {
        TestLeader before = new TestLeader();
        before.join(node("node-1"));
        before.register(job("shop", 2));
        before.work();
        List<Assignment> running = before.live("shop").stream()
                .map(it -> AgentAllocationAssignmentViews.of(before.state(), it))
                .toList();

        cluster.writer.run(new RegisterNodeCommand(new NodeRegistration(node("node-1"), "secret", running)));

        pass(1, "node-1");
        assertThat(cluster.state().allocations().usageOf("node-1").used())
                .isEqualTo(before.state().allocations().usageOf("node-1").used());

        cluster.writer.run(new StopAllocationCommand(running.getFirst().id(), false));
        cluster.work();
        assertThat(cluster.live("shop")).hasSize(1);
    }

    @Test
    void aReplacementOnAnotherNodeIsKeptFromItsAgentUntilTheOldTaskHasExited() {
        cluster.join(node("old"));
        cluster.register(job("shop", 1));
        cluster.work();
        Allocation first = cluster.live("shop").getFirst();
        cluster.report(first, ClientStatus.RUNNING);
        cluster.join(node("new"));
        cluster.writer.run(new SetNodeEligibilityCommand("old", Node.Eligibility.INELIGIBLE));

        cluster.writer.run(new StopAllocationCommand(first.id(), false));
        pass(1, "old", "new");
        Allocation second = cluster.live("shop").getFirst();
        assertThat(second.nodeId()).isEqualTo("new");
        assertThat(AgentAllocationAssignmentViews.indexes(cluster.state(), "new"))
                .isEmpty();

        cluster.report(first, ClientStatus.COMPLETE);
        assertThat(AgentAllocationAssignmentViews.indexes(cluster.state(), "new"))
                .containsOnlyKeys(second.id());
    }

    private void pass(int seconds, String... beating) {
        for (int second = 0; second < seconds; second++) {
            cluster.writer.advance(Duration.ofSeconds(1));
            Stream.of(beating).forEach(id -> heartbeats.recordHeartbeat(id, cluster.writer.instant()));
            cluster.act(heartbeats);
            cluster.work();
        }
    }

    private NodeStatus status(String id) {
        return cluster.state().nodes().require(id).status();
    }
}
