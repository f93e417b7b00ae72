package dev.steppe.agent.runtime.sync;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.allocation.HostShutdownHandler;
import dev.steppe.agent.runtime.disk.DiskPressureMonitor;
import dev.steppe.agent.runtime.disk.EphemeralDiskEnforcer;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.OrphanedTaskReaper;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/**
 * Starts the agent's background threads once its port is open, and stops them first when the agent exits. Start-up
 * restores the stored allocations, kills orphaned tasks, and only then runs {@link NodeHeartbeatLoop}, which registers
 * the node and starts the watch.
 */
@Component
final class AgentBackgroundLoops implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(AgentBackgroundLoops.class);

    private final NodeHeartbeatLoop heartbeats;
    private final AllocationManager allocations;
    private final LocalNodeDescription node;
    private final HostShutdownHandler hostShutdown;
    private final AgentStore store;
    private final DiskPressureMonitor diskPressure;
    private final EphemeralDiskEnforcer ephemeralDisks;
    private final List<OrphanedTaskReaper> pendingReapers;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();

    private interface Routine {
        void run() throws InterruptedException;
    }

    AgentBackgroundLoops(
            NodeHeartbeatLoop heartbeats,
            AllocationManager allocations,
            LocalNodeDescription node,
            HostShutdownHandler hostShutdown,
            AgentStore store,
            DiskPressureMonitor diskPressure,
            EphemeralDiskEnforcer ephemeralDisks,
            List<OrphanedTaskReaper> reapers) {
        this.heartbeats = heartbeats;
        this.allocations = allocations;
        this.node = node;
        this.hostShutdown = hostShutdown;
        this.store = store;
        this.diskPressure = diskPressure;
        this.ephemeralDisks = ephemeralDisks;
        this.pendingReapers = new CopyOnWriteArrayList<>(reapers);
    }

    @Override
    public void start() {
        allocations.restore();
        diskPressure.check();
        startThread("membership", () -> {
            runLoggingFailure("strays", this::reapOrphanedTasks);
            startThread("strays", () -> {
                while (!pendingReapers.isEmpty()) {
                    Thread.sleep(Duration.ofSeconds(2));
                    runLoggingFailure("strays", this::reapOrphanedTasks);
                }
            });
            heartbeats.run();
        });
        every(Duration.ofSeconds(1), "reserve", store::maintain);
        every(Duration.ofSeconds(1), "disk", diskPressure::check);
        every(Duration.ofSeconds(1), "ephemeral-disks", ephemeralDisks::check);
        every(
                Duration.ofMillis(500),
                "disconnect",
                () -> allocations.stopAfterDisconnect(heartbeats.heartbeatOverdueBy()));
        every(Duration.ofSeconds(30), "drivers", node::fingerprintDrivers);
        every(Duration.ofSeconds(30), "collector", allocations::collect);
    }

    @Override
    public void stop() {
        // Heartbeats continue during this call, or the scheduler would replace tasks that are still running.
        hostShutdown.stopTasksIfShuttingDown();
        threads.forEach(Thread::interrupt);
        threads.clear();
        allocations.close();
    }

    @Override
    public boolean isRunning() {
        return !threads.isEmpty();
    }

    private void reapOrphanedTasks() throws InterruptedException {
        for (OrphanedTaskReaper reaper : List.copyOf(pendingReapers)) {
            if (reaper.reap(allocations.knownIds())) {
                pendingReapers.remove(reaper);
            }
        }
    }

    private void every(Duration interval, String name, Routine routine) {
        startThread(name, () -> {
            while (true) {
                Thread.sleep(interval);
                runLoggingFailure(name, routine);
            }
        });
    }

    private static void runLoggingFailure(String name, Routine routine) throws InterruptedException {
        try {
            routine.run();
        } catch (RuntimeException e) {
            log.error("The {} routine failed", name, e);
        }
    }

    private void startThread(String name, Routine routine) {
        threads.add(Thread.ofVirtual().name(name).start(() -> {
            try {
                routine.run();
            } catch (InterruptedException _) {
                // The agent is stopping.
            }
        }));
    }
}
