package dev.steppe.agent.hooks.service;

import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.CatalogMirror;
import dev.steppe.agent.spi.hook.ContainerAddressLookup;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.model.protocol.Reports;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Creates the hooks that register services and run their checks. Every group and task gets one, since an in-place
 * update may add its first service.
 */
@Component
@Order(30)
final class ServiceHookFactory implements GroupHookFactory, TaskHookFactory, AutoCloseable {
    private final ServiceRegistrationSender sender;
    private final LocalCatalog catalog;
    private final CatalogMirror external;
    private final ContainerAddressLookup networks;
    private final Map<GroupHookContext, ServiceRegistrationsAndChecks> ofGroups = new ConcurrentHashMap<>();
    private final Map<ServiceRegistrationsAndChecks, String> allocationIds = new ConcurrentHashMap<>();

    ServiceHookFactory(
            NodeSchedulerClient scheduler,
            ContainerAddressLookup networks,
            LocalCatalog catalog,
            CatalogMirror external) {
        this.external = external;
        this.catalog = catalog;
        this.sender = new ServiceRegistrationSender(offers -> scheduler.post("services", offers, Reports.Reply.class));
        this.networks = networks;
        catalog.onRestore(sender::resendSoon);
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        ServiceRegistrationsAndChecks services = servicesOf(group, null);
        ofGroups.put(group, services);
        return Optional.of(new GroupServiceHook(group, services));
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return Optional.of(new TaskServiceHook(task, servicesOf(task.group(), task)));
    }

    Map<String, HealthCheckLoop.CheckResultView> results(String allocationId) {
        Map<String, HealthCheckLoop.CheckResultView> results = new TreeMap<>();
        allocationIds.forEach((services, id) -> {
            if (id.equals(allocationId)) {
                services.results().forEach(result -> results.put(result.id(), result));
            }
        });
        return results;
    }

    @Override
    public void close() {
        sender.close();
    }

    private ServiceRegistrationsAndChecks servicesOf(GroupHookContext group, @Nullable TaskHookContext task) {
        ServiceRegistrationsAndChecks services = new ServiceRegistrationsAndChecks(
                new ServiceOwningGroupOrTask(group, task, networks), sender, catalog, external);
        allocationIds.put(services, group.assignment().id());
        return services;
    }

    private void forget(ServiceRegistrationsAndChecks services) {
        services.stopChecks();
        allocationIds.remove(services);
    }

    private final class GroupServiceHook implements GroupHook {
        private final ServiceRegistrationsAndChecks services;

        private final GroupHookContext group;

        GroupServiceHook(GroupHookContext group, ServiceRegistrationsAndChecks services) {
            this.group = group;
            this.services = services;
        }

        @Override
        public void beforeStart() {
            services.register();
        }

        @Override
        public void beforeStop() {
            services.deregister();
        }

        @Override
        public void beforeRestart() {
            services.deregister();
        }

        @Override
        public void afterRestart() {
            services.register();
        }

        @Override
        public void afterStop() {
            if (services.isRegistered()) {
                services.deregister();
            }
        }

        @Override
        public void updated() {
            services.refresh();
        }

        @Override
        public boolean healthy() {
            return services.isRegistered() && services.checksPass();
        }

        @Override
        public void close() {
            ofGroups.remove(group);
            forget(services);
        }
    }

    private final class TaskServiceHook implements TaskHook {
        private final TaskHookContext task;
        private final ServiceRegistrationsAndChecks services;
        private volatile boolean hasRun;

        TaskServiceHook(TaskHookContext task, ServiceRegistrationsAndChecks services) {
            this.task = task;
            this.services = services;
        }

        /** Deregisters the services that a run left behind if it ended while the agent was down. */
        @Override
        public void beforeStart() {
            if (!hasRun && task.state().startedAt() != null) {
                services.deregister();
            }
        }

        @Override
        public void afterStart() {
            services.register();
            hasRun = true;
            tellGroup(true);
        }

        @Override
        public void beforeStop() {
            tellGroup(false);
            services.deregister();
        }

        private void tellGroup(boolean running) {
            Optional.ofNullable(ofGroups.get(task.group()))
                    .ifPresent(group -> group.setTaskRunning(task.task().name(), running));
        }

        @Override
        public void updated() {
            services.refresh();
        }

        /** A task is running a moment before its checks are, and must not count as healthy in between. */
        @Override
        public boolean healthy() {
            return services.isRegistered()
                    ? services.checksPass()
                    : task.running().isEmpty();
        }

        @Override
        public void close() {
            forget(services);
        }
    }
}
