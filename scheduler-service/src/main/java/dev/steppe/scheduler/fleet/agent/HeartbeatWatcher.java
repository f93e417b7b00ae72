package dev.steppe.scheduler.fleet.agent;

import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.fleet.node.SetNodeStatusCommand;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import org.springframework.stereotype.Component;

/**
 * Marks a node as disconnected or down when its heartbeats stop. Each heartbeat moves the node's deadline, and once a
 * second the watcher submits a {@link SetNodeStatusCommand} for the nodes whose deadline has passed. That command
 * evaluates the node's jobs, so that their allocations are replaced.
 *
 * <p>Request threads record heartbeats concurrently with the watcher's own methods, so the deadlines are in a
 * concurrent map. The command checks the deadline again on the writer's thread, so a heartbeat that arrives while it is
 * queued keeps the node ready.
 *
 * <p>Deadlines live only in the leader's memory: heartbeats are not journalled, only changes of status are. A new
 * leader therefore gives every ready node the failover grace to find it. A pause of this process extends the deadlines,
 * and passive nodes never expire. The watcher never marks a node ready; only {@link RegisterNodeCommand} does.
 */
@Component
public final class HeartbeatWatcher implements LeaderWatcher {
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);
    /** One scheduler takes at most a thousand heartbeats a second. */
    private static final Duration INTERVAL_PER_NODE = Duration.ofMillis(1);

    /** Up to here, heartbeats cost the leader little, and are safer for not depending on a follower too. */
    private static final int MOST_NODES_FOR_LEADER_ALONE = 1_000;

    private static final Duration GATHERER_TIMEOUT = Duration.ofSeconds(10);

    private final HeartbeatSettings settings;
    private final Map<String, Instant> deadlines = new ConcurrentHashMap<>();
    private final Map<String, Instant> lastBatchByFollower = new ConcurrentHashMap<>();
    private volatile Instant lastCheck = Instant.MAX;

    public HeartbeatWatcher(HeartbeatSettings settings) {
        this.settings = settings;
    }

    /** Moves the node's deadline, and returns the interval until its next heartbeat. Any thread may call it. */
    public Duration recordHeartbeat(String nodeId, Instant now) {
        Duration interval = interval();
        deadlines.put(nodeId, now.plus(interval).plus(settings.grace()));
        return interval;
    }

    /** A report's reply tells the agent no new interval, so the time that it was last given must still hold. */
    public void recordReport(String nodeId, Instant now) {
        deadlines.merge(nodeId, now.plus(interval()).plus(settings.grace()), BinaryOperator.maxBy(Instant::compareTo));
    }

    /** Counts a follower among the schedulers that share the heartbeats. */
    void recordBatch(String follower, Instant now) {
        lastBatchByFollower.put(follower, now);
    }

    boolean needsFollowers() {
        return deadlines.size() > MOST_NODES_FOR_LEADER_ALONE;
    }

    @Override
    public void begin(ClusterState state, Instant now) {
        deadlines.clear();
        state.nodes().all().stream()
                .filter(node -> node.status() != NodeStatus.DOWN)
                .forEach(node -> deadlines.put(
                        node.id(), node.status() == NodeStatus.READY ? now.plus(settings.failoverGrace()) : now));
        lastCheck = now;
    }

    @Override
    public boolean wants(StateCommit commit) {
        return commit.touches(NodeTable.TABLE);
    }

    @Override
    public boolean observe(StateCommit commit) {
        for (RowEdit<String, Node> edit : commit.edits(NodeTable.TABLE)) {
            if (edit.after() != null && edit.latest().status() != NodeStatus.DOWN) {
                deadlines.putIfAbsent(edit.key(), commit.time().plus(interval()).plus(settings.grace()));
            }
        }
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        extendDeadlinesAfterStall(now);
        lastBatchByFollower
                .values()
                .removeIf(last -> last.plus(GATHERER_TIMEOUT).isBefore(now));
        List<CompletableFuture<Boolean>> replies = new ArrayList<>();
        for (String id : deadlines.keySet().stream()
                .filter(id -> isExpired(id, now))
                .sorted()
                .toList()) {
            Node node = state.nodes().find(id).orElse(null);
            if (node == null
                    || node.status() == NodeStatus.DOWN
                    || state.nodeCredentials()
                            .find(id)
                            .filter(NodeCredentialTable.NodeCredentialRow::passive)
                            .isPresent()) {
                deadlines.computeIfPresent(id, (_, deadline) -> deadline.isAfter(now) ? deadline : null);
            } else if (node.status() != SetNodeStatusCommand.statusAfterMissedHeartbeat(state, id)) {
                replies.add(commands.submit(
                        tx -> isExpired(id, tx.now()) && new SetNodeStatusCommand(id, true).decide(tx)));
            }
        }
        replies.forEach(StateCommandSubmitter::await);
        return now.plus(CHECK_INTERVAL);
    }

    /** If this process was paused or its clock jumped, the nodes are not to blame for the missed heartbeats. */
    private void extendDeadlinesAfterStall(Instant now) {
        Instant previous = lastCheck;
        Duration stall = Duration.between(previous, now).minus(CHECK_INTERVAL);
        lastCheck = now;
        if (stall.compareTo(CHECK_INTERVAL) > 0) {
            Instant latest = now.plus(interval()).plus(settings.grace());
            deadlines.replaceAll((_, deadline) -> deadline.isAfter(previous) && deadline.isBefore(latest)
                    ? Collections.min(List.of(deadline.plus(stall), latest))
                    : deadline);
        }
    }

    private boolean isExpired(String id, Instant now) {
        return !deadlines.getOrDefault(id, Instant.MAX).isAfter(now);
    }

    private Duration interval() {
        int nodesPerScheduler = deadlines.size() / (1 + lastBatchByFollower.size());
        return Collections.max(List.of(settings.interval(), INTERVAL_PER_NODE.multipliedBy(nodesPerScheduler)));
    }
}
