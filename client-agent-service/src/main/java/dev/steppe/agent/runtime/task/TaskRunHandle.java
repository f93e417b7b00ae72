package dev.steppe.agent.runtime.task;

import static java.util.Objects.requireNonNull;

import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.driver.TaskLaunchRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A run that the agent is watching, and its exit once it has one. */
final class TaskRunHandle {
    private static final Logger log = LoggerFactory.getLogger(TaskRunHandle.class);

    private final TaskLaunchRequest launch;
    private final RunningTask task;
    private final AtomicReference<@Nullable TaskExitResult> exit = new AtomicReference<>();
    private final Thread watcher;

    TaskRunHandle(TaskLaunchRequest launch, RunningTask task, AllocationLock lock) {
        this.launch = launch;
        this.task = task;
        this.watcher = lock.startThread("run-" + launch.runId(), () -> {
            awaitExit(task).ifPresent(exit::set);
            lock.wakeWaiters();
        });
    }

    RunningTask task() {
        return task;
    }

    boolean exited() {
        return exit.get() != null;
    }

    TaskExitResult exit() {
        return requireNonNull(exit.get());
    }

    void signal(String signal) {
        try {
            task.signal(signal.toUpperCase(Locale.ROOT));
        } catch (IOException | RuntimeException e) {
            log.warn("Cannot send {} to run {}: {}", signal, launch.runId(), e.toString());
        }
    }

    void kill() {
        try {
            task.kill();
        } catch (IOException | RuntimeException e) {
            log.warn("Cannot kill run {}: {}", launch.runId(), e.toString());
        }
    }

    void detach() {
        watcher.interrupt();
        task.detach();
    }

    /** Retries when the driver throws, since that says nothing about the task. Empty when the agent is exiting. */
    private static Optional<TaskExitResult> awaitExit(RunningTask task) {
        try {
            while (true) {
                try {
                    return Optional.of(task.await());
                } catch (RuntimeException e) {
                    log.warn("Waiting for a task failed: {}", e.toString());
                    Thread.sleep(Duration.ofSeconds(1));
                }
            }
        } catch (InterruptedException _) {
            return Optional.empty();
        }
    }
}
