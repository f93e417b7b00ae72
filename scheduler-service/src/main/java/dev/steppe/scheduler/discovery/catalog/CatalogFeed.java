package dev.steppe.scheduler.discovery.catalog;

import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.protocol.CatalogUpdate;
import dev.steppe.scheduler.store.schema.discovery.CatalogNodeTable;
import dev.steppe.scheduler.store.schema.discovery.ServiceCatalogTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.CommitListener;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Tells agents what has changed in the catalogue since the index that they have. Every replica keeps the IDs that recent
 * commits touched, so an answer costs what changed and not what there is. Agents that ask from the same index share one
 * encoded answer.
 */
@Component
final class CatalogFeed implements CommitListener {
    private static final int MAX_LOGGED_IDS = 100_000;
    private static final int MAX_SHARED_ANSWERS = 64;

    private final StateReplica replica;
    private final Deque<Change> log = new ArrayDeque<>();
    private int loggedIds;

    /** The log has every change after this index. */
    private long logStart;

    private volatile Version newest = Version.of("", ClusterState.EMPTY);

    private record Change(long index, List<String> nodes, List<String> instances) {
        int size() {
            return nodes.size() + instances.size();
        }
    }

    /** The catalogue after one change. */
    private record Version(
            String incarnation,
            long index,
            CatalogNodeTable nodes,
            ServiceCatalogTable instances,
            Map<Long, byte[]> answers,
            CountDownLatch superseded) {
        static Version of(String incarnation, ClusterState state) {
            return new Version(
                    incarnation,
                    state.index(),
                    state.catalogNodes(),
                    state.catalog(),
                    new ConcurrentHashMap<>(),
                    new CountDownLatch(1));
        }
    }

    CatalogFeed(StateReplica replica) {
        this.replica = replica;
    }

    @Override
    public void committed(StateCommit commit) {
        if (commit.touches(ServiceCatalogTable.TABLE)
                || commit.touches(CatalogNodeTable.TABLE)
                || commit.touches(NodeTable.TABLE)) {
            Stream<String> agents = commit.edits(NodeTable.TABLE).stream()
                    .filter(edit -> CatalogNodeTable.differs(edit.before(), edit.after()))
                    .map(RowEdit::key);
            Change change = new Change(
                    commit.index(),
                    Stream.concat(
                                    agents,
                                    commit.edits(CatalogNodeTable.TABLE).stream()
                                            .map(RowEdit::key))
                            .toList(),
                    commit.edits(ServiceCatalogTable.TABLE).stream()
                            .map(RowEdit::key)
                            .toList());
            if (change.size() > 0) {
                append(change, commit.after());
            }
        }
    }

    @Override
    public synchronized void replaced(ClusterState state) {
        log.clear();
        loggedIds = 0;
        logStart = state.index();
        publish(state);
    }

    /** An encoded {@link CatalogUpdate}, as soon as there is something after {@code index} or the wait is over. */
    byte[] after(String incarnation, long index, Duration wait) throws InterruptedException {
        long deadline = System.nanoTime() + wait.toNanos();
        while (true) {
            Version version = newest;
            if (version.incarnation().isEmpty()) {
                throw Refusal.unavailable("this scheduler has not loaded the catalogue yet");
            }
            // A follower may merely be behind the agent. A leader that is has lost what the agent saw.
            if (index == 0
                    || !version.incarnation().equals(incarnation)
                    || (replica.leads() && replica.state().index() < index)) {
                return answer(version, 0);
            }
            if (version.index() > index) {
                return answer(version, index);
            }
            if (!version.superseded().await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                return CatalogUpdate.unchanged(incarnation, index).encode();
            }
        }
    }

    private synchronized void append(Change change, ClusterState state) {
        log.add(change);
        loggedIds += change.size();
        while (loggedIds > MAX_LOGGED_IDS) {
            Change oldest = log.remove();
            loggedIds -= oldest.size();
            logStart = oldest.index();
        }
        publish(state);
    }

    private void publish(ClusterState state) {
        Version before = newest;
        newest = Version.of(replica.incarnation(), state);
        before.superseded().countDown();
    }

    private byte[] answer(Version version, long from) {
        if (version.answers().size() > MAX_SHARED_ANSWERS) {
            version.answers().clear();
        }
        return version.answers()
                .computeIfAbsent(from, _ -> update(version, from).encode());
    }

    private CatalogUpdate update(Version version, long from) {
        List<CatalogNode> nodes = new ArrayList<>();
        List<ServiceInstance> instances = new ArrayList<>();
        List<String> removedNodes = new ArrayList<>();
        List<String> removedInstances = new ArrayList<>();
        List<Change> changes = from == 0 ? null : changesAfter(from);
        if (changes == null) {
            version.nodes().all().filter(node -> node.modifyIndex() > from).forEach(nodes::add);
            version.instances().rows().all().stream()
                    .filter(it -> it.modifyIndex() > from)
                    .forEach(instances::add);
        } else {
            changes.stream()
                    .flatMap(change -> change.nodes().stream())
                    .distinct()
                    .forEach(id -> version.nodes().find(id).ifPresentOrElse(nodes::add, () -> removedNodes.add(id)));
            changes.stream()
                    .flatMap(change -> change.instances().stream())
                    .distinct()
                    .forEach(id -> version.instances()
                            .find(id)
                            .ifPresentOrElse(instances::add, () -> removedInstances.add(id)));
        }
        nodes.replaceAll(node -> node.withMeta(Map.of()));
        instances.replaceAll(instance -> instance.withChecks(List.of()));
        return new CatalogUpdate(
                version.incarnation(),
                version.index(),
                from == 0,
                nodes,
                instances,
                removedNodes,
                removedInstances,
                version.nodes().count(),
                version.instances().rows().all().size());
    }

    /** Null if the log does not reach back that far. */
    private synchronized @Nullable List<Change> changesAfter(long index) {
        return index < logStart
                ? null
                : log.reversed().stream()
                        .takeWhile(change -> change.index() > index)
                        .toList();
    }
}
