package dev.steppe.scheduler.replication.monitoring;

import dev.steppe.kit.LockedDataDirectory;
import dev.steppe.kit.monitoring.DataDiskGauge;
import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.kit.monitoring.MetricsController;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.store.schema.allocation.NodeResourceUsage;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import dev.steppe.scheduler.store.writer.StateReplica;
import org.springframework.context.annotation.Import;
import org.springframework.stereotype.Component;

/**
 * Every replica reports its own progress. Only the leader reports the cluster's gauges, so that sums over replicas are
 * right.
 */
@Component
@Import(MetricsController.class)
final class ClusterGauges implements GaugeSource {
    private final StateReplica replica;
    private final DataDiskGauge disk;

    ClusterGauges(StateReplica replica, LockedDataDirectory directory) {
        this.disk = new DataDiskGauge(directory.path());
        this.replica = replica;
    }

    @Override
    public void read(Sink sink) {
        ClusterState state = replica.state();
        disk.read(sink);
        sink.gauge("steppe.scheduler.leader", replica.leads() ? 1 : 0);
        sink.gauge("steppe.journal.index", (double) state.index());
        sink.gauge(
                "steppe.journal.leader.silence.seconds",
                replica.sinceLeaderContact().toMillis() / 1000.0);
        if (replica.leads()) {
            sink.gauge(
                    "steppe.scheduler.evaluations.blocked",
                    state.evaluations().blocked().size());
            sink.gauge("steppe.cluster.recovering", state.nodeCredentials().recovering() ? 1 : 0);
            sink.gauge("steppe.cluster.lost.jobs", (double)
                    PostRestoreRecovery.lostJobs(state).count());
            readNodes(state, sink);
        }
    }

    private static void readNodes(ClusterState state, Sink sink) {
        for (NodeStatus status : NodeStatus.values()) {
            sink.gauge("steppe.cluster.nodes", 0, "status", Json.name(status));
        }
        sink.gauge("steppe.cluster.allocations", 0);
        sink.amount("steppe.cluster.capacity", Amount.ZERO, "pool", "default");
        sink.amount("steppe.cluster.allocated", Amount.ZERO, "pool", "default");
        for (Node node : state.nodes().all()) {
            NodeResourceUsage usage = state.allocations().usageOf(node.id());
            sink.gauge("steppe.cluster.nodes", 1, "status", Json.name(node.status()));
            sink.gauge("steppe.cluster.allocations", usage.allocations());
            boolean ready = node.status() == NodeStatus.READY;
            sink.amount("steppe.cluster.capacity", ready ? node.capacity() : Amount.ZERO, "pool", node.nodePool());
            sink.amount("steppe.cluster.allocated", ready ? usage.used() : Amount.ZERO, "pool", node.nodePool());
        }
    }
}
