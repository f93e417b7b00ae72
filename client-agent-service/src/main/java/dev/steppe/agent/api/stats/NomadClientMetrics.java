package dev.steppe.agent.api.stats;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.allocation.ManagedAllocation;
import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.kit.monitoring.NomadMetricSource;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeSession;
import java.io.IOException;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** The node and its tasks under Nomad's names, and in its units: MHz, MB for what is allocated, and bytes for what is used. */
@Component
final class NomadClientMetrics implements NomadMetricSource {
    private static final Logger log = LoggerFactory.getLogger(NomadClientMetrics.class);

    private final AllocationManager allocations;
    private final LocalNodeDescription node;
    private final NodeHeartbeatLoop heartbeats;
    private final TaskStatsCollector taskStats;
    private final HostStatsCollector hostStats;

    NomadClientMetrics(
            AllocationManager allocations,
            LocalNodeDescription node,
            NodeHeartbeatLoop heartbeats,
            TaskStatsCollector taskStats,
            HostStatsCollector hostStats) {
        this.allocations = allocations;
        this.node = node;
        this.heartbeats = heartbeats;
        this.taskStats = taskStats;
        this.hostStats = hostStats;
    }

    @Override
    public void readNomadMetrics(GaugeSource.Sink sink) {
        Node current = node.current();
        GaugeSource.Sink ofNode = under(
                "client.",
                sink,
                "node_id",
                current.id(),
                "datacenter",
                current.datacenter(),
                "node_class",
                current.nodeClass().isEmpty() ? "none" : current.nodeClass(),
                "node_pool",
                current.nodePool(),
                "node_status",
                heartbeats.isConnected() ? "ready" : "disconnected",
                "node_scheduling_eligibility",
                heartbeats.session().map(NodeSession::eligibility).orElse(""));
        List<ManagedAllocation> active = allocations.active();
        List<ManagedAllocation> ended = allocations.ended();
        ofNode.gauge("allocations.running", active.size());
        ofNode.gauge("allocations.terminal", ended.size());
        readAllocated(current, active, ofNode);
        try {
            readHost(hostStats.read(), ofNode);
        } catch (IOException e) {
            log.warn("Cannot measure this machine", e);
        }
        Stream.concat(active.stream(), ended.stream())
                .forEach(allocation ->
                        allocation.tasks().forEach(task -> readTask(allocation.assignment(), task, sink)));
    }

    private static void readAllocated(Node node, List<ManagedAllocation> active, GaugeSource.Sink sink) {
        List<Grant> grants = active.stream().map(it -> it.assignment().grant()).toList();
        Amount allocated = grants.stream().map(Grant::total).reduce(Amount.ZERO, Amount::plus);
        Map.of("allocated", allocated, "unallocated", node.capacity().minus(allocated))
                .forEach((name, amount) -> {
                    sink.gauge(name + ".cpu", (double) amount.cpu());
                    sink.gauge(name + ".memory", (double) amount.memoryMb());
                    sink.gauge(name + ".disk", (double) amount.diskMb());
                });
        sink.gauge(
                "allocated.max_memory",
                grants.stream()
                        .flatMap(grant -> grant.tasks().values().stream())
                        .mapToDouble(share -> Math.max(share.memoryMb(), share.memoryMaxMb()))
                        .sum());
        node.nodeResources().nodeNetworks().stream()
                .filter(network -> !network.addresses().isEmpty())
                .map(NodeResources.NodeNetwork::device)
                .distinct()
                .forEach(device -> sink.gauge("unallocated.network", NodeResources.NOMINAL_MEGABITS, "device", device));
    }

