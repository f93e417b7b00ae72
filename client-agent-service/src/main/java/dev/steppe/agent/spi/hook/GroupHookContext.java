package dev.steppe.agent.spi.hook;

import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.util.List;
import java.util.Optional;

/** What a hook can learn about its allocation. Any thread may call it. */
public interface GroupHookContext {
    /** The allocation as the scheduler last described it, including any in-place update. */
    Assignment assignment();

    Node node();

    AllocationDirectory directory();

    /** The variables that do not belong to one task. */
    TaskEnvironment environment();

    List<TaskHookContext> tasks();

    /** Whether the node's disk is full. A failed write is then worth retrying later. */
    boolean isDiskFull();

    /** Whether the tasks run at this moment and, unless {@code check} goes by their states alone, their checks pass. */
    boolean isHealthy(HealthCheck check);

    /** Calls {@link GroupHook#beforeRestart} or {@link GroupHook#afterRestart} of each hook, and waits for them. */
    void setRestarting(boolean restarting);

    /** Makes the agent evaluate the allocation's health again. */
    void healthChanged();

    /** Whether the tasks have been allowed to start, by this agent process or an earlier one. */
    boolean hasBegun();

    /** Whether the allocation is stopping for good. It is not when the agent ends its tasks only to exit. */
    boolean isEnding();

    /** The namespace that the agent has made for the group. Empty on the host's network, and on a container engine's. */
    Optional<GroupNetwork> network();

    /** Tells the hooks and the scheduler that {@link #network} has another address. */
    void addressChanged();
}
