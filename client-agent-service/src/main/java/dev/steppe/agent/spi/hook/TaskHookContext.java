package dev.steppe.agent.spi.hook;

import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Task;
import java.util.Map;
import java.util.Optional;

/** What a hook can learn about its task, and do to it. Any thread may call it, and no call waits for its effect. */
public interface TaskHookContext {
    GroupHookContext group();

    /** The task's definition, including any in-place update. */
    Task task();

    TaskState state();

    TaskDirectory directory();

    /** The environment as the task sees it, with the variables that hooks have added. */
    TaskEnvironment environment();

    /** Like {@link #environment}, but with the task's directories as paths on the host. */
    TaskEnvironment hostEnvironment();

    /** The group's own network, if this task is in it. */
    default Optional<GroupNetwork> network() {
        return group().network()
                .filter(_ -> GroupNetworkRules.isJoinedBy(group().assignment().group(), task()));
    }

    /** The current run, to signal it, run a command in it or ask for its address. */
    Optional<RunningTask> running();

    /** Adds an event to those that {@code alloc status} shows. */
    void emitEvent(String eventType, String message);

    /** Adds an event with details that programs can rely on. */
    void emitEvent(String eventType, String message, Map<String, String> details);

    /** Restarts the task if it is running. A failure uses up an attempt of the restart policy, and waits its delay. */
    void restart(String reason, boolean failure);

    /** Signals the task if it is running, and emits an event. */
    void signal(String signal, String reason);

    /** Stops the task, which fails its allocation. */
    void fail(String reason);

    /** Saves a small value, such as "downloaded", across restarts of the task and of the agent. It is encrypted only from feature version 2. */
    void saveHookState(String key, String value);

    Optional<String> hookState(String key);
}
