package dev.steppe.agent.hooks.identity;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.WorkloadTokenSource;
import dev.steppe.model.protocol.IdentityTokenRequest;
import java.time.Duration;
import java.util.List;
import org.springframework.stereotype.Component;

/** Has the leader sign each token, since no agent holds a signing key. */
@Component
final class SchedulerWorkloadTokenSource implements WorkloadTokenSource {
    private final NodeSchedulerClient schedulers;

    SchedulerWorkloadTokenSource(NodeSchedulerClient schedulers) {
        this.schedulers = schedulers;
    }

    @Override
    public String sign(TaskHookContext task, String name, List<String> audience, Duration ttl) {
        IdentityTokenRequest request = new IdentityTokenRequest(
                task.group().assignment().id(), task.task().name(), name, audience, ttl);
        return schedulers
                .post("identity", request, IdentityTokenRequest.Reply.class)
                .token();
    }
}
