package dev.steppe.agent.consul.external;

import dev.steppe.agent.hooks.template.ExternalTemplateSource;
import dev.steppe.agent.hooks.template.TemplateVariableAndServiceFetcher;
import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.spi.hook.CatalogMirror;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.model.protocol.Advertisements;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The real Consul of {@code --consul-address}. Without that setting this does nothing, and starts nothing. */
@Component
final class ExternalConsul implements CatalogMirror, ExternalTemplateSource, TaskHookFactory, AutoCloseable {
    private final @Nullable Connection connection;

    private record Connection(ConsulClient client, ConsulServiceRegistrar registrar, ConsulWatches watches) {}

    ExternalConsul(ExternalConsulSettings settings, LocalNodeDescription node) {
        ConsulClient client = settings.isOn() ? new ConsulClient(settings) : null;
        this.connection = client == null
                ? null
                : new Connection(
                        client,
                        new ConsulServiceRegistrar(client, node.current().name()),
                        new ConsulWatches(client));
    }

    @Override
    public boolean isOn() {
        return connection != null;
    }

    @Override
    public void offer(Advertisements.Offer offer, Consumer<String> warn, Runnable arrived) {
        if (connection != null) {
            connection.registrar().offer(offer, warn, arrived);
        }
    }

    @Override
    public boolean holds(Advertisements.Offer offer) {
        return connection == null || connection.registrar().holds(offer);
    }

    @Override
    public void awaitSent() throws InterruptedException {
        if (connection != null) {
            connection.registrar().awaitSent();
        }
    }

    @Override
    public TemplateVariableAndServiceFetcher before(TemplateVariableAndServiceFetcher schedulers) {
        return connection == null ? schedulers : new ConsulTemplateFetcher(connection.watches(), schedulers);
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return !isOn() || task.task().consul() == null
                ? Optional.empty()
                : Optional.of(new TaskHook() {
                    @Override
                    public void beforeStart() {
                        task.emitEvent(
                                "Consul",
                                "The consul block gives no CONSUL_TOKEN here: a real Consul would not accept Steppe's");
                    }
                });
    }

    @Override
    public void close() {
        if (connection != null) {
            connection.registrar().close();
            connection.watches().close();
            connection.client().close();
        }
    }
}
