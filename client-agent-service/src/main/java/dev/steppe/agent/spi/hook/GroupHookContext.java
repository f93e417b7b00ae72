package dev.steppe.agent.spi.hook;

import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.util.List;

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

    /** Makes the agent evaluate the allocation's health again. */
    void healthChanged();
}
