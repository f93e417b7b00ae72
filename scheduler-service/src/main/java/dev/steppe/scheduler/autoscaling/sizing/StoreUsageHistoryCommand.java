package dev.steppe.scheduler.autoscaling.sizing;

import dev.steppe.model.Durations;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.schema.usage.StoredUsageHistory;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.table.TableRows;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.usage.UnstoredUsageHistory;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Adds what the leader has gathered to tasks' stored history, and renews Steppe's own recommendations for them. */
record StoreUsageHistoryCommand(
        Map<TaskKey, UnstoredUsageHistory.Unstored> gathered, Instant gatheredAt, TaskSizer sizer)
        implements Command<Boolean> {

    @Override
    public Boolean decide(Transaction tx) {
        gathered.forEach((key, added) -> tx.jobs()
                .find(key.job())
                .filter(job -> job.createIndex() == added.jobCreateIndex() && hasRoom(tx, key))
                .ifPresent(job -> key.in(job).ifPresent(task -> {
                    UsageHistory history = StoredUsageHistory.of(tx, key).plus(added.history(), tx.now());
                    tx.put(new StoredUsageHistory(key, history, gatheredAt, 0));
                    if (!job.stop() && job.parentId().isEmpty()) {
                        sizer.propose(key.group(), task, history).forEach(proposal -> renew(tx, job, key, proposal));
                    }
                })));
        return true;
    }

    private static boolean hasRoom(Transaction tx, TaskKey key) {
        TableRows<TaskKey, StoredUsageHistory> rows = tx.rows(StoredUsageHistory.TABLE);
        return rows.all().size() < StoredUsageHistory.MAX_ROWS || rows.get(key) != null;
    }

    /** One from outside is left alone, and so is one that was dismissed, until the value moves by more than a tenth. */
    private static void renew(Transaction tx, Job job, TaskKey key, SizeProposal proposal) {
        Recommendation before =
                Recommendation.find(tx, key, proposal.resource()).orElse(null);
        if (before != null && !before.automatic()) {
            return;
        }
        if (!proposal.isChange()) {
            Optional.ofNullable(before).ifPresent(tx::delete);
        } else if (before == null
                || (before.dismissed()
                        ? !TaskSizer.isClose(proposal.value(), before.value())
                        : proposal.value() != before.value())) {
            tx.put(Recommendation.of(
                            before == null ? tx.newId() : before.id(),
                            job,
                            key,
                            proposal.resource(),
                            proposal.value(),
                            tx.now())
                    .withAutomatic(true)
                    .withStats(proposal.stats())
                    .withMeta(new TreeMap<>(Map.of(
                            "reason",
                            proposal.reason(),
                            "history",
                            Durations.format(proposal.history()),
                            "kills",
                            proposal.kills()))));
        }
    }
}