    private static void readHost(HostStatsCollector.HostStats host, GaugeSource.Sink sink) {
        sink.gauge("uptime", (double) host.uptime());
        sink.gauge("host.memory.total", (double) host.memory().total());
        sink.gauge("host.memory.available", (double) host.memory().available());
        sink.gauge("host.memory.used", (double) host.memory().used());
        sink.gauge("host.memory.free", (double) host.memory().free());
        for (HostStatsCollector.Core core : host.cpu()) {
            GaugeSource.Sink ofCore = under("host.cpu.", sink, "cpu", core.cpu());
            ofCore.gauge("user", core.user());
            ofCore.gauge("system", core.system());
            ofCore.gauge("idle", core.idle());
            ofCore.gauge("total", core.total());
            ofCore.gauge("total_percent", core.totalPercent());
            ofCore.gauge("total_ticks", core.totalTicks());
            ofCore.gauge("total_ticks_count", core.ticksCount());
        }
        Set<String> devices = new HashSet<>();
        for (HostStatsCollector.Disk disk : host.diskStats()) {
            if (devices.add(disk.device())) {
                GaugeSource.Sink ofDisk = under("host.disk.", sink, "disk", disk.device());
                ofDisk.gauge("size", (double) disk.size());
                ofDisk.gauge("used", (double) disk.used());
                ofDisk.gauge("available", (double) disk.available());
                ofDisk.gauge("used_percent", disk.usedPercent());
                ofDisk.gauge("inodes_percent", disk.inodesUsedPercent());
            }
        }
    }

    /** A task that does not run reads 0, for as long as the node keeps its allocation. */
    private void readTask(Assignment allocation, TaskHookContext task, GaugeSource.Sink all) {
        Job job = allocation.job();
        String name = task.task().name();
        GaugeSource.Sink sink = under(
                "client.allocs.",
                all,
                NomadMetricSource.jobLabels(
                        job.key(),
                        job.name(),
                        job.parentId(),
                        "alloc_id",
                        allocation.id(),
                        "task_group",
                        allocation.group().name(),
                        "task",
                        name));
        TaskState state = task.state();
        boolean dead = state.state() == TaskState.Phase.DEAD;
        sink.gauge("running", state.startedAt() == null ? 0 : state.restarts() + 1);
        sink.gauge("restart", state.restarts());
        sink.gauge("complete", dead && !state.failed() ? 1 : 0);
        sink.gauge("failed", state.failed() ? 1 : 0);
        sink.gauge("oom_killed", (double)
                state.events().stream().filter(TaskEvent::isMemoryKill).count());

        Grant.TaskShare share = dead ? null : allocation.grant().tasks().get(name);
        sink.gauge("cpu.allocated", share == null ? 0 : share.cpu());
        sink.gauge("memory.allocated", share == null ? 0 : (double) ((long) share.memoryMb() << 20));
        ResourceUsage usage = taskStats.read(task, Instant.now()).orElse(ResourceUsage.NONE);
        ResourceUsage.MemoryUsage memory = usage.memoryStats();
        sink.gauge("memory.rss", (double) memory.rss());
        sink.gauge("memory.cache", (double) memory.cache());
        sink.gauge("memory.swap", (double) memory.swap());
        sink.gauge("memory.usage", (double) (memory.rss() + memory.cache()));
        ResourceUsage.CpuUsage cpu = usage.cpuStats();
        sink.gauge("cpu.user", cpu.userMode());
        sink.gauge("cpu.system", cpu.systemMode());
        sink.gauge("cpu.total_percent", cpu.percent());
        sink.gauge("cpu.total_ticks", cpu.totalTicks());
        sink.gauge("cpu.total_ticks_count", cpu.ticksCount());
        sink.gauge("cpu.throttled_periods", (double) cpu.throttledPeriods());
        sink.gauge("cpu.throttled_time", (double) cpu.throttledTime().toNanos());
    }

    private static GaugeSource.Sink under(String prefix, GaugeSource.Sink sink, String... common) {
        return (name, value, own) -> sink.gauge(
                prefix + name,
                value,
                Stream.concat(Stream.of(common), Stream.of(own)).toArray(String[]::new));
    }
}
