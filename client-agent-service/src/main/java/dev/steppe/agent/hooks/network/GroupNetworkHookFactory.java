package dev.steppe.agent.hooks.network;

import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.spi.hook.NetworkNamespaceHolder;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.OrphanedTaskReaper;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.VariableReferences;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Creates the hook of each group that needs CNI, and removes the namespaces that no allocation owns any more. */
@Component
@Order(5)
final class GroupNetworkHookFactory implements GroupHookFactory, TaskHookFactory, OrphanedTaskReaper, AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(GroupNetworkHookFactory.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(10);
    private static final int CONCURRENT_SETUPS = 4;

    private final CniNetworks networks;
    private final NetworkNamespaceHolder holder;
    private final AgentStore store;
    private final Path root;
    private final Semaphore permits = new Semaphore(CONCURRENT_SETUPS, true);
    private final Map<String, GroupNetworkHook> hooks = new ConcurrentHashMap<>();
    private final Map<String, Thread> retries = new ConcurrentHashMap<>();

    interface Setup {
        GroupNetwork run() throws IOException;
    }

    GroupNetworkHookFactory(
            CniNetworks networks, NetworkNamespaceHolder holder, AgentStore store, AgentDataDirectory directory) {
        this.networks = networks;
        this.holder = holder;
        this.store = store;
        this.root = directory.root().resolve("network");
    }

    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        if (!GroupNetworkRules.needsCni(group.assignment().group())
                || !(GroupNetworkHook.hasRunFor(group) || (!group.hasBegun() && store.featureVersion() >= 2))) {
            return Optional.empty();
        }
        String id = group.assignment().id();
        GroupNetworkHook hook = new GroupNetworkHook(group, this, namespaceOf(id));
        hooks.put(id, hook);
        return Optional.of(hook);
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        GroupNetworkHook group = hooks.get(task.group().assignment().id());
        if (group == null
                || !GroupNetworkRules.isJoinedBy(task.group().assignment().group(), task.task())) {
            return Optional.empty();
        }
        return Optional.of(new TaskHook() {
            @Override
            public void beforeStart() throws TaskStartException, InterruptedException {
                group.beforeStart();
            }

            @Override
            public Map<String, String> environment() {
                Map<String, String> variables = new TreeMap<>();
                group.network().filter(network -> !network.address().isEmpty()).ifPresent(network -> {
                    for (Grant.Port port : task.group().assignment().grant().ports()) {
                        String label = VariableReferences.sanitize(port.label());
                        variables.put("NOMAD_ALLOC_INTERFACE_" + label, GroupNetwork.INTERFACE);
                        variables.put("NOMAD_ALLOC_IP_" + label, network.address());
                        variables.put(
                                "NOMAD_ALLOC_ADDR_" + label,
                                network.address() + ":" + (port.to() > 0 ? port.to() : port.value()));
                    }
                });
                return variables;
            }
        });
    }

    @Override
    public boolean reap(KnownIds known) {
        try (Stream<Path> directories = Files.list(root)) {
            directories
                    .map(directory -> String.valueOf(directory.getFileName()))
                    .filter(id -> !hooks.containsKey(id))
                    .forEach(this::remove);
        } catch (NoSuchFileException _) {
            // No group has needed a namespace here.
        } catch (IOException e) {
            log.warn("Cannot list {}: {}", root, e.toString());
        }
        return true;
    }

    @Override
    public void close() {
        retries.values().forEach(Thread::interrupt);
    }

    CniNetworks networks() {
        return networks;
    }

    NetworkNamespaceHolder holder() {
        return holder;
    }

    GroupNetwork withPermit(Setup setup) throws IOException, InterruptedException {
        permits.acquire();
        try {
            return setup.run();
        } finally {
            permits.release();
        }
    }

    void forget(String id, GroupNetworkHook hook) {
        hooks.remove(id, hook);
    }

    /** A plug-in that fails must not keep the allocation from ending, so later attempts are made in the background. */
    void remove(String id) {
        try {
            namespaceOf(id).remove();
        } catch (IOException e) {
            log.warn("Cannot remove the network of allocation {} yet: {}", id, e.getMessage());
            retries.computeIfAbsent(
                    id, _ -> Thread.ofVirtual().name("network-removal").start(() -> retry(id)));
        }
    }

    private void retry(String id) {
        try {
            while (true) {
                Thread.sleep(RETRY_DELAY);
                try {
                    if (!hooks.containsKey(id)) {
                        namespaceOf(id).remove();
                        return;
                    }
                } catch (IOException e) {
                    log.debug("Cannot remove the network of allocation {} yet: {}", id, e.getMessage());
                }
            }
        } catch (InterruptedException _) {
            // The next agent finds the directory.
        } finally {
            retries.remove(id);
        }
    }

    private AllocationNamespace namespaceOf(String id) {
        return new AllocationNamespace(networks, root.resolve(id));
    }
}
