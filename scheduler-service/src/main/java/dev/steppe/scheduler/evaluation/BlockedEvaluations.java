package dev.steppe.scheduler.evaluation;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.Allocations;
import dev.steppe.scheduler.state.Commit;
import dev.steppe.scheduler.state.Edit;
import dev.steppe.scheduler.state.Evaluations;
import dev.steppe.scheduler.state.Nodes;
import dev.steppe.scheduler.state.SchedulerConfigs;
import dev.steppe.scheduler.state.State;
import dev.steppe.scheduler.state.Transaction;
import dev.steppe.scheduler.watcher.Watcher;
import dev.steppe.scheduler.writer.Commands;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.springframework.stereotype.Component;

/**
 * Makes blocked evaluations pending again when the cluster gains something that they did not see. Comparing indexes,
 * not reacting to events, means that a gain during planning is never missed.
 */
@Component
public final class BlockedEvaluations implements Watcher {
    /** Under steady churn, waiting work is tried again at this pace, not at that of the commits. */
    private static final Duration LEAST_BETWEEN_ROUNDS = Duration.ofMillis(200);

    private static final int MOST_PER_COMMAND = 1_000;

    private long nodesGainedAt;
    private long roomGainedAt;
    private Instant nextRound = Instant.MIN;

    @Override
    public void begin(State state, Instant now) {
        nodesGainedAt = state.index();
        roomGainedAt = state.index();
        nextRound = now;
    }

    @Override
    public boolean observe(Commit commit) {
        if (commit.touches(SchedulerConfigs.TABLE)
                || commit.edits(Nodes.TABLE).stream().anyMatch(BlockedEvaluations::offersMore)) {
            nodesGainedAt = commit.index();
        }
        if (commit.edits(Allocations.TABLE).stream().anyMatch(BlockedEvaluations::freesRoom)) {
            roomGainedAt = commit.index();
        }
        if (commit.after().evaluations().blocked().isEmpty()) {
            return false;
        }
        return Math.max(nodesGainedAt, roomGainedAt) == commit.index()
                || commit.edits(Evaluations.TABLE).stream()
                        .anyMatch(edit -> edit.latest().status() == Evaluation.Status.BLOCKED);
    }

    @Override
    public Instant act(State state, Instant now, Commands commands) {
        if (now.isBefore(nextRound)) {
            return nextRound;
        }
        List<String> due = state.evaluations().blocked().stream()
                .filter(this::missedAGain)
                .sorted(Comparator.comparingInt(Evaluation::priority)
                        .reversed()
                        .thenComparingLong(Evaluation::createIndex))
                .map(Evaluation::id)
                .toList();
        for (int from = 0; from < due.size(); from += MOST_PER_COMMAND) {
            List<String> batch = due.subList(from, Math.min(due.size(), from + MOST_PER_COMMAND));
            commands.run(tx -> unblock(tx, batch));
            nextRound = now.plus(LEAST_BETWEEN_ROUNDS);
        }
        return NEVER;
    }

    private boolean missedAGain(Evaluation blocked) {
        return blocked.snapshotIndex() < nodesGainedAt
                || (blocked.snapshotIndex() < roomGainedAt && waitsForRoom(blocked));
    }

    /** False when only rules about the nodes themselves stand in the way, which no other allocation's end can change. */
    private static boolean waitsForRoom(Evaluation blocked) {
        return blocked.failedTgAllocs().isEmpty()
                || blocked.failedTgAllocs().values().stream()
                        .anyMatch(failure -> failure.nodesExhausted() > 0
                                || failure.constraintFiltered().keySet().stream()
                                        .anyMatch(rule -> rule.contains("distinct_")));
    }

    private static boolean offersMore(Edit<String, Node> edit) {
        return edit.after() != null && edit.latest().schedulable();
    }

    private static boolean freesRoom(Edit<String, Allocation> edit) {
        Allocation before = edit.before();
        Allocation after = edit.after();
        return before != null
                && before.live()
                && (after == null || !after.live() || !after.grant().equals(before.grant()));
    }

    private static int unblock(Transaction tx, List<String> ids) {
        for (String id : ids) {
            tx.evaluations()
                    .find(id)
                    .filter(evaluation -> evaluation.status() == Evaluation.Status.BLOCKED)
                    .ifPresent(evaluation -> tx.put(evaluation.withStatus(Evaluation.Status.PENDING)));
        }
        return ids.size();
    }
}
