package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.command.InspectContainerResponse;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.HostConfig;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.spi.driver.ResolvConf;
import dev.steppe.agent.spi.driver.TaskResolver;
import dev.steppe.agent.spi.hook.ContainerAddressLookup;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.spi.hook.NetworkNamespaceHolder;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Lifecycle;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Task;
import dev.steppe.model.node.AgentFeature;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/**
 * Gives the containers of a group that is not on the host's network one network namespace. A pause container, which only
 * sleeps, holds it while tasks come and go. The engine connects it and publishes the group's ports, unless the agent has
 * asked to {@link #hold} it for CNI plug-ins.
 */
@Component
@Order(10)
final class DockerGroupNetworkHookFactory implements GroupHookFactory, ContainerAddressLookup, NetworkNamespaceHolder {
    private static final Logger log = LoggerFactory.getLogger(DockerGroupNetworkHookFactory.class);

    private final ContainerEngines engines;
    private final TaskResolver resolver;
    private final Map<String, PauseContainer> pauseContainers = new ConcurrentHashMap<>();

    DockerGroupNetworkHookFactory(ContainerEngines engines, TaskResolver resolver) {
        this.engines = engines;
        this.resolver = resolver;
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        Optional<ContainerEngine> engine =
                joinedTasks(group.assignment()).stream().findFirst().flatMap(engines::find);
        if (engine.isEmpty()) {
            return Optional.empty();
        }
        PauseContainer pauseContainer = new PauseContainer(group, engine.get());
        pauseContainers.put(group.assignment().id(), pauseContainer);
        return Optional.of(pauseContainer);
    }

    @Override
    public Optional<Path> hold(GroupHookContext group) throws IOException, InterruptedException {
        PauseContainer pauseContainer = pauseContainers.get(group.assignment().id());
        if (pauseContainer == null) {
            return Optional.empty();
        }
        pauseContainer.heldForCni = true;
        pauseContainer.ensureRunning();
        JsonNode container = describe(group);
        String file = container.path("NetworkSettings").path("SandboxKey").stringValue("");
        // A rootless engine mounts its namespaces where only it sees them.
        return Optional.of(Path.of(
                pauseContainer.engine.capabilities().podman()
                        ? "/proc/" + container.path("State").path("Pid").asLong(0) + "/ns/net"
                        : file));
    }

    /** The engine knows no address for the host name, and many programs look their own name up. */
    @Override
    public void connected(GroupHookContext group, GroupNetwork network) throws IOException {
        JsonNode container = describe(group);
        if (!network.address().isEmpty()) {
            String line = network.address() + "\t"
                    + container.path("Config").path("Hostname").stringValue("") + "\n";
            Files.writeString(Path.of(container.path("HostsPath").stringValue("")), line, StandardOpenOption.APPEND);
        }
        // The gateway was not known when the container was made. Those that join it share this file.
        List<DockerTaskConfig> configs = joinedConfigs(group.assignment());
        Network.Dns dns = resolver.choose(
                group.assignment(),
                group.environment(),
                () -> Optional.of(network.gateway())
                        .filter(gateway -> !gateway.isEmpty() && !ContainerDnsConfig.namesServers(configs)));
        // Podman makes no such file for a container without a network. Each task there is given its own.
        if (dns != null
                && !dns.servers().isEmpty()
                && !container.path("ResolvConfPath").stringValue("").isEmpty()) {
            Files.writeString(
                    Path.of(container.path("ResolvConfPath").stringValue("")),
                    ResolvConf.format(ContainerDnsConfig.merge(configs, group.environment(), dns)));
        }
    }

    /** Docker's containers share the pause container's file. Podman makes one for each that joins a namespace by its path. */
    @Override
    public Set<Path> hostsFiles(GroupHookContext group) throws IOException {
        Set<String> files = new HashSet<>();
        if (pauseContainers.containsKey(group.assignment().id())) {
            files.add(describe(group).path("HostsPath").stringValue(""));
        }
        for (TaskHookContext task : group.tasks()) {
            if (task.network().isPresent() && task.running().orElse(null) instanceof RunningContainer container) {
                container.hostsFile().ifPresent(files::add);
            }
        }
        return files.stream().filter(file -> !file.isEmpty()).map(Path::of).collect(Collectors.toSet());
    }

