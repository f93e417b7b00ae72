package dev.steppe.agent.hook;

import dev.steppe.agent.environment.Environment;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.util.List;

/** What a hook can learn about its allocation. Any thread may call it. */
public interface GroupContext {
    /** As it is now, after any in-place update. */
    Assignment allocation();

    Node node();

    AllocationDirectory directory();

    /** The variables that do not belong to one task. */
    Environment environment();

    List<TaskContext> tasks();

    /** Has the allocation's health judged again. */
    void healthChanged();
}
