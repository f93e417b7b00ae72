package dev.steppe.agent.hooks.template;

import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.hooks.vault.VaultHookFactory;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.protocol.Lookup;
import java.util.List;
import java.util.Optional;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Gives a {@link TemplateRenderingTaskHook} to each task that has templates. */
@Component
@Order(20)
final class TemplateRenderingHookFactory implements TaskHookFactory {
    private final TemplateVariableAndServiceFetcher dataSource;
    private final ExternalTemplateSource external;
    private final RollingRestarts restarts;
    private final VaultHookFactory vaults;

    TemplateRenderingHookFactory(
            NodeSchedulerClient scheduler,
            AgentStore store,
            ExternalTemplateSource external,
            RollingRestarts restarts,
            VaultHookFactory vaults) {
        this.vaults = vaults;
        this.restarts = restarts;
        this.external = external;
        this.dataSource = (lookup, index, wait) -> scheduler.postBlockingQuery(
                "lookup", store.featureVersion() < 2 ? withoutKeys(lookup) : lookup, index, wait, Lookup.Reply.class);
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return task.task().templates().isEmpty()
                ? Optional.empty()
                : Optional.of(new TemplateRenderingTaskHook(
                        task,
                        external.before(dataSource),
                        restarts,
                        vaults.secretsOf(task).orElse(null)));
    }

    /** A scheduler of the first release has no keys, and refuses the kinds of query that it does not know. */
    private static Lookup withoutKeys(Lookup lookup) {
        List<Lookup.Query> queries = lookup.queries().stream()
                .map(query -> switch (query.kind()) {
                    case KEY, KEY_VARIABLE -> new Lookup.Query(Lookup.Kind.VARIABLE, query.name());
                    case KEY_TREE -> new Lookup.Query(Lookup.Kind.VARIABLE_TREE, query.name());
                    default -> query;
                })
                .toList();
        return new Lookup(lookup.allocationId(), lookup.task(), queries);
    }
}
