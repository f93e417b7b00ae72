package dev.steppe.scheduler.store.state;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Ids;
import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.schema.node.NodeIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.random.RandomGenerator;

/**
 * One command's view of the newest decided state, with its own changes visible to it. All its changes get one index,
 * the base state's plus one, and apply together. The base state is never modified, so a transaction that is dropped, as
 * when its command throws, leaves no trace.
 *
 * <p>{@link #put} stamps each row with the transaction's index and time. {@link #commit} then adds the derived changes:
 * it matches stray allocations to releases, holds back allocations whose slot is still being vacated, updates job
 * statuses, summaries and quotas' usage, and removes the services of allocations that have ended. Commands need not maintain these.
 *
 * <p>Not thread-safe. A real transaction lives on the writer's thread, and committing it makes nothing durable or
 * visible: that is the writer's job. Dry runs use private transactions on any thread.
 */
public final class Transaction implements StateTableReadAccess {
    private final ClusterState base;
    private final MutableNextState draft;
    private final Instant now;
    private final RandomGenerator random;
    private final boolean belowCurrentVersion;

    public Transaction(ClusterState base, Instant now, RandomGenerator random) {
        this.base = base;
        this.draft = new MutableNextState(base, base.index() + 1, base.nodeIndex());
        this.now = now;
        this.random = random;
        this.belowCurrentVersion = base.featureVersion() < FeatureVersions.CURRENT;
    }

    /** The index that this transaction will have, if it changes anything. */
    public long index() {
        return draft.index();
    }

    public Instant now() {
        return now;
    }

    /** A fresh ID for a row. Not for secrets. */
    public String newId() {
        return Ids.next(random);
    }

    @Override
    public <K extends Comparable<? super K>, V> TableRows<K, V> rows(Table<K, V> table) {
        return draft.rows(table);
    }

    @Override
    public NodeIndex nodeIndex() {
        return draft.nodeIndex();
    }

    /**
     * Adds or replaces a row in the table of its type, and returns it with its indexes and times set. Refuses a row that
     * uses something beyond the cluster's feature version.
     */
    public <V extends Record> V put(V row) {
        return put(tableOf(row), row);
    }

    public <V extends Record> void delete(V row) {
        delete(tableOf(row), row);
    }

    /** Adds a pending evaluation of a job. */
    public Evaluation evaluate(Job job, Trigger trigger) {
        return put(Evaluation.of(newId(), job, trigger));
    }

    /** The state as it would be if committed now, without summaries brought up to date: for dry runs. */
    public ClusterState preview() {
        QuotaUsageUpdater.apply(this, base);
        return draft.state();
    }

    /** Adds the derived changes, and ends the transaction. Empty if nothing changed. */
    public Optional<StateCommit> commit() {
        Set<JobKey> withStrays = StrayAllocationMatcher.apply(this);
        ReplacementAllocationStartGate.apply(this);
        new JobStatusUpdater(this, withStrays).apply();
        ServiceCatalogCleaner.apply(this);
        RestartTurnUpdater.apply(this);
        QuotaUsageUpdater.apply(this, base);
        UnusedClaimCleaner.apply(this);
        StateCommit commit = draft.commit(now);
        return commit.edits().isEmpty() ? Optional.empty() : Optional.of(commit);
    }

    <K extends Comparable<? super K>, V> List<RowEdit<K, V>> edits(Table<K, V> table) {
        return draft.edits(table);
    }

    private <K extends Comparable<? super K>, V> V put(Table<K, V> table, V row) {
        K key = table.keyOf(row);
        V current = rows(table).get(key);
        V stamped = table.stamp().apply(row, current, index(), now);
        if (belowCurrentVersion && !(stamped instanceof FeatureVersionRow)) {
            requireFeatureVersion(table, stamped);
        }
        draft.replace(table, key, current, stamped);
        return stamped;
    }

    private void requireFeatureVersion(Table<?, ?> table, Object row) {
        int version = featureVersion();
        FeatureVersions.firstUseBeyond(version, row).ifPresent(use -> {
            throw new Refusal(
                    ErrorCode.UPGRADE_REQUIRED,
                    use.refusal("the " + table.name().replace('-', ' '), version));
        });
    }

    private <K extends Comparable<? super K>, V> void delete(Table<K, V> table, V row) {
        K key = table.keyOf(row);
        draft.replace(table, key, rows(table).get(key), null);
    }

    @SuppressWarnings("unchecked") // looked up by the row's own type
    private static <V extends Record> Table<?, V> tableOf(V row) {
        return (Table<?, V>) TableRegistry.tableOf(row);
    }
}
