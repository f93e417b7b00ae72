package dev.steppe.agent.runtime.allocation;

import dev.steppe.agent.runtime.allocation.StoredAllocationState.EndReason;
import dev.steppe.agent.runtime.task.AllocationLock;
import dev.steppe.agent.runtime.task.HookRunner;
import dev.steppe.agent.runtime.task.ManagedTask;
import dev.steppe.agent.runtime.task.PendingTaskInstruction;
import dev.steppe.agent.runtime.task.TaskLifecycleRole;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Ids;
import dev.steppe.model.job.EphemeralDisk;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one allocation from setup to its end. It waits for predecessors, memory and disk, builds the directories, runs
 * the group hooks, and then allows the tasks to launch. When the allocation is stopped or its tasks finish, it stops
 * the remaining tasks in order, runs the poststop tasks and marks the allocation as ended.
 *
 * <p>{@link #run} is blocking code on the allocation's own virtual thread, and waits on the {@link AllocationLock}. It
 * starts no process itself: each task's {@code TaskRunner} does that once {@link ManagedAllocation#allowLaunchOf} has
 * opened the way.
 *
 * <p>The runner stores nothing of its own. A new agent process runs it again from the top, so every step must be safe
 * to repeat. The allocation is marked as ended only after all of its tasks have finished, because the scheduler may
 * then give its resources to other work.
 */
final class AllocationRunner {
    private static final Logger log = LoggerFactory.getLogger(AllocationRunner.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(2);

    private final ManagedAllocation allocation;
    private final AllocationLock lock;
    private final Collection<ManagedTask> tasks;
    private final HookRunner<GroupHook> hooks;
    private final List<ManagedAllocation> predecessors;

    AllocationRunner(ManagedAllocation allocation, HookRunner<GroupHook> hooks, List<ManagedAllocation> predecessors) {
        this.allocation = allocation;
        this.lock = allocation.lock();
        this.tasks = allocation.managedTasks();
        this.hooks = hooks;
        this.predecessors = new ArrayList<>(predecessors);
    }

    void run() {
        try {
            // Before the setup, which may wait for long while adopted tasks run.
            RunTimeLimit limit = new RunTimeLimit(allocation, this::tasksHaveFinished);
            boolean limited = limit.startIfSet();
            lock.await(() -> allocation.isConfirmed() || allocation.isEnding() || anyTaskMayBeRunning());
            setUp();
            AllocationHealthTracker healthTracker = new AllocationHealthTracker(allocation);
            lock.startThread(Thread.currentThread().getName() + "-health", healthTracker::run);
            if (!limited) {
                lock.await(() -> allocation.isEnding() || tasksHaveFinished() || limit.isSet());
                var _ = limit.startIfSet();
            }
            lock.await(() -> allocation.isEnding() || tasksHaveFinished());
            allocation.beginEnding(EndReason.BY_ITSELF);
            if (allocation.storedState().ending() == EndReason.BY_ITSELF) {
                healthTracker.markUnhealthyIfUndecided();
            }
            if (anyTaskMayBeRunning()) {
                allocation.managedTasks().forEach(ManagedTask::noteStopIfFinished);
            }
            new TaskStopSequence(allocation, stopActionForEndReason(), ManagedTask::isFinished).run(hooks);
            runPoststopTasks();
            hooks.callEach(GroupHook::afterStop);
        } finally {
            hooks.callEachAndClear(GroupHook::close);
        }
        allocation.markEnded();
    }

    private void setUp() {
        try {
            if (!allocation.storedState().begun()) {
                awaitPredecessors();
                awaitMemory();
                allocation.awaitDiskSpace(allocation.tasks(), allocation::isEnding);
            }
            allocation.setSettingUp(true);
            if (!allocation.storedState().begun() && !allocation.isSuspended()) {
                createDirectories();
            }
            predecessors.clear();
            if (runBeforeStartHooks()) {
                allocation.allowLaunchOf(EnumSet.complementOf(EnumSet.of(TaskLifecycleRole.POSTSTOP)));
            }
        } catch (TaskStartException failure) {
            tasks.stream()
                    .filter(task -> task.role() != TaskLifecycleRole.POSTSTOP)
                    .forEach(task ->
                            task.instruct(PendingTaskInstruction.FAIL, failure.eventType(), failure.getMessage()));
        } finally {
            allocation.setSettingUp(false);
        }
    }

    /** Waits even if this allocation is stopped meanwhile, because its own successor waits only for this allocation. */
    private void awaitPredecessors() {
        for (ManagedAllocation predecessor : predecessors) {
            if (predecessor.isEnding() && !predecessor.hasEnded()) {
                String message = "Waiting for allocation " + Ids.shorten(predecessor.id()) + " to end";
                tasks.forEach(task -> task.emitEvent("Task Setup", message));
                predecessor.whenEnded(lock::wakeWaiters);
                lock.await(predecessor::hasEnded);
            }
        }
    }

    private void awaitMemory() {
        for (List<ManagedAllocation> stopping = allocation.reserveMemory();
                !stopping.isEmpty() && !allocation.isEnding();
                stopping = allocation.reserveMemory()) {
            List<ManagedAllocation> awaited = stopping;
            String message =
                    "Waiting for allocation " + Ids.shorten(awaited.getFirst().id()) + " to free its memory";
            tasks.forEach(task -> task.emitEvent("Task Setup", message));
            awaited.forEach(predecessor -> predecessor.whenEnded(lock::wakeWaiters));
            lock.await(() -> allocation.isEnding() || awaited.stream().anyMatch(ManagedAllocation::hasEnded));
        }
    }

    private void createDirectories() throws TaskStartException {
        Assignment assignment = allocation.assignment();
        List<String> names = assignment.group().tasks().stream().map(Task::name).toList();
        EphemeralDisk disk = assignment.group().ephemeralDisk();
        try {
            tasks.forEach(task -> task.emitEventWithoutReport("Task Setup", "Building Task Directory"));
            allocation.directory().create(names);
            for (ManagedAllocation predecessor : predecessors) {
                if ((disk.sticky() || disk.migrate())
                        && predecessor.id().equals(assignment.previousId())
                        && predecessor.hasEnded()) {
                    allocation.directory().inherit(predecessor.directory(), names);
                }
            }
        } catch (IOException | RuntimeException e) {
            log.warn("Cannot build the directory of allocation {}: {}", assignment.id(), e.toString());
            throw TaskStartException.fatal(TaskStartException.SETUP, "cannot build the allocation's directory: " + e);
        }
    }

    /**
     * Returns false if the allocation began to end, or was suspended, meanwhile. While adopted tasks may be running,
     * a recoverable hook failure is retried rather than failing them.
     */
    private boolean runBeforeStartHooks() throws TaskStartException {
        BooleanSupplier cancelled = () -> allocation.isEnding() || allocation.isSuspended();
        while (!cancelled.getAsBoolean()) {
            try {
                return hooks.requireAll().isEmpty() || lock.runCancellable(this::callBeforeStart, cancelled);
            } catch (TaskStartException failure) {
                if (!failure.isRecoverable() || !anyTaskMayBeRunning()) {
                    throw failure;
                }
                lock.await(cancelled, RETRY_DELAY);
            }
        }
        return false;
    }

    private void callBeforeStart() throws TaskStartException, InterruptedException {
        for (GroupHook hook : hooks.all()) {
            hook.beforeStart();
        }
    }

    private boolean tasksHaveFinished() {
        return anyTask(task -> task.storedState().failed()
                        || (task.task().leader() && task.storedState().dead()))
                || !anyTask(task -> !task.storedState().dead()
                        && !task.role().isSidecar()
                        && task.role() != TaskLifecycleRole.POSTSTOP);
    }

    private Consumer<ManagedTask> stopActionForEndReason() {
        if (allocation.storedState().ending() != EndReason.BY_ITSELF) {
            boolean batch = allocation.assignment().job().type().runsToCompletion();
            return task -> task.instruct(
                    batch && !task.role().isSidecar() ? PendingTaskInstruction.INTERRUPT : PendingTaskInstruction.STOP);
        }
        Optional<ManagedTask> failed =
                tasks.stream().filter(task -> task.storedState().failed()).findFirst();
        if (failed.isPresent()) {
            String sibling = failed.get().task().name();
            return task -> task.stopForFailedSibling(sibling);
        }
        return anyTask(task -> task.task().leader() && task.storedState().dead())
                ? task -> task.instruct(PendingTaskInstruction.STOP, "Leader Task Dead", "Leader Task in Group dead")
                : task -> task.instruct(PendingTaskInstruction.STOP, "Main Tasks Dead", "Main tasks in the group died");
    }

    /** Poststop tasks clean up after the other tasks, so they are skipped if no task was ever allowed to start. */
    private void runPoststopTasks() {
        if (allocation.storedState().begun()) {
            allocation.allowLaunchOf(Set.of(TaskLifecycleRole.POSTSTOP));
            lock.await(() -> !anyTask(task -> !task.isFinished()));
        } else {
            new TaskStopSequence(
                            allocation, task -> task.instruct(PendingTaskInstruction.STOP), ManagedTask::isFinished)
                    .stop(_ -> true);
        }
    }

    private boolean anyTaskMayBeRunning() {
        return anyTask(task -> task.storedState().stage().mayHaveProcess());
    }

    private boolean anyTask(Predicate<ManagedTask> test) {
        return tasks.stream().anyMatch(test);
    }
}
