package dev.steppe.agent.runtime.allocation;

import dev.steppe.agent.runtime.allocation.StoredAllocationState.EndReason;
import dev.steppe.agent.runtime.task.AllocationLock;
import dev.steppe.agent.runtime.task.HookRunner;
import dev.steppe.agent.runtime.task.ManagedTask;
import dev.steppe.agent.runtime.task.PendingTaskInstruction;
import dev.steppe.agent.runtime.task.StoredTaskState;
import dev.steppe.agent.runtime.task.TaskAllocationContext;
import dev.steppe.agent.runtime.task.TaskLifecycleRole;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.agent.workspace.environment.TaskEnvironmentFactory;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Task;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The state of one allocation on this node, and the operations on it. {@link AllocationRunner} drives its life cycle.
 * Fields change under the {@link AllocationLock}, and are volatile so that any thread can read them without it.
 */
public final class ManagedAllocation implements TaskAllocationContext {
    private static final Duration URGENT_STOP_TIMEOUT = Duration.ofSeconds(6);

    private final AllocationRunnerDependencies dependencies;
    private final AllocationLock lock = new AllocationLock();
    private final Map<String, ManagedTask> tasks = new LinkedHashMap<>();
    private final HookRunner<GroupHook> hooks = new HookRunner<>();
    private final CompletableFuture<Boolean> endedFuture = new CompletableFuture<>();

    // Written with the lock held.
    private volatile Assignment assignment;
    private volatile boolean begun;
    private volatile EndReason ending;
    private volatile @Nullable Instant endedAt;
    private volatile @Nullable Health health;
    private volatile boolean confirmed;
    private volatile boolean suspended;
    private volatile boolean settingUp;
    private volatile boolean stopUrgently;
    private volatile boolean removed;
    private volatile Set<TaskLifecycleRole> launchableRoles = Set.of();
    private boolean assignmentStored;

    ManagedAllocation(
            AllocationRunnerDependencies dependencies, Assignment assignment, StoredAllocationState storedState) {
        this.dependencies = dependencies;
        this.assignment = assignment;
        this.begun = storedState.begun();
        this.ending = storedState.ending();
        this.endedAt = storedState.endedAt();
        this.health = storedState.health();
        storedState
                .tasks()
                .forEach((name, task) ->
                        tasks.put(name, new ManagedTask(this, dependencies.taskDependencies(), name, task)));
    }

    /**
     * Starts the threads of the allocation and of its tasks. No task is launched before {@link #confirm}, nor while one
     * of {@code predecessors} is still stopping.
     */
    void startRunners(List<ManagedAllocation> predecessors) {
        if (endedAt != null) {
            endedFuture.complete(true);
            return;
        }
        if (begun) {
            dependencies.memoryReservations().restore(this);
        }
        hooks.create(dependencies.hookFactories(), factory -> factory.create(this));
        tasks.values().forEach(ManagedTask::startRunner);
        lock.startThread("allocation-" + Ids.shorten(id()), new AllocationRunner(this, hooks, predecessors)::run);
    }

    public String id() {
        return assignment.id();
    }

    public ManagedTask task(String name) {
        ManagedTask task = tasks.get(name);
        if (task == null) {
            throw new Refusal(
                    Refusal.Kind.NOT_FOUND,
                    "task not found: %s; the allocation has %s"
                            .formatted(Problems.quote(name), String.join(", ", tasks.keySet())));
        }
        return task;
    }

    /** The named task, or all running tasks if the name is empty. Refuses the request if none of them is running. */
    public List<ManagedTask> runningTasks(String name) {
        Collection<ManagedTask> selected = name.isEmpty() ? tasks.values() : List.of(task(name));
        List<ManagedTask> running =
                selected.stream().filter(task -> task.running().isPresent()).toList();
        if (running.isEmpty()) {
            throw Refusal.conflict(
                    (name.isEmpty() ? "the allocation" : "task " + Problems.quote(name)) + " is not running");
        }
        return running;
    }

    Collection<ManagedTask> managedTasks() {
        return Collections.unmodifiableCollection(tasks.values());
    }

    public boolean hasEnded() {
        return endedAt != null;
    }

    @Override
    public boolean isEnding() {
        return ending != EndReason.NONE;
    }

    /** Runs all tasks again in the order of their life cycle, those that have finished included. */
    public void restartAllTasks(String reason) {
        lock.update(() -> {
            if (isEnding()
                    || tasks.values().stream()
                            .anyMatch(task -> task.storedState().failed())) {
                throw Refusal.conflict("the allocation is not running, so it cannot be restarted");
            }
            tasks.values().stream()
                    .filter(task -> task.role() != TaskLifecycleRole.POSTSTOP)
                    .forEach(task -> task.startOver(reason));
        });
    }

