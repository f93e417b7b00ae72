package dev.steppe.agent.hooks.identity;

import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.agent.spi.hook.CatalogMirror;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.spi.hook.WorkloadTokenSource;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.NodeSession;
import java.util.ArrayList;
import java.util.List;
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
    private final RollingRestarts restarts;
    private final CatalogMirror realConsul;
    private final ObjectProvider<NodeHeartbeatLoop> heartbeats;

    IdentityHookFactory(
            WorkloadTokenSource source,
            AgentStore store,
            RollingRestarts restarts,
            CatalogMirror realConsul,
            ObjectProvider<NodeHeartbeatLoop> heartbeats) {
        this.realConsul = realConsul;
        this.source = source;
        this.store = store;
        this.restarts = restarts;
        this.heartbeats = heartbeats;
    }

    /** The first release admitted the block with a warning, and its schedulers sign nothing: such a task starts as it did. */
    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        List<Task.Identity> identities = new ArrayList<>(task.task().exposedIdentities());
        if (task.task().consul() != null && !realConsul.isOn()) {
            identities.add(TaskIdentityToken.CONSUL);
        }
        return identities.isEmpty() || store.featureVersion() < 2
                ? Optional.empty()
                : Optional.of(new IdentityHook(
                        task,
                        identities,
                        source,
                        restarts,
                        () -> heartbeats.getObject().session().map(NodeSession::incarnation)));
    }
}