    /** Empty unless CNI plug-ins have given the group an address. */
    String cniAddressOf(Assignment allocation) {
        return Optional.ofNullable(pauseContainers.get(allocation.id()))
                .flatMap(pauseContainer -> pauseContainer.group.network())
                .map(GroupNetwork::address)
                .orElse("");
    }

    private JsonNode describe(GroupHookContext group) throws IOException {
        return engines.require(joinedTasks(group.assignment()).getFirst())
                .client()
                .json("/containers/" + nameOf(group.assignment()) + "/json");
    }

    @Override
    public Optional<String> addressOf(GroupHookContext group) {
        return Optional.ofNullable(pauseContainers.get(group.assignment().id()))
                .flatMap(pauseContainer -> pauseContainer.address);
    }

    @Override
    public Optional<String> ipv6AddressOf(GroupHookContext group) {
        return Optional.ofNullable(pauseContainers.get(group.assignment().id()))
                .flatMap(pauseContainer -> pauseContainer.ipv6Address);
    }

    @Override
    public int containerPort(Grant.Port port, Map<String, Object> config) {
        return ContainerPortMapping.containerPort(port, config);
    }

    private static boolean endsBeforeMainTasks(Task task) {
        Lifecycle lifecycle = task.lifecycle();
        return lifecycle != null && lifecycle.hook() == Lifecycle.Hook.PRESTART && !lifecycle.sidecar();
    }

    static String nameOf(Assignment allocation) {
        return "steppe-network-" + allocation.id();
    }

    /** One engine holds the namespace: Docker if it has a task in it, since it can join no other's. */
    static boolean isJoinedBy(Assignment allocation, Task task) {
        return !modeOf(allocation).equals(GroupNetworkRules.HOST)
                && GroupNetworkRules.isJoinedBy(allocation.group(), task)
                && allocation.group().tasks().stream()
                        .filter(it -> ContainerEngines.isContainer(it)
                                && GroupNetworkRules.isJoinedBy(allocation.group(), it))
                        .min(Comparator.comparing(it -> !it.driver().equals(DockerDriver.NAME)))
                        .filter(holder -> ContainerEngines.shareAnEngine(holder, task))
                        .isPresent();
    }

    /** Called before each start of a task, since the engine may have stopped the pause container. */
    void ensureFor(TaskLaunchRequest launch) throws IOException, InterruptedException {
        PauseContainer pauseContainer = pauseContainers.get(launch.allocation().id());
        if (pauseContainer != null && !pauseContainer.heldForCni && isJoinedBy(launch.allocation(), launch.task())) {
            pauseContainer.ensureRunning();
            if (pauseContainer.ipv6Address.isEmpty()
                    && AgentFeature.ALLOC_IPV6.usedBy(launch.allocation().group())) {
                throw new DockerTaskConfig.InvalidConfigException(
                        "address_mode alloc_ipv6 needs an IPv6 address, and the engine's bridge gives none on this node; for Docker, set ipv6 and fixed-cidr-v6 in its daemon.json");
            }
        }
    }

    private static String modeOf(Assignment allocation) {
        return GroupNetworkRules.modeOf(allocation.group());
    }

    private static List<DockerTaskConfig> joinedConfigs(Assignment allocation) {
        return joinedTasks(allocation).stream()
                .map(task -> new DockerTaskConfig(task.config()))
                .toList();
    }

    /** Those whose settings the namespace takes, which leaves out a task that only joins one of them. */
    private static List<Task> joinedTasks(Assignment allocation) {
        return allocation.group().tasks().stream()
                .filter(task -> isJoinedBy(allocation, task)
                        && GroupNetworkRules.ownerOf(allocation.group(), task).equals(task))
                .toList();
    }

