package dev.steppe.scheduler.fleet.node;

import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;

/** Marks a node as eligible or ineligible for new work. Its running allocations stay. */
public record SetNodeEligibilityCommand(String id, Node.Eligibility eligibility)
        implements Command<NodeUpdateAndEvaluationWriter.NodeUpdateResponse> {
    @Override
    public NodeUpdateAndEvaluationWriter.NodeUpdateResponse decide(Transaction tx) {
        Node node = tx.nodes().require(id);
        if (node.schedulingEligibility() == eligibility) {
            return new NodeUpdateAndEvaluationWriter.NodeUpdateResponse(
                    List.of(), 0, node.modifyIndex(), node.modifyIndex());
        }
        if (node.drainStrategy() != null) {
            throw Refusal.invalid(
                    "can not set node's scheduling eligibility to eligible while it is draining; disable the drain first");
        }
        String event = "Node marked as " + Json.name(eligibility) + " for scheduling";
        Node changed = node.withSchedulingEligibility(eligibility).noting("Cluster", event, tx.now());
        return eligibility == Node.Eligibility.ELIGIBLE
                ? NodeUpdateAndEvaluationWriter.putBackInService(tx, changed)
                : NodeUpdateAndEvaluationWriter.put(tx, changed);
    }
}
