package dev.steppe.agent.runtime.task;

import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.agent.workspace.environment.TaskEnvironmentFactory;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The state of one task of an allocation, and the operations on it. {@link TaskRunner} drives its life cycle. Any
 * thread may call it: a restart or a stop only stores a {@link PendingTaskInstruction}, which the runner then carries out.
 */
public final class ManagedTask implements TaskHookContext {
    private final TaskAllocationContext allocation;
    private final TaskRunnerDependencies dependencies;
    private final String name;
    private final HookRunner<TaskHook> hooks = new HookRunner<>();
    private volatile StoredTaskState storedState;
    private volatile @Nullable TaskRunHandle run;
    private volatile boolean runnerActive;

    public ManagedTask(
            TaskAllocationContext allocation,
            TaskRunnerDependencies dependencies,
            String name,
            StoredTaskState storedState) {
        this.allocation = allocation;
        this.dependencies = dependencies;
        this.name = name;
        this.storedState = storedState;
    }

    /** Starts the thread of the task's {@link TaskRunner}, unless it is running or the task has nothing left to do. */
    public void startRunner() {
        allocation.lock().update(() -> {
            if (!runnerActive && !(storedState.dead() && storedState.runId().isEmpty())) {
                runnerActive = true;
                allocation
                        .lock()
                        .startThread("task-" + name, () -> new TaskRunner(this, allocation, dependencies).run());
            }
        });
    }

    public StoredTaskState storedState() {
        return storedState;
    }

    public TaskLifecycleRole role() {
        return TaskLifecycleRole.of(task());
    }

    /** Whether the task is dead and its runner has exited. */
    public boolean isFinished() {
        return storedState.dead() && !runnerActive;
    }

    /** Whether the task has no run, and none is being prepared. */
    public boolean isIdle() {
        return isFinished()
                || (storedState.stage() == TaskRunnerStage.WAITING
                        && storedState.runId().isEmpty());
    }

    public boolean passesChecks() {
        return hooks.all().stream().allMatch(TaskHook::healthy);
    }

    public void notifyHooksOfUpdate() {
        hooks.callEach(TaskHook::updated);
    }

    public void instruct(PendingTaskInstruction instruction) {
        update(stored -> stored.instructed(instruction), false);
    }

    /** Gives the instruction and, if the task accepts it, emits an event that says why. */
    public void instruct(PendingTaskInstruction instruction, String eventType, String message) {
        instruct(instruction, TaskEventFactory.of(eventType, Instant.now(), message));
    }

    public void stopForFailedSibling(String sibling) {
        instruct(PendingTaskInstruction.STOP, TaskEventFactory.siblingFailed(Instant.now(), sibling));
    }

    private void instruct(PendingTaskInstruction instruction, TaskEvent event) {
        update(
                stored -> stored.accepts(instruction)
                        ? stored.withOrder(instruction).plusEvent(event)
                        : stored,
                true);
    }

    /** Nomad's clients find an allocation's stop among the events of each task, even one that had finished its work. */
    public void noteStopIfFinished() {
        update(
                stored -> stored.dead() && !stored.failed()
                        ? stored.plusEvent(TaskEventFactory.killingFinished(Instant.now(), task().killTimeout()))
                        : stored,
                false);
    }

    /** Emits an event without a call to the scheduler, which would only delay the report of the task's start. */
    public void emitEventWithoutReport(String eventType, String message) {
        update(stored -> stored.plusEvent(TaskEventFactory.of(eventType, Instant.now(), message)), false);
    }

    /** Runs the task again in its life-cycle order, even if it has ended. */
    public void startOver(String reason) {
        instruct(PendingTaskInstruction.START_OVER, "Restart Signaled", reason);
        update(
                stored -> stored.dead()
                        ? stored.restarting(TaskRunnerStage.WAITING, Instant.now(), Duration.ZERO, reason)
                        : stored,
                true);
        startRunner();
    }

    @Override
    public GroupHookContext group() {
        return allocation;
    }

