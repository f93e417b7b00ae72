package dev.steppe.agent.runtime.sync;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.node.DirectReads;
import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.spi.hook.MountedVolumes;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeRegistration.Inventory;
import dev.steppe.model.protocol.NodeRegistration.Purpose;
import dev.steppe.model.protocol.NodeSession;
import dev.steppe.model.protocol.VolumeGrant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Keeps this node a member of the cluster. It registers the node, sends heartbeats, and runs an
 * {@link AssignedAllocationPollLoop} while the node is registered. It registers again when the node's description changes,
 * when the watch ends, or when the scheduler no longer accepts the node.
 *
 * <p>One thread calls {@link #run}, and only that thread starts and stops the watch thread, so there is at most one
 * watch. The fields that the watch thread writes, or that other threads read, are volatile. A change of the node or the
 * end of the watch wakes the loop early.
 *
 * <p>A failed call never stops a task, and is retried for ever. The last cluster index that the node acted on is
 * stored. A reply with another incarnation or a lower index means that the cluster was restored or lost its state. The
 * loop then stops the watch, and reports every local allocation before it watches again, so that the scheduler's
 * shorter list removes nothing.
 */
@Component
public final class NodeHeartbeatLoop {
    private static final Logger log = LoggerFactory.getLogger(NodeHeartbeatLoop.class);

    /** Each assignment carries its whole job, and a request's size is limited. */
    private static final int REJOIN_PAGE_SIZE = 16;

    private final NodeSchedulerClient scheduler;
    private final LocalNodeDescription node;
    private final AdvertisedAddress address;
    private final DirectReads directReads;
    private final AgentStore store;
    private final AllocationManager allocations;
    private final MountedVolumes volumes;
    private final Semaphore wakeUp = new Semaphore(0);
    private volatile @Nullable LastSeenClusterIndex lastSeen;
    private volatile @Nullable NodeSession session;
    private volatile long nextHeartbeatDueNanos = System.nanoTime();
    private volatile boolean watching;
    private @Nullable Thread watchThread;
    private @Nullable Node registeredNode;
    private boolean failing;

    NodeHeartbeatLoop(
            NodeSchedulerClient scheduler,
            LocalNodeDescription node,
            AdvertisedAddress address,
            DirectReads directReads,
            AgentStore store,
            AllocationManager allocations,
            MountedVolumes volumes) {
        this.volumes = volumes;
        this.scheduler = scheduler;
        this.node = node;
        this.address = address;
        this.directReads = directReads;
        this.store = store;
        this.allocations = allocations;
        this.lastSeen = store.setting(LastSeenClusterIndex.SETTING, LastSeenClusterIndex.class)
                .orElse(null);
        node.onChange(wakeUp::release);
    }

    /** Empty until the node has registered. */
    public Optional<NodeSession> session() {
        return Optional.ofNullable(session);
    }

    /** Whether the node has registered, and has not missed a whole heartbeat since. */
    public boolean isConnected() {
        return session()
                .filter(current -> heartbeatOverdueBy().compareTo(current.heartbeatInterval()) < 0)
                .isPresent();
    }

    /** For how long a heartbeat has been overdue; negative if none is. */
    Duration heartbeatOverdueBy() {
        return Duration.ofNanos(System.nanoTime() - nextHeartbeatDueNanos);
    }

    void run() throws InterruptedException {
        try {
            while (true) {
                try {
                    Duration interval = heartbeatOrRegister().heartbeatInterval();
                    nextHeartbeatDueNanos = System.nanoTime() + interval.toNanos();
                    boolean _ = wakeUp.tryAcquire(interval.toNanos(), TimeUnit.NANOSECONDS);
                } catch (RuntimeException e) {
                    handleFailure(e);
                    NodeSchedulerClient.sleepBeforeRetry();
                }
            }
        } finally {
            Optional.ofNullable(watchThread).ifPresent(Thread::interrupt);
        }
    }

    private NodeSession heartbeatOrRegister() throws InterruptedException {
        // Read before the call, because the watch may meanwhile advance the index past the one in the reply.
        LastSeenClusterIndex lastSeenBeforeCall = lastSeen;
        Node current = directReads.advertise(node.current()).withHttpAddr(address.hostPort());
        NodeSession reply = watching && current.equals(registeredNode)
                ? scheduler.heartbeat(
                        session().filter(NodeSession::spreadHeartbeats).isPresent())
                : register(current, Purpose.JOIN, List.of(), allocations.reports());
        if (reply.asksToRejoin()
                || (lastSeenBeforeCall != null
                        && lastSeenBeforeCall.isInvalidatedBy(reply.incarnation(), reply.index()))) {
            reply = rejoin(current);
        }
        node.observeFeatureVersion(reply.featureVersion());
        // An older feature version has no place for some of a node's description, so a rise calls for it again.
        NodeSession before = session;
        boolean upgraded = before != null && reply.featureVersion() > before.featureVersion();
        session = reply;
        registeredNode = upgraded ? null : current;
        if (!watching) {
            log.info(
                    "Node {} has joined region {} as {}", Problems.quote(current.name()), reply.region(), current.id());
            startWatch(reply);
        } else if (failing) {
            log.info("The schedulers answer again");
        }
        failing = false;
        return reply;
    }

    private NodeSession rejoin(Node current) throws InterruptedException {
        log.warn("The cluster was restored or has lost its state; this node keeps its tasks, and reports them");
        stopWatch();
        List<Assignment> assignments = allocations.resetModifyIndexes();
        Map<String, AllocationReport> reports = allocations.reports();
        List<NodeSession> pageReplies = new ArrayList<>();
        for (;
                assignments.size() > REJOIN_PAGE_SIZE;
                assignments = assignments.subList(REJOIN_PAGE_SIZE, assignments.size())) {
            List<Assignment> page = assignments.subList(0, REJOIN_PAGE_SIZE);
            Map<String, AllocationReport> onPage = new HashMap<>(reports);
            onPage.keySet().retainAll(page.stream().map(Assignment::id).collect(Collectors.toSet()));
            pageReplies.add(register(current, Purpose.REJOIN_PAGE, page, onPage));
        }
        NodeSession reply = register(current, Purpose.REJOIN, assignments, reports);
        if (pageReplies.stream().anyMatch(page -> !page.incarnation().equals(reply.incarnation()))) {
            // The newest state lacks the earlier pages, so a watch would remove their allocations.
            throw Refusal.unavailable("the cluster was restored again while this node reported its allocations");
        }
        saveLastSeen(new LastSeenClusterIndex(reply.incarnation(), reply.index()));
        return reply;
    }

    /** Leaves out task events, which could make the request too large. They follow with the ordinary reports. */
    private NodeSession register(
            Node current, Purpose purpose, List<Assignment> assignments, Map<String, AllocationReport> reports) {
        Map<String, AllocationReport> withoutEvents = new HashMap<>();
        reports.forEach((id, report) -> {
            Map<String, TaskState> tasks = new LinkedHashMap<>(report.taskStates());
            tasks.replaceAll((_, task) -> task.withEvents(List.of()));
            withoutEvents.put(id, report.withTaskStates(tasks));
        });
        LastSeenClusterIndex last = requireNonNullElse(lastSeen, new LastSeenClusterIndex("", 0));
        List<VolumeGrant> mounted = volumes.list(allocations::isActive);
        NodeSession reply = scheduler.register(
                current, assignments, new Inventory(purpose, last.incarnation(), last.index(), withoutEvents, mounted));
        volumes.registered(mounted);
        return reply;
    }

    private void startWatch(NodeSession from) {
        allocations.reportAll();
        watching = true;
        watchThread = Thread.ofVirtual().name("watch").start(() -> {
            try {
                new AssignedAllocationPollLoop(scheduler, allocations, store, this::saveLastSeen).run(from);
                NodeSchedulerClient.sleepBeforeRetry();
                watching = false;
                wakeUp.release();
            } catch (InterruptedException _) {
                // The heartbeat thread interrupted this watch, and starts the next one if it is needed.
            }
        });
    }

    private void stopWatch() throws InterruptedException {
        if (watchThread != null) {
            watchThread.interrupt();
            watchThread.join();
        }
        watching = false;
    }

    private void saveLastSeen(LastSeenClusterIndex newest) {
        if (!newest.equals(lastSeen)) {
            lastSeen = newest;
            store.saveSetting(LastSeenClusterIndex.SETTING, newest);
        }
    }

    private void handleFailure(RuntimeException failure) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (failure instanceof Refusal refusal
                && Set.of(Refusal.Kind.NOT_FOUND, Refusal.Kind.FORBIDDEN).contains(refusal.kind())) {
            stopWatch(); // The scheduler does not know this node, or has given up on it, so it registers again.
        }
        if (!failing) {
            log.warn(
                    "The schedulers cannot be reached or refuse this node; its tasks keep running: {}",
                    failure.getMessage());
        }
        failing = true;
    }
}