    @Override
    public Assignment assignment() {
        return assignment;
    }

    @Override
    public Node node() {
        return dependencies.node().current();
    }

    @Override
    public AllocationDirectory directory() {
        return new AllocationDirectory(dependencies.allocationsDirectory().resolve(id()));
    }

    @Override
    public TaskEnvironment environment() {
        return new TaskEnvironmentFactory(assignment, node(), Map.of()).forGroup();
    }

    @Override
    public List<TaskHookContext> tasks() {
        return List.copyOf(tasks.values());
    }

    @Override
    public boolean hasBegun() {
        return begun;
    }

    @Override
    public Optional<GroupNetwork> network() {
        return hooks.all().stream().flatMap(hook -> hook.network().stream()).findFirst();
    }

    @Override
    public void addressChanged() {
        notifyHooksOfUpdate();
        reportAgain();
    }

    @Override
    public boolean isHealthy(HealthCheck check) {
        return AllocationHealthTracker.tasksAreUp(this) && (check == HealthCheck.TASK_STATES || passesChecks());
    }

    @Override
    public void setRestarting(boolean restarting) {
        if (!isEnding() && !suspended) {
            hooks.callEach(restarting ? GroupHook::beforeRestart : GroupHook::afterRestart);
        }
    }

    @Override
    public void healthChanged() {
        lock.wakeWaiters();
    }

    @Override
    public AllocationLock lock() {
        return lock;
    }

    @Override
    public boolean mayLaunch(Task task) {
        TaskLifecycleRole role = TaskLifecycleRole.of(task);
        return confirmed
                && !suspended
                && launchableRoles.contains(role)
                && (role == TaskLifecycleRole.POSTSTOP || !isEnding());
    }

    @Override
    public boolean lifecycleAllowsStart(Task task) {
        return tasks.values().stream()
                .noneMatch(other -> TaskLifecycleRole.of(task).waitsFor(other.role(), other.storedState()));
    }

    @Override
    public StopPace stopPace() {
        return stopUrgently
                ? StopPace.URGENT
                : assignment.noShutdownDelay() ? StopPace.NO_SHUTDOWN_DELAY : StopPace.GRACEFUL;
    }

    @Override
    public boolean isSuspended() {
        return suspended;
    }

    @Override
    public boolean persist(boolean report) {
        StoredAllocationState storedState = storedState();
        AgentStore store = dependencies.store();
        boolean stored = assignmentStored ? store.saveProgress(id(), storedState) : store.save(assignment, storedState);
        assignmentStored |= stored;
        if (report && !removed) {
            dependencies.reporter().enqueue(id(), report());
        }
        return stored;
    }

    @Override
    public boolean isStored() {
        return dependencies.store().isStored(id());
    }

    @Override
    public boolean isDiskFull() {
        return dependencies.store().isDiskFull();
    }

    /** Fails the tasks, with no shutdown delay and little time after the kill signal. */
    void evict(String reason) {
        lock.update(() -> {
            stopUrgently = true;
            fail("Evicted", reason);
        });
    }

    /** Fails the tasks for running too long. They get their kill signal and timeout, as in any stop. */
    void timeOut(String reason) {
        lock.update(() -> {
            fail("Killing", reason);
            beginEnding(EndReason.TIMED_OUT);
        });
    }

    /** Handles an allocation that ran here before the agent lost its record. Its old tasks were killed as orphans. */
    void handleLostRecord() {
        String message = "The agent lost its record of this allocation";
        if (assignment.job().type().runsToCompletion()) {
            // Work that may have finished must not run again, unless its reschedule policy says so.
            fail("Failed Restoring Task", message + ", so it cannot tell whether the task had finished");
        } else {
            tasks.values()
                    .forEach(task -> task.emitEvent("Failed Restoring Task", message + ", so the task starts again"));
        }
    }

    private void fail(String eventType, String message) {
        tasks.values().stream()
                .filter(task -> task.role() != TaskLifecycleRole.POSTSTOP
                        || task.storedState().stage().mayHaveProcess())
                .forEach(task -> task.instruct(PendingTaskInstruction.FAIL, eventType, message));
    }

    /** Applies the scheduler's newest version of the allocation: a stop, a reconnect or an in-place update. */
    void update(Assignment newer) {
        Assignment before = assignment;
        lock.update(() -> {
            assignment = newer;
            assignmentStored = false;
            if (newer.desiredStatus() != DesiredStatus.RUN
                    || newer.knownStatus().ended()) {
                beginEnding(EndReason.STOPPED);
            } else if (newer.knownStatus() == ClientStatus.UNKNOWN && !isEnding()) {
                tasks.values().forEach(task -> task.emitEvent("Reconnected", "Client reconnected"));
            }
            persist(!newer.knownStatus().ended()
                    && newer.knownStatus() != storedState().toReport().status());
        });
        boolean rejoined = before.allocModifyIndex() == 0;
        boolean hooksNeedUpdate = rejoined
                || !newer.job().equals(before.job())
                || newer.canary() != before.canary()
                || newer.knownStatus() == ClientStatus.UNKNOWN;
        if (!isEnding() && hooksNeedUpdate) {
            notifyHooksOfUpdate();
        }
    }

