package dev.steppe.agent.hooks.network;

import dev.steppe.agent.node.DriverRegistry;
import dev.steppe.agent.spi.driver.TaskResolver;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.driver.TaskLaunchRequest;
import java.util.Optional;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Puts each task's name servers in its launch request, whatever its driver. */
@Component
@Order(6)
final class TaskResolverHookFactory implements TaskHookFactory {
    private final TaskResolver resolver;
    private final DriverRegistry drivers;

    TaskResolverHookFactory(TaskResolver resolver, DriverRegistry drivers) {
        this.resolver = resolver;
        this.drivers = drivers;
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        return Optional.of(new TaskHook() {
            @Override
            public TaskLaunchRequest amendLaunch(TaskLaunchRequest launch) {
                return launch.withResolver(
                        resolver.choose(launch.allocation(), launch.environment(), () -> hostAddress(task, launch)));
            }
        });
    }

    private Optional<String> hostAddress(TaskHookContext task, TaskLaunchRequest launch) {
        return task.network().isPresent()
                ? task.network().map(GroupNetwork::gateway).filter(gateway -> !gateway.isEmpty())
                : drivers.find(launch.task().driver()).flatMap(driver -> driver.hostAddress(launch));
    }
}
