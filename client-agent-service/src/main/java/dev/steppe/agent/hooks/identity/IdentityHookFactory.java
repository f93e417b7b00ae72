package dev.steppe.agent.hooks.identity;

import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.spi.hook.WorkloadTokenSource;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.protocol.NodeSession;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Gives a hook to each task that asks for a token. It runs before artifacts and templates, which may use the token. */
@Component
@Order(5)
final class IdentityHookFactory implements TaskHookFactory {
    private final WorkloadTokenSource source;
    private final AgentStore store;
    private final ObjectProvider<NodeHeartbeatLoop> heartbeats;

    IdentityHookFactory(WorkloadTokenSource source, AgentStore store, ObjectProvider<NodeHeartbeatLoop> heartbeats) {
        this.source = source;
        this.store = store;
        this.heartbeats = heartbeats;
    }

    /** The first release admitted the block with a warning, and its schedulers sign nothing: such a task starts as it did. */
    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return task.task().exposedIdentities().isEmpty() || store.featureVersion() < 2
                ? Optional.empty()
                : Optional.of(new IdentityHook(
                        task, source, () -> heartbeats.getObject().session().map(NodeSession::incarnation)));
    }
}
