package dev.steppe.agent.api.stats;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.allocation.ManagedAllocation;
import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.GroupUsage;
import dev.steppe.model.protocol.usage.UsagePeriod;
import dev.steppe.model.protocol.usage.UsageReport;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/**
 * Samples the node's tasks at the interval that the leader asks for, and pushes their present use and their history. A
 * node without tasks or recent history measures, sends and stores nothing.
 */
@Component
final class UsageReporter implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(UsageReporter.class);
    private static final String SETTING = "usage";
    private static final double MEGABYTE = 1 << 20;

    private final AllocationManager allocations;
    private final TaskStatsCollector stats;
    private final NodeSchedulerClient scheduler;
    private final NodeHeartbeatLoop heartbeats;
    private final AgentStore store;
    private final UsageWindows windows;
    private final Map<RunningTask, TaskStatsCollector.Reading> lastSamples = new WeakHashMap<>();
    private volatile Map<String, GroupUsage.Figures> present = Map.of();
    private volatile @Nullable Thread thread;
    private Duration interval = Duration.ofSeconds(2);
    private Instant killsCountedUntil;
    private Instant saveAt = Instant.EPOCH;

    private final Instant agentStart = Instant.now();

    record Saved(List<UsageReport.Window> windows, long delivered, Instant killsCountedUntil) {}

    UsageReporter(
            AllocationManager allocations,
            TaskStatsCollector stats,
            NodeSchedulerClient scheduler,
            NodeHeartbeatLoop heartbeats,
            AgentStore store) {
        this.allocations = allocations;
        this.stats = stats;
        this.scheduler = scheduler;
        this.heartbeats = heartbeats;
        this.store = store;
        Saved saved = store.setting(SETTING, Saved.class).orElse(new Saved(List.of(), 0, agentStart));
        this.windows = new UsageWindows(saved.windows(), saved.delivered());
        this.killsCountedUntil = saved.killsCountedUntil();
    }

    /** By allocation ID, as of the last sample. */
    Map<String, GroupUsage.Figures> present() {
        return present;
    }

    @Override
    public void start() {
        thread = Thread.ofVirtual().name("usage").start(this::run);
    }

    /** Waits for the last save, since the store closes next. */
    @Override
    public void stop() {
        Thread running = thread;
        thread = null;
        try {
            if (running != null) {
                running.interrupt();
                boolean _ = running.join(Duration.ofSeconds(1));
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public boolean isRunning() {
        return thread != null;
    }

    private void run() {
        try {
            do {
                Thread.sleep(interval);
                try {
                    sampleAndPush();
                } catch (Refusal refusal) {
                    log.debug("Usage was not reported: {}", refusal.getMessage());
                } catch (RuntimeException e) {
                    log.error("Cannot report usage", e);
                }
            } while (isRunning());
        } catch (InterruptedException _) {
            // The agent is stopping.
        }
        if (!windows.isEmpty()) {
            windows.close(Instant.MAX, Instant.now());
            save();
        }
    }

    private void sampleAndPush() {
        List<ManagedAllocation> active = allocations.active();
        Map<String, GroupUsage.Figures> measured = new HashMap<>();
        active.forEach(allocation -> sample(allocation).ifPresent(figures -> measured.put(allocation.id(), figures)));
        present = measured;
        Instant now = Instant.now();
        boolean killed = countKills(
                Stream.concat(active.stream(), allocations.ended().stream())
                        .distinct()
                        .toList(),
                now);
        if (active.isEmpty() && windows.isEmpty()) {
            return;
        }
        windows.close(now, now);
        try {
            // A scheduler of the first release gives no feature version, and has no such route.
            if (heartbeats.session().filter(it -> it.featureVersion() > 0).isPresent()) {
                UsageReport.Reply reply =
                        scheduler.post("usage", windows.report(now, measured), UsageReport.Reply.class);
                windows.acknowledge(reply);
                interval = Collections.max(List.of(reply.interval(), TaskStatsCollector.MIN_SAMPLE_INTERVAL));
            }
        } finally {
            if (killed || !now.isBefore(saveAt)) {
                save();
            }
        }
    }

    /** Empty if one of the running tasks has no figures yet, because the allocation would look idle. */
    private Optional<GroupUsage.Figures> sample(ManagedAllocation allocation) {
        List<Optional<GroupUsage.Figures>> tasks = allocation.tasks().stream()
                .flatMap(task -> task.running().map(run -> sample(allocation.assignment(), task, run)).stream())
                .toList();
        return tasks.contains(Optional.empty())
                ? Optional.empty()
                : tasks.stream().flatMap(Optional::stream).reduce(GroupUsage.Figures::plus);
    }

    private Optional<GroupUsage.Figures> sample(Assignment allocation, TaskHookContext task, RunningTask run) {
        Instant now = Instant.now();
        TaskStatsCollector.Reading start = TaskStatsCollector.atStart(task, now);
        TaskStatsCollector.Reading before = lastSamples.getOrDefault(run, start);
        TaskStatsCollector.Reading reading = stats.reading(task, now).orElse(null);
        if (reading == null
                || Duration.between(before.time(), reading.time())
                                .abs()
                                .compareTo(TaskStatsCollector.MIN_SAMPLE_INTERVAL)
                        < 0) {
            return Optional.empty();
        }
        lastSamples.put(run, reading);
        // An adopted task's mean would cover its whole life, and a clock that was set back gives no mean at all.
        if (before.time().isBefore(agentStart) || reading.time().isBefore(before.time())) {
            return Optional.empty();
        }
        ResourceUsage.CpuUsage cpu = stats.meanCpu(before, reading);
        ResourceUsage.MemoryUsage memory = reading.usage().memoryStats();
        windows.add(
                allocation,
                task.task().name(),
                start.time(),
                UsagePeriod.ofSample(
                        before.time(), reading.time(), cpu.totalTicks(), (memory.rss() + memory.swap()) / MEGABYTE));
        return Optional.of(new GroupUsage.Figures(cpu.percent(), cpu.totalTicks(), memory.rss()));
    }

    /** Returns whether there were any. It stays a moment behind, since an event is dated just before it is published. */
    private boolean countKills(List<ManagedAllocation> all, Instant now) {
        Instant from = killsCountedUntil;
        killsCountedUntil = now.minusMillis(500);
        boolean any = false;
        for (ManagedAllocation allocation : all) {
            for (TaskHookContext task : allocation.tasks()) {
                Grant.TaskShare share =
                        allocation.assignment().grant().tasks().get(task.task().name());
                for (TaskEvent event : task.state().events()) {
                    if (share != null
                            && event.isMemoryKill()
                            && event.time().isAfter(from)
                            && !event.time().isAfter(killsCountedUntil)) {
                        UsagePeriod kill =
                                UsagePeriod.ofKill(event.time(), Math.max(share.memoryMb(), share.memoryMaxMb()));
                        windows.add(allocation.assignment(), task.task().name(), event.time(), kill);
                        any = true;
                    }
                }
            }
        }
        return any;
    }

    private void save() {
        saveAt = Instant.now().plus(windows.length());
        if (store.featureVersion() >= 2 && !store.isDiskFull()) {
            store.saveSetting(SETTING, new Saved(windows.closed(), windows.delivered(), killsCountedUntil));
        }
    }
}
