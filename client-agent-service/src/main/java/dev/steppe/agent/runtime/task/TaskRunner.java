package dev.steppe.agent.runtime.task;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskExitResult;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.allocation.TaskEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one task's state machine, with one method for each {@link TaskRunnerStage}. The task waits until its allocation lets
 * it start, runs its hooks, and is started by its driver in {@link #start}. When the run exits or is stopped,
 * {@link TaskRestartDecider} chooses between a restart and the task's end.
 *
 * <p>{@link #run} is blocking code on the task's own virtual thread. Other threads do not call the runner: they store a
 * {@link PendingTaskInstruction} through {@link ManagedTask}, and the {@link AllocationLock} wakes the runner. Hooks and
 * drivers are called without that lock.
 *
 * <p>Two rules let a new agent process continue at any point. A run's ID is stored before the driver starts the run, so
 * the run can be adopted and is never started twice. The driver cleans up a run only after its exit is stored, so no
 * exit code is lost. When the agent exits, the runner detaches and leaves the run going.
 */
final class TaskRunner {
    private static final Logger log = LoggerFactory.getLogger(TaskRunner.class);
    private static final Duration URGENT_KILL_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(2);

    private final ManagedTask task;
    private final TaskAllocationContext allocation;
    private final TaskRunnerDependencies dependencies;
    private final AllocationLock lock;
    private final HookRunner<TaskHook> hooks;
    private @Nullable TaskLaunchRequest launch;
    private @Nullable TaskRunHandle run;
    private boolean afterStartCalled;

    TaskRunner(ManagedTask task, TaskAllocationContext allocation, TaskRunnerDependencies dependencies) {
        this.task = task;
        this.allocation = allocation;
        this.dependencies = dependencies;
        this.lock = allocation.lock();
        this.hooks = task.hooks();
    }

    void run() {
        try {
            hooks.create(dependencies.hookFactories(), factory -> factory.create(task));
            if (stage().mayHaveProcess()) {
                adopt();
            }
            cleanUpEndedRun();
            while (stage() != TaskRunnerStage.DEAD) {
                runCurrentStage();
                cleanUpEndedRun();
            }
        } finally {
            Optional.ofNullable(run).ifPresent(TaskRunHandle::detach);
            hooks.callEachAndClear(TaskHook::close);
        }
        task.runnerExited();
    }

    private void runCurrentStage() {
        try {
            switch (stage()) {
                case WAITING -> awaitPermissionToStart();
                case PREPARING -> prepare();
                case STARTING -> start();
                case RUNNING -> awaitExitOrInstruction();
                case DRAINING -> awaitShutdownDelay();
                case STOPPING -> stop();
                case BACKING_OFF -> backOff();
                case DEAD -> {}
            }
        } catch (TaskStartException failure) {
            boolean causedByFullDisk = waitsForDisk() && allocation.isDiskFull();
            task.update(
                    state -> causedByFullDisk
                            ? restartDecider().applyInstruction(state)
                            : restartDecider().afterStartFailure(state, failure),
                    true);
        } catch (RuntimeException e) {
            lock.await(() -> false, RETRY_DELAY);
            log.error(
                    "A task of allocation {} is stuck at {}",
                    allocation.assignment().id(),
                    stage(),
                    e);
        }
    }

    private void awaitPermissionToStart() {
        lock.await(() -> hasInstruction()
                || (allocation.mayLaunch(task.task()) && allocation.lifecycleAllowsStart(task.task())));
        task.update(
                state -> hasInstruction()
                        ? restartDecider().applyInstruction(state)
                        : state.transitionTo(TaskRunnerStage.PREPARING),
                false);
    }

    private void prepare() throws TaskStartException {
        BooleanSupplier cancelled = () -> hasInstruction() || !allocation.mayLaunch(task.task());
        if (waitsForDisk()) {
            allocation.awaitDiskSpace(List.of(task), cancelled);
        }
        String runId = TaskLaunchRequestFactory.newRunId(task);
        boolean ready =
                !cancelled.getAsBoolean() && lock.runCancellable(() -> runHooksAndPrepareDriver(runId), cancelled);
        boolean stored = task.update(
                state -> ready && !cancelled.getAsBoolean()
                        ? state.withRunId(runId).transitionTo(TaskRunnerStage.STARTING)
                        : restartDecider().applyInstruction(state),
                false);
        if (!stored && stage() != TaskRunnerStage.WAITING && stage() != TaskRunnerStage.DEAD) {
            throw TaskStartException.recoverable(
                    TaskStartException.SETUP, "the node cannot write to its data directory");
        }
    }

    private void runHooksAndPrepareDriver(String runId) throws TaskStartException, InterruptedException {
        TaskDriver driver = driver();
        for (TaskHook hook : hooks.requireAll()) {
            hook.beforeStart();
        }
        TaskLaunchRequest request = TaskLaunchRequestFactory.forRun(task, runId);
        for (TaskHook hook : hooks.all()) {
            request = hook.amendLaunch(request);
        }
        launch = request;
        driver.prepare(request, message -> task.emitEvent("Driver", message));
    }

    /** Starts the process or container. A semaphore that the whole node shares bounds the concurrent starts. */
    private void start() throws TaskStartException {
        TaskLaunchRequest prepared = requireNonNull(launch);
        RunningTask started;
        dependencies.startPermits().acquireUninterruptibly();
        try {
            started = driver().start(prepared);
        } catch (RuntimeException e) {
            log.error("Starting run {} failed", prepared.runId(), e);
            throw TaskStartException.recoverable(TaskStartException.DRIVER, e.toString());
        } finally {
            dependencies.startPermits().release();
        }
        trackRun(prepared, started);
    }

    /** Reattaches to the run that an earlier agent process started, if the driver can still find it. */
    private void adopt() {
        hooks.callEach(TaskHook::adopted);
        TaskLaunchRequest request =
                TaskLaunchRequestFactory.forRun(task, task.storedState().runId());
        Optional<RunningTask> found = adoptInDriver(request);
        if (found.isPresent()) {
            trackRun(request, found.get());
        } else {
            task.update(restartDecider()::afterRunVanished, true);
        }
    }

    private Optional<RunningTask> adoptInDriver(TaskLaunchRequest request) {
        while (true) {
            try {
                return driver().adopt(request);
            } catch (TaskStartException e) {
                log.warn("Cannot adopt run {}: {}", request.runId(), e.getMessage());
                if (!e.isRecoverable()) {
                    return Optional.empty();
                }
                lock.await(() -> false, RETRY_DELAY);
            }
        }
    }

    private void trackRun(TaskLaunchRequest request, RunningTask running) {
        run = new TaskRunHandle(request, running, lock);
        task.setRun(run);
        task.update(state -> state.stage() == TaskRunnerStage.STARTING ? state.started(Instant.now()) : state, true);
        if (stage() == TaskRunnerStage.RUNNING) {
            afterStartCalled = true;
            hooks.callEach(TaskHook::afterStart);
        }
    }

    private void awaitExitOrInstruction() {
        TaskRunHandle current = requireNonNull(run);
        lock.await(() -> current.exited() || hasInstruction());
        if (current.exited()) {
            handleExit(current);
        } else {
            task.update(state -> state.transitionTo(TaskRunnerStage.DRAINING), false);
        }
    }

    private void awaitShutdownDelay() {
        TaskRunHandle current = requireNonNull(run);
        runBeforeStopHooks();
        Duration delay = task.task().shutdownDelay();
        if (delay.isPositive() && allocation.stopPace() == TaskAllocationContext.StopPace.GRACEFUL) {
            task.emitEvent(
                    "Waiting for shutdown delay",
                    "Waiting for shutdown_delay of " + Durations.format(delay) + " before killing the task");
            lock.await(
                    () -> current.exited() || allocation.stopPace() != TaskAllocationContext.StopPace.GRACEFUL, delay);
        }
        if (current.exited()) {
            handleExit(current);
        } else {
            TaskEvent killing = TaskEventFactory.killing(
                    Instant.now(), killSignal(), task.task().killTimeout());
            task.update(state -> state.transitionTo(TaskRunnerStage.STOPPING).plusEvent(killing), true);
        }
    }

    private void stop() {
        TaskRunHandle current = requireNonNull(run);
        current.signal(killSignal());
        Duration timeout = task.task().killTimeout();
        if (lock.await(
                () -> current.exited() || allocation.stopPace() == TaskAllocationContext.StopPace.URGENT, timeout)) {
            lock.await(current::exited, Collections.min(List.of(timeout, URGENT_KILL_TIMEOUT)));
        }
        while (!current.exited()) {
            current.kill();
            lock.await(current::exited, RETRY_DELAY);
        }
        handleExit(current);
    }

    private void handleExit(TaskRunHandle ended) {
        runBeforeStopHooks();
        run = null;
        task.setRun(null);
        TaskExitResult exit = ended.exit();
        // While the machine goes down, a task may well fail because what it depends on was stopped first.
        boolean causedByShutdown = exit.atShutdown() || allocation.isSuspended();
        task.update(
                state -> restartDecider()
                        .afterExit(causedByShutdown ? state.instructed(PendingTaskInstruction.SUSPEND) : state, exit),
                true);
        if (exit.atShutdown()) {
            // No restart delay applies to this exit, and the agent may be about to stop too, so pause before starting
            // again.
            lock.await(() -> hasInstruction() || stage() == TaskRunnerStage.DEAD, RETRY_DELAY);
        }
    }

    private void backOff() {
        Duration delay = Duration.between(Instant.now(), task.storedState().resumeAt());
        lock.await(() -> hasInstruction() || allocation.isSuspended(), delay);
        task.update(
                state -> hasInstruction()
                        ? restartDecider().applyInstruction(state)
                        : state.transitionTo(TaskRunnerStage.PREPARING),
                false);
    }

    private void runBeforeStopHooks() {
        if (afterStartCalled) {
            afterStartCalled = false;
            hooks.callEach(TaskHook::beforeStop);
        }
    }

    /** Has the driver delete what it keeps of an ended run, but only after the run's exit has reached the store. */
    private void cleanUpEndedRun() {
        // Unwinds the thread if the agent is exiting, because the run's exit was then not stored.
        lock.await(() -> true);
        String runId = task.storedState().runId();
        if (runId.isEmpty() || stage().mayHaveProcess()) {
            return;
        }
        if (allocation.isStored()) {
            cleanUpInDriver(runId);
        } else {
            lock.startThread("forget-" + runId, () -> {
                while (!allocation.isStored()) {
                    lock.await(allocation::isStored, RETRY_DELAY);
                }
                cleanUpInDriver(runId);
            });
        }
        task.update(state -> state.withRunId(""), false);
    }

    private void cleanUpInDriver(String runId) {
        try {
            driver().cleanUp(TaskLaunchRequestFactory.forRun(task, runId));
        } catch (TaskStartException | RuntimeException e) {
            log.warn("Cannot clean up after run {}: {}", runId, e.toString());
        }
    }

    /** A full disk is not the task's failure. Only a poststop task tries regardless, or it would hold up a stop. */
    private boolean waitsForDisk() {
        return task.role() != TaskLifecycleRole.POSTSTOP;
    }

    private TaskRunnerStage stage() {
        return task.storedState().stage();
    }

    private boolean hasInstruction() {
        return task.storedState().order() != PendingTaskInstruction.NONE;
    }

    private TaskRestartDecider restartDecider() {
        return new TaskRestartDecider(
                task.task(),
                allocation.assignment().job().type(),
                Instant.now(),
                ThreadLocalRandom.current().nextDouble());
    }

    private TaskDriver driver() throws TaskStartException {
        String name = task.task().driver();
        return dependencies
                .drivers()
                .find(name)
                .orElseThrow(() -> TaskStartException.fatal(
                        TaskStartException.DRIVER, "this node has no driver " + Problems.quote(name)));
    }

    private String killSignal() {
        String configured = task.task().killSignal();
        return configured.isEmpty()
                ? dependencies
                        .drivers()
                        .find(task.task().driver())
                        .map(TaskDriver::killSignal)
                        .orElse("SIGINT")
                : configured;
    }
}
