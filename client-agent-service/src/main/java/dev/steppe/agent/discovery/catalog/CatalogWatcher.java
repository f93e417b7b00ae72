package dev.steppe.agent.discovery.catalog;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.discovery.catalog.StoredCatalog.Bookmark;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.runtime.sync.NodeHeartbeatLoop;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.model.Durations;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.protocol.CatalogUpdate;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Keeps the {@link LocalCatalog} current, by a long poll for what has changed. It does nothing until {@link #start}. */
@Component
public final class CatalogWatcher implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(CatalogWatcher.class);
    private static final Duration LONG_POLL_WAIT = Duration.ofMinutes(1);
    private static final Duration MAX_CATCH_UP = Duration.ofSeconds(2);

    /** Agents pause between polls, so that all of them together make at most 4,000 a second however much changes. */
    private static final Duration PAUSE_PER_NODE = Duration.ofNanos(250_000);

    /** How long after a restore the instances that it lacks are kept, for their agents to register them again. */
    private static final Duration RESTORE_GRACE = Duration.ofSeconds(90);

    private final NodeSchedulerClient scheduler;
    private final NodeHeartbeatLoop heartbeats;
    private final LocalCatalog catalog;
    private final StoredCatalog stored;
    private final Semaphore hurry = new Semaphore(0);
    private final Set<String> unconfirmedNodes = new HashSet<>();
    private final Set<String> unconfirmedInstances = new HashSet<>();
    private Instant graceEnd = Instant.EPOCH;
    private boolean needsWhole;
    private @Nullable Thread thread;
    private volatile Bookmark bookmark = Bookmark.NONE;
    private volatile boolean following;

    CatalogWatcher(
            NodeSchedulerClient scheduler, NodeHeartbeatLoop heartbeats, LocalCatalog catalog, AgentStore store) {
        this.scheduler = scheduler;
        this.heartbeats = heartbeats;
        this.catalog = catalog;
        this.stored = new StoredCatalog(store, catalog);
    }

    /** Loads the stored copy, and starts to follow the schedulers. Whatever reads the copy calls this first. */
    public synchronized void start() {
        if (thread == null) {
            bookmark = stored.load();
            following = true;
            thread = Thread.ofVirtual().name("catalog").start(this::run);
        }
    }

    /** Waits briefly for the copy to show a change, so that DNS agrees with what a caller was just told. */
    public synchronized void awaitIndex(long index) {
        long deadline = System.nanoTime() + MAX_CATCH_UP.toNanos();
        try {
            while (following && bookmark.index() < index && deadline - System.nanoTime() > 0) {
                hurry.release();
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public synchronized void close() {
        if (thread != null) {
            thread.interrupt();
        }
    }

    private void run() {
        try {
            while (heartbeats.session().isEmpty()) {
                Thread.sleep(50); // Only a registered node may ask.
            }
            while (true) {
                try {
                    apply(poll());
                    following = true;
                    boolean _ = hurry.tryAcquire(
                            PAUSE_PER_NODE.toNanos() * catalog.nodesById().size(), TimeUnit.NANOSECONDS);
                    hurry.drainPermits();
                } catch (IOException | RuntimeException e) {
                    log.debug("Cannot follow the catalogue, and will try again", e);
                    following = false;
                    NodeSchedulerClient.sleepBeforeRetry();
                }
            }
        } catch (InterruptedException _) {
            // The agent is stopping.
        }
    }

    private CatalogUpdate poll() throws IOException {
        // After a failure the first answer must come at once, since callers wait for the copy only while it follows.
        Duration wait = !following ? Duration.ofMillis(1) : inGrace() ? Duration.ofSeconds(5) : LONG_POLL_WAIT;
        InternalHttpRequest call = scheduler
                .request("GET", "catalog")
                .query("incarnation", bookmark.incarnation())
                .query("index", needsWhole ? 0 : bookmark.index())
                .query("wait", Durations.format(wait))
                .parkedFor(wait);
        try (InternalHttpResponse reply = scheduler.open(call)) {
            if (reply.status() != 200) {
                throw reply.refusal();
            }
            return CatalogUpdate.decode(new ByteArrayInputStream(reply.body().readAllBytes()));
        }
    }

    private void apply(CatalogUpdate update) {
        boolean sameCluster = update.incarnation().equals(bookmark.incarnation());
        boolean restored = !sameCluster && !bookmark.equals(Bookmark.NONE);
        Set<String> removedNodes =
                new HashSet<>(update.whole() ? catalog.nodesById().keySet() : update.removedNodes());
        Set<String> removed =
                new HashSet<>(update.whole() ? catalog.instancesById().keySet() : update.removedInstances());
        update.nodes().stream().map(CatalogNode::id).forEach(id -> {
            removedNodes.remove(id);
            unconfirmedNodes.remove(id);
        });
        update.instances().stream().map(ServiceInstance::id).forEach(id -> {
            removed.remove(id);
            unconfirmedInstances.remove(id);
        });
        if (restored) {
            graceEnd = Instant.now().plus(RESTORE_GRACE);
            removedNodes.stream().filter(this::hasAgent).forEach(unconfirmedNodes::add);
            removed.stream()
                    .filter(id -> hasAgent(
                            requireNonNull(catalog.instancesById().get(id)).nodeId()))
                    .forEach(unconfirmedInstances::add);
        }
        holdBack(removedNodes, unconfirmedNodes);
        holdBack(removed, unconfirmedInstances);
        catalog.apply(update.nodes(), update.instances(), removedNodes, removed);
        needsWhole = !update.whole()
                && update.index() != bookmark.index()
                && (catalog.nodesById().size() - unconfirmedNodes.size() != update.nodeCount()
                        || catalog.instancesById().size() - unconfirmedInstances.size() != update.instanceCount());
        Bookmark reached = new Bookmark(update.incarnation(), update.index());
        stored.save(
                Stream.of(
                                update.nodes().stream().map(CatalogNode::id),
                                update.instances().stream().map(ServiceInstance::id),
                                removedNodes.stream(),
                                removed.stream())
                        .flatMap(ids -> ids),
                needsWhole || inGrace() ? new Bookmark(update.incarnation(), 0) : reached);
        synchronized (this) {
            bookmark = reached;
            notifyAll();
        }
        if (restored) {
            catalog.restored();
        }
    }

    /** Keeps what is unconfirmed for as long as the grace lasts, and removes it then. */
    private void holdBack(Set<String> removed, Set<String> unconfirmed) {
        if (Instant.now().isBefore(graceEnd)) {
            removed.removeAll(unconfirmed);
        } else {
            removed.addAll(unconfirmed);
            unconfirmed.clear();
        }
    }

    private boolean inGrace() {
        return !unconfirmedNodes.isEmpty() || !unconfirmedInstances.isEmpty();
    }

    private boolean hasAgent(String nodeId) {
        CatalogNode node = catalog.nodesById().get(nodeId);
        return node != null && !node.external();
    }
}
