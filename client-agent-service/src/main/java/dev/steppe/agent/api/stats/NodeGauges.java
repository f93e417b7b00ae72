package dev.steppe.agent.api.stats;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.allocation.ManagedAllocation;
import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.kit.monitoring.DataDiskGauge;
import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.kit.monitoring.MetricsController;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Amount;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Import;
import org.springframework.stereotype.Component;

/** What the node and its tasks use. */
@Component
@Import(MetricsController.class)
final class NodeGauges implements GaugeSource {
    private static final Logger log = LoggerFactory.getLogger(NodeGauges.class);

    private final AllocationManager allocations;
    private final LocalNodeDescription node;
    private final NodeHeartbeatLoop heartbeats;
    private final TaskStatsCollector taskStats;
    private final HostStatsCollector hostStats;
    private final DataDiskGauge disk;

    NodeGauges(
            AllocationManager allocations,
            LocalNodeDescription node,
            NodeHeartbeatLoop heartbeats,
            AgentDataDirectory directory,
            TaskStatsCollector taskStats,
            HostStatsCollector hostStats) {
        this.allocations = allocations;
        this.node = node;
        this.heartbeats = heartbeats;
        this.taskStats = taskStats;
        this.disk = new DataDiskGauge(directory.allocations());
        this.hostStats = hostStats;
    }

    @Override
    public void read(Sink sink) {
        List<ManagedAllocation> active = allocations.active();
        sink.gauge("steppe.node.in.touch", heartbeats.isConnected() ? 1 : 0);
        sink.gauge("steppe.node.allocations", active.size());
        sink.amount("steppe.node.capacity", node.current().capacity());
        sink.amount(
                "steppe.node.allocated",
                active.stream()
                        .map(allocation -> allocation.assignment().grant().total())
                        .reduce(Amount.ZERO, Amount::plus));
        disk.read(sink);
        readHost(sink);
        active.forEach(allocation -> readTasks(allocation, sink));
        allocations.ended().forEach(allocation -> readTasks(allocation, sink));
    }

    private void readHost(Sink sink) {
        try {
            HostStatsCollector.HostStats stats = hostStats.read();
            sink.amount(
                    "steppe.node.used",
                    new Amount(
                            Math.round(stats.cpuTicksConsumed()),
                            stats.memory().used() >> 20,
                            stats.allocDirStats().used() >> 20));
        } catch (IOException e) {
            log.warn("Cannot measure this machine", e);
        }
    }

    private void readTasks(ManagedAllocation allocation, Sink sink) {
        Job job = allocation.assignment().job();
        for (TaskHookContext task : allocation.tasks()) {
            // Prometheus keeps the label "job" for itself.
            String[] labels = {
                "namespace", job.namespace(),
                "task_job", job.parentId().isEmpty() ? job.id() : job.parentId(),
                "group", allocation.assignment().group().name(),
                "task", task.task().name()
            };
            // A task that does not run reads 0 for as long as the node keeps its allocation.
            var usage = taskStats.read(task, Instant.now());
            sink.gauge("steppe.task.running", usage.isPresent() ? 1 : 0, labels);
            sink.gauge(
                    "steppe.task.cpu.mhz",
                    usage.map(it -> it.cpuStats().totalTicks()).orElse(0.0),
                    labels);
            sink.gauge(
                    "steppe.task.memory.bytes",
                    usage.map(it -> (double) it.memoryStats().rss()).orElse(0.0),
                    labels);
        }
    }
}
