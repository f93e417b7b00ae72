package dev.steppe.scheduler.workload.restart;

import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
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
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Gives {@code max_parallel} allocations of a group their turn to restart, and none while a turn has failed. Only health
 * lifts a halt: that of the failed allocation or, once that has ended, of another that has started since. A further change
 * does not, since it may have nothing to do with the bad one.
 */
record RestartTurnCommand(String nodeId, RestartTurnRequest request) implements Command<Reply> {
    /** How long after its healthy deadline a silent agent keeps its turn. */
    private static final Duration REPORT_GRACE = Duration.ofMinutes(1);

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
        switch (request.step()) {
            case ASK, ASK_WHILE_UNHEALTHY -> {
                return ask(tx, allocation);
            }
            case FAILED -> tx.put(RestartTurn.of(allocation, tx.now()).asFailed());
            case HEALTHY ->
                turnsOfGroup(tx, allocation).stream()
                        .filter(turn ->
                                turn.allocationId().equals(allocation.id()) || (turn.failed() && isGone(tx, turn)))
                        .forEach(tx::delete);
        }
        return reply(tx, Verdict.GO, "");
    }

    private Reply ask(Transaction tx, Allocation allocation) {
        Optional<RestartTurn> own = tx.rows(RestartTurn.TABLE).find(allocation.id());
        if (own.isPresent()) {
            // Trying again does not lift a halt. Being healthy does.
            RestartTurn renewed = RestartTurn.of(allocation, tx.now());
            tx.put(own.get().failed() ? renewed.asFailed() : renewed);
            return reply(tx, Verdict.GO, "");
        }
        UpdateStrategy update = tx.jobs()
                .of(allocation)
                .group(allocation.group())
                .map(TaskGroup::update)
                .orElse(null);
        if (update == null || update.maxParallel() <= 0) {
            return reply(tx, Verdict.UNPACED, "");
        }
        turnsOfGroup(tx, allocation).stream()
                .filter(turn -> isOver(tx, turn, allocation, update))
                .forEach(tx::delete);
        List<RestartTurn> turns = turnsOfGroup(tx, allocation);
        Optional<RestartTurn> failed =
                turns.stream().filter(RestartTurn::failed).findFirst();
        if (failed.isPresent()) {
            return reply(tx, Verdict.HALTED, failed.get().allocationId());
        } else if (turns.size() >= update.maxParallel() && request.step() == Step.ASK) {
            return reply(tx, Verdict.WAIT, turns.getFirst().allocationId());
        } else if (liveInGroup(tx, allocation).allMatch(it -> it.id().equals(allocation.id()))) {
            return reply(tx, Verdict.UNPACED, "");
        }
        tx.put(RestartTurn.of(allocation, tx.now()));
        return reply(tx, Verdict.GO, "");
    }

    private static boolean isOver(Transaction tx, RestartTurn turn, Allocation asker, UpdateStrategy update) {
        Duration stopping = tx.jobs()
                .of(asker)
                .group(asker.group())
                .map(TaskGroup::shutdownDelay)
                .orElse(Duration.ZERO);
        Duration allowed = update.healthyDeadline().plus(stopping).plus(REPORT_GRACE);
        if (!turn.failed() && tx.now().isAfter(turn.startedAt().plus(allowed))) {
            return true;
        }
        Instant upSince = tx.now().minus(update.minHealthyTime());
        return isGone(tx, turn)
                && liveInGroup(tx, asker)
                        .anyMatch(it -> it.createTime().isAfter(turn.startedAt()) && isHealthy(tx, it, upSince));
    }

    /** Agents judge the health of a service's allocations alone. */
    private static boolean isHealthy(Transaction tx, Allocation allocation, Instant upSince) {
        return allocation.status() == ClientStatus.RUNNING
                && allocation
                        .health()
                        .map(Health::healthy)
                        .orElseGet(() -> tx.jobs().of(allocation).type() != JobType.SERVICE
                                && allocation.report().taskStates().values().stream()
                                        .map(TaskState::startedAt)
                                        .allMatch(started -> started == null || started.isBefore(upSince)));
    }

    private static boolean isGone(Transaction tx, RestartTurn turn) {
        return tx.allocations()
                .find(turn.allocationId())
                .filter(it -> it.live() && it.status() != ClientStatus.UNKNOWN)
                .isEmpty();
    }

    private static List<RestartTurn> turnsOfGroup(Transaction tx, Allocation member) {
        return RestartTurn.ofJob(tx, member.job()).stream()
                .filter(turn -> turn.group().equals(member.group()))
                .toList();
    }

    private static Stream<Allocation> liveInGroup(Transaction tx, Allocation member) {
        return tx.allocations().ofJob(member.job()).stream()
                .filter(it -> it.live() && it.group().equals(member.group()));
    }

    private static Reply reply(Transaction tx, Verdict verdict, String blocker) {
        return new Reply(verdict, blocker, tx.index() - 1);
    }
}
