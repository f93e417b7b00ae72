package dev.steppe.agent.runtime.memory;

import dev.steppe.agent.node.DriverRegistry;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.job.DriverSchema;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Kills a leaking task before the kernel has to. On cgroup v2, Kubernetes has the kernel kill every process of a container
 * that runs out of memory, which here would be the agent and all of its tasks. A task within its own memory is never killed.
 */
@Component
final class MemoryPressureTaskKiller implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(MemoryPressureTaskKiller.class);
    private static final long MEGABYTE = 1024 * 1024;

    /** The guard looks again before a leak this fast could have used up the room that is left. */
    private static final long FASTEST_LEAK_MB_PER_MILLI = 4;

    private static final long MIN_PAUSE_MILLIS = 25;
    private static final long MAX_PAUSE_MILLIS = 500;
    private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(2);

    private record Overuse(TaskHookContext task, RunningTask run, long usedMb, long requestedMb) {
        long excessMb() {
            return usedMb - requestedMb;
        }
    }

    private final AllocationManager allocations;
    private final DriverRegistry drivers;
    private final Optional<Thread> watcher;

    MemoryPressureTaskKiller(MemoryGuardSettings settings, AllocationManager allocations, DriverRegistry drivers) {
        this.allocations = allocations;
        this.drivers = drivers;
        long budgetMb = settings.containerMemoryMb();
        // A platform thread, so that the guard never waits for a free carrier thread.
        this.watcher = budgetMb == 0
                ? Optional.empty()
                : Optional.of(AgentContainerMemoryReader.under(Path.of("/sys/fs/cgroup")))
                        .map(memory -> Thread.ofPlatform()
                                .daemon()
                                .name("memory-guard")
                                .start(() -> watch(memory, budgetMb)));
    }

    private void watch(AgentContainerMemoryReader memory, long budgetMb) {
        try {
            while (true) {
                Thread.sleep(check(memory, budgetMb));
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    /** Kills at most one task, and returns the milliseconds until the next check. */
    long check(AgentContainerMemoryReader memory, long budgetMb) throws InterruptedException {
        try {
            long headroomMb = budgetMb - memory.usedBytes() / MEGABYTE;
            if (headroomMb >= 0) {
                return Math.clamp(headroomMb / FASTEST_LEAK_MB_PER_MILLI, MIN_PAUSE_MILLIS, MAX_PAUSE_MILLIS);
            }
            Optional<Overuse> worst = allocations.active().stream()
                    .flatMap(allocation -> allocation.tasks().stream())
                    .flatMap(task -> measure(task).stream())
                    .filter(overuse -> overuse.excessMb() > 0)
                    .max(Comparator.comparingLong(Overuse::excessMb));
            if (worst.isPresent()) {
                kill(worst.get());
                return 0;
            }
        } catch (IOException | RuntimeException e) {
            log.warn("Cannot guard the container's memory: {}", e.toString());
        }
        return MAX_PAUSE_MILLIS;
    }

    /** A task with an image runs in a container of its own. */
    private Optional<Overuse> measure(TaskHookContext task) {
        if (drivers.find(task.task().driver())
                .filter(driver -> driver.isolation() == DriverSchema.Isolation.IMAGE)
                .isPresent()) {
            return Optional.empty();
        }
        return task.running().flatMap(run -> {
            try {
                long usedMb = run.usage().residentBytes() / MEGABYTE;
                return Optional.of(
                        new Overuse(task, run, usedMb, task.task().resources().memoryMb()));
            } catch (IOException _) {
                return Optional.empty(); // The task has just exited.
            }
        });
    }

    /** Waits for the task to exit. Otherwise the next check would still count its memory and kill a second task. */
    private static void kill(Overuse worst) throws IOException, InterruptedException {
        worst.run().kill();
        worst.task()
                .emitEvent(
                        TaskEvent.OUT_OF_MEMORY,
                        "Killed for using %d MB while the node was out of memory; it asks for %d MB"
                                .formatted(worst.usedMb(), worst.requestedMb()));
        long deadline = System.nanoTime() + EXIT_TIMEOUT.toNanos();
        while (worst.task().running().filter(worst.run()::equals).isPresent() && System.nanoTime() - deadline < 0) {
            Thread.sleep(MIN_PAUSE_MILLIS);
        }
    }

    @Override
    public void close() {
        watcher.ifPresent(Thread::interrupt);
    }
}
