package dev.steppe.scheduler.fleet.drain;

import dev.steppe.model.Ids;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.node.DrainRecord;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.DesiredTransition;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Map;

/** Marks the allocations that may leave draining nodes now, and ends the drains that are over. */
record AdvanceDrainsCommand() implements Command<Long> {
    @Override
    public Long decide(Transaction tx) {
        DrainStepPlanner planner = new DrainStepPlanner(tx, tx.now());
        SurgeTracker.store(tx, planner.changed(), Trigger.NODE_DRAIN);
        planner.changed().forEach(allocation -> noteDelay(tx, allocation));
        for (Node node : planner.drained()) {
            String event = DrainStepPlanner.overdue(node, tx.now())
                    ? "Node drain complete at its deadline"
                    : "Node drain complete";
            tx.put(DrainNodeCommand.ended(
                            tx.nodes().require(node.id()), DrainRecord.Status.COMPLETE, Map.of(), tx.now())
                    .noting(DrainNodeCommand.SUBSYSTEM, event, tx.now()));
        }
        return tx.index();
    }

    /** Names no job, since whoever reads a node's events may have no right to know of it. */
    private static void noteDelay(Transaction tx, Allocation allocation) {
        if (allocation.surging() && allocation.transition().surge() != DesiredTransition.SurgeStage.STARTING) {
            String event = "Node drain is waiting: allocation %s %s"
                    .formatted(Ids.shorten(allocation.id()), allocation.desiredDescription());
            tx.put(tx.nodes().require(allocation.nodeId()).noting(DrainNodeCommand.SUBSYSTEM, event, tx.now()));
        }
    }
}
