package dev.steppe.scheduler.workload.restart;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.protocol.RestartTurnRequest;
import dev.steppe.model.protocol.RestartTurnRequest.Reply;
import dev.steppe.model.protocol.RestartTurnRequest.Step;
import dev.steppe.model.protocol.RestartTurnRequest.Verdict;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.RestartTurn;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;
import java.util.Optional;

/**
 * Gives {@code max_parallel} allocations of a group their turn to restart, and none while a turn has failed. Only health
 * lifts a halt: that of the failed allocation or, once that has ended, of another that has started since. A further change
 * does not, since it may have nothing to do with the bad one.
 */
record RestartTurnCommand(String nodeId, RestartTurnRequest request) implements Command<Reply> {
    static Allocation requireOwn(StateTableReadAccess state, String nodeId, String allocationId) {
        return state.allocations()
                .find(allocationId)
                .filter(it -> it.nodeId().equals(nodeId) && !it.status().ended())
                .orElseThrow(() -> Refusal.notFound("running allocation", allocationId));
    }

    @Override
    public Reply decide(Transaction tx) {
        Allocation allocation = requireOwn(tx, nodeId, request.allocationId());
        if (tx.featureVersion() < 2 || tx.jobs().stored(allocation.job()).isEmpty()) {
            return reply(tx, Verdict.UNPACED, "");
        }
        GroupRestartTurns group = new GroupRestartTurns(tx, allocation, tx.now());
        switch (request.step()) {
            case ASK, ASK_WHILE_UNHEALTHY -> {
                return ask(tx, allocation, group);
            }
            case FAILED -> tx.put(RestartTurn.of(allocation, tx.now()).asFailed());
            case HEALTHY ->
                group.all().stream()
                        .filter(turn ->
                                turn.allocationId().equals(allocation.id()) || (turn.failed() && group.isGone(turn)))
                        .forEach(tx::delete);
        }
        return reply(tx, Verdict.GO, "");
    }

    private Reply ask(Transaction tx, Allocation allocation, GroupRestartTurns group) {
        Optional<RestartTurn> own = tx.rows(RestartTurn.TABLE).find(allocation.id());
        if (own.isPresent()) {
            // Trying again does not lift a halt. Being healthy does.
            RestartTurn renewed = RestartTurn.of(allocation, tx.now());
            tx.put(own.get().failed() ? renewed.asFailed() : renewed);
            return reply(tx, Verdict.GO, "");
        }
        UpdateStrategy update = group.update().orElse(null);
        if (update == null) {
            return reply(tx, Verdict.UNPACED, "");
        }
        group.all().stream().filter(turn -> group.isOver(turn, update)).forEach(tx::delete);
        List<RestartTurn> turns = group.all();
        Optional<RestartTurn> failed =
                turns.stream().filter(RestartTurn::failed).findFirst();
        if (failed.isPresent()) {
            return reply(tx, Verdict.HALTED, failed.get().allocationId());
        } else if (turns.size() >= update.maxParallel() && request.step() == Step.ASK) {
            return reply(tx, Verdict.WAIT, turns.getFirst().allocationId());
        } else if (group.live().allMatch(it -> it.id().equals(allocation.id()))) {
            return reply(tx, Verdict.UNPACED, "");
        }
        tx.put(RestartTurn.of(allocation, tx.now()));
        return reply(tx, Verdict.GO, "");
    }

    private static Reply reply(Transaction tx, Verdict verdict, String blocker) {
        return new Reply(verdict, blocker, tx.index() - 1);
    }
}