    private void notifyHooksOfUpdate() {
        lock.startThread("update-" + Ids.shorten(id()), () -> {
            hooks.callEach(GroupHook::updated);
            tasks.values().forEach(ManagedTask::notifyHooksOfUpdate);
        });
    }

    /**
     * Records that a scheduler has answered since this agent started, so the assignment is current and tasks may
     * launch.
     */
    void confirm() {
        if (!confirmed) {
            lock.update(() -> confirmed = true);
        }
    }

    void reportAgain() {
        lock.update(() -> dependencies.reporter().enqueue(id(), report()));
    }

    /** Tells the runner to stop the allocation. The first reason given is kept. */
    void beginEnding(EndReason reason) {
        lock.update(() -> {
            if (!isEnding()) {
                ending = reason;
                persist(false);
            }
        });
    }

    /** Stops an allocation that the scheduler no longer lists. Returns false if it was already marked as removed. */
    boolean markRemoved() {
        boolean firstRemoval = !removed;
        lock.update(() -> removed = true);
        beginEnding(EndReason.STOPPED);
        return firstRemoval;
    }

    /** From now on nothing is launched, and no exit counts as a failure. */
    void suspend() {
        lock.update(() -> suspended = true);
    }

    /** A suspension waits while this is set, or it would undo the setup before the setup had ended. */
    void setSettingUp(boolean value) {
        lock.update(() -> settingUp = value);
    }

    /**
     * Stops the tasks of a suspended allocation: in order until {@code gracePeriod} has passed, and then all at once.
     */
    void stopSuspended(Duration gracePeriod) {
        if (hasEnded()) {
            return;
        }
        Consumer<ManagedTask> suspendTask = task -> task.instruct(
                PendingTaskInstruction.SUSPEND,
                "Suspended",
                "The node is shutting down, and will start the task again when it returns");
        BooleanSupplier allIdle = () -> !settingUp && tasks.values().stream().allMatch(ManagedTask::isIdle);
        if (gracePeriod.isPositive()) {
            TaskStopSequence sequence = new TaskStopSequence(this, suspendTask, ManagedTask::isIdle);
            lock.startThread("suspend-" + Ids.shorten(id()), () -> {
                sequence.run(hooks);
                sequence.stop(task -> task.role() == TaskLifecycleRole.POSTSTOP);
            });
            lock.await(allIdle, gracePeriod);
        }
        lock.update(() -> stopUrgently = true);
        tasks.values().forEach(suspendTask);
        if (lock.await(allIdle, URGENT_STOP_TIMEOUT)) {
            hooks.callEach(GroupHook::afterStop);
        }
    }

    /** See {@link NodeMemoryReservations#reserve}. */
    List<ManagedAllocation> reserveMemory() {
        return dependencies.memoryReservations().reserve(this, node().capacity().memoryMb());
    }

    /** Runs the action once the allocation has ended and none of its tasks is running. */
    void whenEnded(Runnable action) {
        var _ = endedFuture.thenRun(action);
    }

    /** Lets the tasks with these roles leave the waiting stage. Their {@code TaskRunner}s take over from here. */
    void allowLaunchOf(Set<TaskLifecycleRole> roles) {
        lock.update(() -> {
            launchableRoles = roles;
            begun = true;
        });
    }

    void setHealth(Health newHealth) {
        lock.update(() -> {
            health = newHealth;
            persist(true);
        });
    }

    void markEnded() {
        lock.update(() -> {
            endedAt = Instant.now();
            persist(true);
        });
        endedFuture.complete(true);
    }

    boolean passesChecks() {
        return hooks.all().stream().allMatch(GroupHook::healthy)
                && tasks.values().stream().allMatch(ManagedTask::passesChecks);
    }

    boolean isConfirmed() {
        return confirmed;
    }

    AllocationReport report() {
        return storedState()
                .toReport()
                .withNetworkAddress(network().map(GroupNetwork::address).orElse(""));
    }

    StoredAllocationState storedState() {
        Map<String, StoredTaskState> storedState = new LinkedHashMap<>();
        tasks.forEach((name, task) -> storedState.put(name, task.storedState()));
        return new StoredAllocationState(storedState, begun, ending, endedAt, health);
    }
}
