package dev.steppe.scheduler.fleet.gc;

import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.scheduler.api.SchedulerCallLatencyMetrics;
import dev.steppe.scheduler.fleet.node.PurgeNodeCommand;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.ImportReceipt;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Finds garbage off the writer's thread, and deletes it in batches. Each batch checks its rows again. */
@Component
public final class GarbageCollector implements LeaderWatcher {
    private static final int ROWS_PER_COMMAND = 100;

    private final RetentionSettings retention;
    private final SchedulerCallLatencyMetrics timers;
    private Instant nextRun = NEVER;

    public GarbageCollector(RetentionSettings retention, SchedulerCallLatencyMetrics timers) {
        this.retention = retention;
        this.timers = timers;
    }

    @Override
    public void begin(ClusterState state, Instant now) {
        nextRun = now.plus(retention.interval());
    }

    @Override
    public boolean wants(StateCommit commit) {
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        if (!now.isBefore(nextRun)) {
            collect(retention, commands);
            nextRun = now.plus(retention.interval());
        }
        return nextRun;
    }

    /** Collects everything that may be deleted, ignoring the retention times. */
    public void force(StateCommandSubmitter commands) {
        collect(retention.forced(), commands);
    }

    /** Each step reads the state afresh, since one step's deletions turn more rows into garbage for the next. */
    private void collect(RetentionSettings retained, StateCommandSubmitter commands) {
        Supplier<GarbageCollectionRules> freshRules =
                () -> commands.run(tx -> new GarbageCollectionRules(tx.preview(), retained, tx.now()));
        timers.run("system.gc", () -> {
            collectJobs(freshRules.get(), commands);
            reapAllocations(freshRules.get(), commands);
            reapEvaluations(freshRules.get(), commands);
            GarbageCollectionRules rest = freshRules.get();
            collectDeployments(rest, commands);
            collectNodes(rest, commands);
        });
    }

    private static void collectJobs(GarbageCollectionRules rules, StateCommandSubmitter commands) {
        inBatches(
                rules.state().jobs().all().stream().filter(rules::isGarbage),
                rules,
                commands,
                (tx, current, job) -> tx.jobs()
                        .stored(job.key())
                        .filter(current::isGarbage)
                        .ifPresent(_ -> {
                            JobVersionWriter.purge(tx, job.key());
                            // Nobody chose to delete it, so an import may bring it again.
                            ImportReceipt.of(tx, ImportKey.of(job.key())).ifPresent(tx::delete);
                        }));
    }

    private void reapAllocations(GarbageCollectionRules rules, StateCommandSubmitter commands) {
        rules.state().allocations().all().stream()
                .filter(rules::isGarbage)
                .map(Allocation::id)
                .gather(Gatherers.windowFixed(DeleteGarbageCommand.MAX_IDS))
                .forEach(ids -> reap(new DeleteGarbageCommand(List.of(), ids, rules.retention()), commands));
    }

    private void reapEvaluations(GarbageCollectionRules rules, StateCommandSubmitter commands) {
        rules.state().evaluations().all().stream()
                .map(Evaluation::jobKey)
                .distinct()
                .flatMap(rules::evaluationsOf)
                .map(Evaluation::id)
                .gather(Gatherers.windowFixed(DeleteGarbageCommand.MAX_IDS))
                .forEach(ids -> reap(new DeleteGarbageCommand(ids, List.of(), rules.retention()), commands));
    }

    private static void collectDeployments(GarbageCollectionRules rules, StateCommandSubmitter commands) {
        inBatches(
                rules.state().deployments().all().stream().filter(rules::isGarbage),
                rules,
                commands,
                (tx, current, deployment) -> tx.deployments()
                        .find(deployment.id())
                        .filter(current::isGarbage)
                        .ifPresent(tx::delete));
    }

    private static void collectNodes(GarbageCollectionRules rules, StateCommandSubmitter commands) {
        inBatches(
                rules.state().nodes().all().stream().filter(rules::isGarbage),
                rules,
                commands,
                (tx, current, node) -> tx.nodes()
                        .find(node.id())
                        .filter(current::isGarbage)
                        .ifPresent(_ -> new PurgeNodeCommand(node.id()).decide(tx)));
    }

    private void reap(DeleteGarbageCommand reap, StateCommandSubmitter commands) {
        timers.run("evaluation.reap", () -> commands.run(reap));
    }

    private interface DeletionBatch<V> {
        void apply(Transaction tx, GarbageCollectionRules current, V row);
    }

    private static <V> void inBatches(
            Stream<V> rows, GarbageCollectionRules rules, StateCommandSubmitter commands, DeletionBatch<V> deletion) {
        rows.gather(Gatherers.windowFixed(ROWS_PER_COMMAND))
                .forEach(batch -> commands.run(tx -> {
                    batch.forEach(row ->
                            deletion.apply(tx, new GarbageCollectionRules(tx, rules.retention(), tx.now()), row));
                    return batch.size();
                }));
    }
}
