package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.HostConfig;
import dev.steppe.agent.spi.driver.TaskResolver;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Serves Podman's {@code network_mode = "task:NAME"}. The named task and those that join it all join a pause container,
 * which has the named task's network settings. So they start in any order, and each can restart alone.
 */
@Component
@Order(10)
final class SharedTaskNetworks implements GroupHookFactory {
    private final ContainerEngines engines;
    private final TaskResolver resolver;
    private final Map<String, ReentrantLock> lockByAllocation = new ConcurrentHashMap<>();

    SharedTaskNetworks(ContainerEngines engines, TaskResolver resolver) {
        this.resolver = resolver;
        this.engines = engines;
    }

    /** The container that holds this task's network, be that the group's or a task's. */
    static Optional<String> pauseContainerOf(Assignment allocation, Task task) {
        Task owner = GroupNetworkRules.ownerOf(allocation.group(), task);
        return DockerGroupNetworkHookFactory.isJoinedBy(allocation, owner)
                ? Optional.of(DockerGroupNetworkHookFactory.nameOf(allocation))
                : Optional.of(owner).filter(it -> isShared(allocation, it)).map(it -> nameOf(allocation, it));
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        Assignment allocation = group.assignment();
        List<Task> owners = allocation.group().tasks().stream()
                .filter(task -> isShared(allocation, task))
                .toList();
        if (owners.isEmpty()) {
            return Optional.empty();
        }
        lockByAllocation.put(allocation.id(), new ReentrantLock());
        return Optional.of(new GroupHook() {
            @Override
            public void afterStop() {
                owners.forEach(owner -> engines.find(owner)
                        .ifPresent(engine -> engine.client().removeEventually(nameOf(allocation, owner))));
            }

            @Override
            public void close() {
                lockByAllocation.remove(allocation.id());
            }
        });
    }

    /** Called before each start of a task. */
    void ensureFor(TaskLaunchRequest launch) throws IOException, InterruptedException {
        Task owner = GroupNetworkRules.ownerOf(launch.allocation().group(), launch.task());
        ReentrantLock lock = lockByAllocation.get(launch.allocation().id());
        if (lock == null || !isShared(launch.allocation(), owner)) {
            return;
        }
        ContainerEngine engine = engines.require(owner);
        DockerTaskConfig config = new DockerTaskConfig(launch.environment().interpolate(owner.config()));
        engine.policy().check(new DockerTaskConfig(Map.of("network_mode", config.text("network_mode"))));
        lock.lockInterruptibly();
        try {
            engine.ensurePauseContainer(
                    nameOf(launch.allocation(), owner),
                    container -> new ContainerCreateRequest(
                                    engine.client(), configure(container, launch, owner, config))
                            .endpoint(config)
                            .macAddress(config.text("mac_address")));
        } finally {
            lock.unlock();
        }
    }

    private CreateContainerCmd configure(
            CreateContainerCmd container, TaskLaunchRequest launch, Task owner, DockerTaskConfig config) {
        Assignment allocation = launch.allocation();
        container
                .withLabels(ContainerLabels.of(allocation, launch.environment()))
                .withHostConfig(new HostConfig()
                        .withNetworkMode(config.find("network_mode"))
                        .withCapDrop(Capability.ALL));
        if (ContainerPortMapping.appliesTo(config.text("network_mode"))) {
            Map<Grant.Port, Integer> ports = new LinkedHashMap<>();
            for (Task member : membersOf(allocation, owner)) {
                Map<String, Object> keys = launch.environment().interpolate(member.config());
                ContainerPortMapping.of(allocation, member.name(), new DockerTaskConfig(keys))
                        .forEach(port -> ports.put(port, ContainerPortMapping.containerPort(port, keys)));
            }
            ContainerPortMapping.publish(container, List.copyOf(ports.keySet()), port -> ports.getOrDefault(port, 0));
        }
        Network.Dns dns = resolver.choose(
                allocation,
                launch.environment(),
                () -> engines.require(owner).hostAddress(config.text("network_mode"), List.of(config)));
        ContainerDnsConfig.apply(container, allocation, launch.environment(), List.of(config), dns);
        return container;
    }

    private static boolean isShared(Assignment allocation, Task owner) {
        boolean inGroupNetwork = GroupNetworkRules.isJoinedBy(allocation.group(), owner)
                && !GroupNetworkRules.modeOf(allocation.group()).equals(GroupNetworkRules.HOST);
        return owner.driver().equals(ContainerEngines.PODMAN)
                && !inGroupNetwork
                && membersOf(allocation, owner).size() > 1;
    }

    private static List<Task> membersOf(Assignment allocation, Task owner) {
        return allocation.group().tasks().stream()
                .filter(task -> GroupNetworkRules.ownerOf(allocation.group(), task)
                        .name()
                        .equals(owner.name()))
                .toList();
    }

    /** Two names may read the same once they are fit for the engine, so their hash follows. */
    private static String nameOf(Assignment allocation, Task owner) {
        return "%s-%s-%08x"
                .formatted(
                        DockerGroupNetworkHookFactory.nameOf(allocation),
                        owner.name().replaceAll("[^\\w.-]", "_"),
                        owner.name().hashCode());
    }
}
