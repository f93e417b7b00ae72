package dev.steppe.agent.hooks.network;

import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Problems;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.node.AgentFeature;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one allocation's network in place, from before its first task until after its last. */
final class GroupNetworkHook implements GroupHook {
    private static final String MADE_BY_AGENT = "group-network";
    private static final Logger log = LoggerFactory.getLogger(GroupNetworkHook.class);

    /** Plug-ins that run side by side can fail on the chains and the bridge that they all create. */
    private static final int ATTEMPTS = 3;

    private final GroupHookContext group;
    private final GroupNetworkHookFactory node;
    private final AllocationNamespace namespace;
    private final ReentrantLock lock = new ReentrantLock();
    private volatile Optional<GroupNetwork> network = Optional.empty();

    GroupNetworkHook(GroupHookContext group, GroupNetworkHookFactory node, AllocationNamespace namespace) {
        this.group = group;
        this.node = node;
        this.namespace = namespace;
        try {
            network = namespace.find();
        } catch (IOException e) {
            log.warn(
                    "Cannot read the network of allocation {}: {}",
                    group.assignment().id(),
                    e.getMessage());
        }
    }

    /** False for an allocation that the first release began, whose processes are on the host's network. */
    static boolean hasRunFor(GroupHookContext group) {
        return group.tasks().stream()
                .anyMatch(task -> task.hookState(MADE_BY_AGENT).isPresent());
    }

    @Override
    public Optional<GroupNetwork> network() {
        return network;
    }

    /** Also called before each start of a task, since an engine may have stopped the container that held the namespace. */
    @Override
    public void beforeStart() throws TaskStartException, InterruptedException {
        String mode = GroupNetworkRules.modeOf(group.assignment().group());
        lock.lockInterruptibly();
        try {
            group.tasks().getFirst().saveHookState(MADE_BY_AGENT, "true");
            Optional<Path> held = node.holder().hold(group);
            if (namespace.find().isEmpty() || (held.isPresent() && !namespace.isSameAs(held.get()))) {
                rebuild(mode, held);
            }
        } catch (IOException e) {
            throw TaskStartException.recoverable(
                    TaskStartException.SETUP,
                    "cannot set up the network " + Problems.quote(mode) + ": " + e.getMessage());
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void afterStop() {
        lock.lock();
        try {
            node.remove(group.assignment().id());
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        node.forget(group.assignment().id(), this);
    }

    private void rebuild(String mode, Optional<Path> held) throws IOException, InterruptedException {
        boolean replaces = network.isPresent();
        GroupNetwork created = node.withPermit(() -> connect(mode, held));
        network = Optional.of(created);
        if (held.isPresent()) {
            node.holder().connected(group, created);
        }
        group.tasks().stream()
                .filter(task -> task.running().isPresent() && task.network().isPresent())
                .forEach(task -> task.restart("The group's network was rebuilt", false));
        if (replaces) {
            group.addressChanged();
        }
    }

    private GroupNetwork connect(String mode, Optional<Path> held) throws IOException {
        CniAttachment planned = CniAttachment.of(node.networks().prepare(mode), group);
        for (int attempt = 1; ; attempt++) {
            namespace.remove();
            try {
                GroupNetwork created = namespace.create(planned, held);
                if (created.ipv6Address().isEmpty()
                        && AgentFeature.ALLOC_IPV6.usedBy(group.assignment().group())) {
                    throw new IOException(
                            "address_mode alloc_ipv6 needs an IPv6 address, and the network gives none; for bridge, set the agent's --bridge-subnet-ipv6");
                }
                return created;
            } catch (IOException e) {
                if (attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }
}