    /** All of the group's ports, but those that a task outside the namespace will want to bind itself. */
    private static List<Grant.Port> portsOf(Assignment allocation) {
        Set<Grant.Port> inside = new HashSet<>();
        Set<Grant.Port> outside = new HashSet<>();
        for (Task task : allocation.group().tasks()) {
            List<Grant.Port> named =
                    ContainerPortMapping.of(allocation, task.name(), new DockerTaskConfig(task.config()));
            (isJoinedBy(allocation, task) ? inside : outside).addAll(named);
        }
        boolean hasProcesses = allocation.group().tasks().stream()
                .anyMatch(task -> !ContainerEngines.isContainer(task) && !endsBeforeMainTasks(task));
        return allocation.grant().ports().stream()
                .filter(port -> inside.contains(port) || !(outside.contains(port) || (hasProcesses && port.to() <= 0)))
                .toList();
    }

    private final class PauseContainer implements GroupHook {
        private final GroupHookContext group;
        private final ContainerEngine holder;
        private final DockerEngineClient engine;
        private final String name;
        private final ReentrantLock lock = new ReentrantLock();
        private volatile boolean heldForCni;
        private volatile Optional<String> address = Optional.empty();
        private volatile Optional<String> ipv6Address = Optional.empty();

        PauseContainer(GroupHookContext group, ContainerEngine holder) {
            this.holder = holder;
            this.engine = holder.client();
            this.group = group;
            this.name = nameOf(group.assignment());
        }

        /**
         * A failure here must not end running tasks. A task that has yet to start tries again, and reports the failure.
         */
        @Override
        public void beforeStart() throws InterruptedException {
            try {
                if (!heldForCni) {
                    ensureRunning();
                }
            } catch (IOException e) {
                log.warn("Cannot start container {}: {}", name, e.getMessage());
            }
        }

        @Override
        public void afterStop() {
            engine.removeEventually(name);
        }

        @Override
        public void close() {
            pauseContainers.remove(group.assignment().id(), this);
        }

        void ensureRunning() throws IOException, InterruptedException {
            lock.lockInterruptibly();
            try {
                holder.ensurePauseContainer(name, this::request);
                Optional<InspectContainerResponse> running = engine.inspect(name);
                address = running.flatMap(DockerEngineClient::addressOf);
                ipv6Address = running.flatMap(DockerEngineClient::ipv6AddressOf);
            } finally {
                lock.unlock();
            }
        }

        private ContainerCreateRequest request(CreateContainerCmd container) throws IOException {
            String mac = joinedTasks(group.assignment()).stream()
                    .map(task ->
                            group.environment().interpolate(new DockerTaskConfig(task.config()).text("mac_address")))
                    .filter(address -> !address.isEmpty() && isBridged())
                    .findFirst()
                    .orElse("");
            return new ContainerCreateRequest(engine, configure(container)).macAddress(mac);
        }

        private boolean isBridged() {
            return !heldForCni && modeOf(group.assignment()).equals(GroupNetworkRules.BRIDGE);
        }

        private CreateContainerCmd configure(CreateContainerCmd container) {
            Assignment allocation = group.assignment();
            boolean bridged = isBridged();
            container
                    .withLabels(ContainerLabels.of(allocation, group.environment()))
                    .withHostConfig(new HostConfig()
                            .withNetworkMode(bridged ? "bridge" : "none")
                            .withCapDrop(Capability.ALL));
            ContainerPortMapping.publish(
                    container,
                    bridged ? portsOf(allocation) : List.of(),
                    port -> ContainerPortMapping.containerPort(port, Map.of()));
            List<DockerTaskConfig> configs = joinedConfigs(allocation);
            Network.Dns dns = resolver.choose(
                    allocation, group.environment(), () -> holder.hostAddress(bridged ? "bridge" : "none", configs));
            ContainerDnsConfig.apply(container, allocation, group.environment(), configs, dns);
            return container;
        }
    }
}
