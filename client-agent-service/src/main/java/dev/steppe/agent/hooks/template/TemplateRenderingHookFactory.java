package dev.steppe.agent.hooks.template;

import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.model.protocol.Lookup;
import java.util.Optional;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Gives a {@link TemplateRenderingTaskHook} to each task that has templates. */
@Component
@Order(20)
final class TemplateRenderingHookFactory implements TaskHookFactory {
    private final TemplateVariableAndServiceFetcher dataSource;
    private final RollingRestarts restarts;

    TemplateRenderingHookFactory(NodeSchedulerClient scheduler, RollingRestarts restarts) {
        this.restarts = restarts;
        this.dataSource =
                (lookup, index, wait) -> scheduler.postBlockingQuery("lookup", lookup, index, wait, Lookup.Reply.class);
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return task.task().templates().isEmpty()
                ? Optional.empty()
                : Optional.of(new TemplateRenderingTaskHook(task, dataSource, restarts));
    }
}