    @Override
    public Task task() {
        return allocation.assignment().group().task(name).orElseThrow();
    }

    @Override
    public TaskState state() {
        return storedState.state();
    }

    @Override
    public TaskDirectory directory() {
        return allocation.directory().task(name);
    }

    @Override
    public TaskEnvironment environment() {
        boolean isolated = dependencies
                .drivers()
                .find(task().driver())
                .filter(driver -> driver.isolation() != DriverSchema.Isolation.NONE)
                .isPresent();
        return environment(
                isolated
                        ? TaskEnvironmentFactory.TaskPaths.ISOLATED
                        : TaskEnvironmentFactory.TaskPaths.onHost(directory()));
    }

    @Override
    public TaskEnvironment hostEnvironment() {
        return environment(TaskEnvironmentFactory.TaskPaths.onHost(directory()));
    }

    @Override
    public Optional<RunningTask> running() {
        return Optional.ofNullable(run).filter(handle -> !handle.exited()).map(TaskRunHandle::task);
    }

    @Override
    public void emitEvent(String eventType, String message) {
        update(stored -> stored.plusEvent(TaskEventFactory.of(eventType, Instant.now(), message)), true);
    }

    @Override
    public void emitEvent(String eventType, String message, Map<String, String> details) {
        update(
                stored -> stored.plusEvent(
                        TaskEventFactory.of(eventType, Instant.now(), message).withDetails(details)),
                true);
    }

    @Override
    public void restart(String reason, boolean failure) {
        instruct(
                failure ? PendingTaskInstruction.RESTART_AS_FAILURE : PendingTaskInstruction.RESTART,
                "Restart Signaled",
                reason);
    }

    @Override
    public void signal(String signal, String reason) {
        TaskRunHandle current = run;
        if (current != null && !current.exited()) {
            emitEvent("Signaling", "Task being sent signal " + signal + ": " + reason);
            current.signal(signal);
        }
    }

    @Override
    public void fail(String reason) {
        instruct(PendingTaskInstruction.FAIL, "Killing", reason);
    }

    @Override
    public void saveHookState(String key, String value) {
        update(
                stored -> {
                    Map<String, String> facts = new TreeMap<>(stored.facts());
                    facts.put(key, value);
                    return stored.withFacts(facts);
                },
                false);
    }

    @Override
    public Optional<String> hookState(String key) {
        return Optional.ofNullable(storedState.facts().get(key));
    }

    /** Changes the task's state under the allocation's lock. Returns false if writing it to the store failed. */
    boolean update(UnaryOperator<StoredTaskState> change, boolean report) {
        AtomicBoolean stored = new AtomicBoolean();
        allocation.lock().update(() -> {
            StoredTaskState before = storedState;
            storedState = change.apply(before);
            stored.set(storedState.equals(before) || allocation.persist(report));
        });
        return stored.get();
    }

    HookRunner<TaskHook> hooks() {
        return hooks;
    }

    void setRun(@Nullable TaskRunHandle current) {
        run = current;
    }

    /** Called as the runner's thread ends. Starts a new runner if the task was restarted meanwhile. */
    void runnerExited() {
        allocation.lock().update(() -> runnerActive = false);
        if (!storedState.dead()) {
            startRunner();
        }
    }

    private TaskEnvironment environment(TaskEnvironmentFactory.TaskPaths paths) {
        boolean usesImages = dependencies
                .drivers()
                .find(task().driver())
                .filter(driver -> driver.isolation() == DriverSchema.Isolation.IMAGE)
                .isPresent();
        TaskEnvironment environment = new TaskEnvironmentFactory(
                        allocation.assignment(),
                        allocation.node(),
                        usesImages ? Map.of() : dependencies.inheritedEnvironment())
                .forTask(task(), paths, usesImages || network().isPresent());
        for (TaskHook hook : hooks.all()) {
            environment = environment.with(hook.environment());
        }
        return environment;
    }
}
