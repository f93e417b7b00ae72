package dev.steppe.scheduler.fleet.node;

import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Instant;

/** Marks a node as ready or, if it has missed its heartbeat ({@code silent}), as disconnected or down. */
public record SetNodeStatusCommand(String id, boolean silent) implements Command<Boolean> {
    @Override
    public Boolean decide(Transaction tx) {
        Node node = tx.nodes().find(id).orElse(null);
        NodeStatus status = silent ? statusAfterMissedHeartbeat(tx, id) : NodeStatus.READY;
        if (node == null || node.status() == status || (silent && node.status() == NodeStatus.DOWN)) {
            return false;
        }
        NodeUpdateAndEvaluationWriter.put(tx, withStatus(node, status, tx.now()));
        if (status == NodeStatus.DOWN) {
            NodeUpdateAndEvaluationWriter.markOrphansLost(tx, id);
        }
        return true;
    }

    /**
     * The status after a missed heartbeat: disconnected while the node has a live allocation whose group
     * waits for it to return, and otherwise down.
     */
    public static NodeStatus statusAfterMissedHeartbeat(StateTableReadAccess state, String id) {
        boolean mayReturn = state.allocations().onNode(id).stream()
                .filter(it -> it.live() && state.jobs().stored(it.job()).isPresent())
                .map(state.releases()::groupOf)
                .anyMatch(group -> group.lostAfter() != null || !group.replacesDisconnected());
        return mayReturn ? NodeStatus.DISCONNECTED : NodeStatus.DOWN;
    }

    public static Node withStatus(Node node, NodeStatus status, Instant now) {
        if (node.status() == status) {
            return node;
        }
        String event = status == NodeStatus.READY ? "Node reregistered by heartbeat" : "Node heartbeat missed";
        return node.withStatus(status).withStatusChangedAt(now).noting("Cluster", event, now);
    }
}
