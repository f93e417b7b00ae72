package dev.steppe.scheduler.autoscaling.sizing;

import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.schema.usage.SizedResource;
import dev.steppe.scheduler.store.schema.usage.StoredUsageHistory;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.workload.usage.PresentUsage;
import dev.steppe.scheduler.workload.usage.UnstoredUsageHistory;
import dev.steppe.scheduler.workload.usage.UsageSettings;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/** Moves the history that agents have pushed into the journal when it is due, and deletes what is over a week old. */
@Component
final class UsageHistoryWatcher implements LeaderWatcher {
    /** Keeps a journal entry well under a megabyte, and other writes from waiting. */
    private static final int TASKS_PER_COMMAND = 50;

    private final UnstoredUsageHistory unstored;
    private final PresentUsage present;
    private final UsageSettings settings;
    private final Supplier<ClusterState> newest;
    private Instant sweepAt = Instant.EPOCH;

    @Autowired
    UsageHistoryWatcher(
            UnstoredUsageHistory unstored,
            PresentUsage present,
            UsageSettings settings,
            ObjectProvider<StateReplica> replica) {
        this(unstored, present, settings, () -> replica.getObject().state());
    }

    UsageHistoryWatcher(
            UnstoredUsageHistory unstored,
            PresentUsage present,
            UsageSettings settings,
            Supplier<ClusterState> newest) {
        this.unstored = unstored;
        this.present = present;
        this.settings = settings;
        this.newest = newest;
    }

    @Override
    public void begin(ClusterState state, Instant now) {
        sweepAt = now;
    }

    @Override
    public boolean wants(StateCommit commit) {
        return false;
    }

    @Override
    public boolean observe(StateCommit commit) {
        return false;
    }

    @Override
    public Instant act(ClusterState atBegin, Instant now, StateCommandSubmitter commands) {
        ClusterState state = newest.get();
        if (state.featureVersion() >= FeatureVersions.since(StoredUsageHistory.class)) {
            TaskSizer sizer = new TaskSizer(settings.minHistory());
            inBatches(unstored.due(now).stream())
                    .forEach(tasks -> unstored.move(
                            tasks, now, gathered -> commands.run(new StoreUsageHistoryCommand(gathered, now, sizer))));
        }
        if (!now.isBefore(sweepAt)) {
            present.prune();
            unstored.prune(state);
            Predicate<StoredUsageHistory> expired =
                    row -> row.storedAt().plus(UsageHistory.KEPT).isBefore(now);
            inBatches(state.rows(StoredUsageHistory.TABLE).all().stream()
                            .filter(expired)
                            .map(StoredUsageHistory::task))
                    .forEach(tasks -> commands.run(tx -> {
                        tasks.forEach(task -> tx.rows(StoredUsageHistory.TABLE)
                                .find(task)
                                .filter(expired)
                                .ifPresent(row -> delete(tx, row)));
                        return true;
                    }));
            sweepAt = now.plus(settings.storeInterval());
        }
        return now.plus(settings.interval());
    }

    private static void delete(Transaction tx, StoredUsageHistory row) {
        tx.delete(row);
        for (SizedResource resource : SizedResource.values()) {
            Recommendation.find(tx, row.task(), resource)
                    .filter(Recommendation::automatic)
                    .ifPresent(tx::delete);
        }
    }

    private static Stream<List<TaskKey>> inBatches(Stream<TaskKey> tasks) {
        return tasks.gather(Gatherers.windowFixed(TASKS_PER_COMMAND));
    }
}
