package dev.steppe.scheduler.workload.usage;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.protocol.usage.UsagePeriod;
import dev.steppe.model.protocol.usage.UsageReport;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.usage.StoredUsageHistory;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.LeadershipListener;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/**
 * The history that agents have sent to this leader, and that is not in the journal yet. It is merged for each task as it
 * arrives, so its size does not depend on the number of allocations. A new leader starts without it, and the agents
 * then send their recent windows again.
 */
@Component
public final class UnstoredUsageHistory implements LeadershipListener {
    private final UsageSettings settings;
    private final Map<String, Long> receivedByNode = new ConcurrentHashMap<>();
    private final Map<TaskKey, Unstored> byTask = new ConcurrentHashMap<>();

    /** Held while history moves from here to the state, so that a reader finds it in exactly one of them. */
    private final Lock moving = new ReentrantLock();

    /** {@code jobCreateIndex} keeps a purged job's history from a new job with its ID. */
    public record Unstored(long jobCreateIndex, UsageHistory history, Instant dueAt) {}

    public UnstoredUsageHistory(UsageSettings settings) {
        this.settings = settings;
    }

    @Override
    public void begin(ClusterState state) {
        end();
    }

    @Override
    public void end() {
        receivedByNode.clear();
        byTask.clear();
    }

    /** Returns the highest sequence number that this leader has from the node. Taking a report twice changes nothing. */
    public long record(StateTableReadAccess state, String nodeId, UsageReport report, Instant now) {
        Duration skew = Duration.between(report.sentAt(), now);
        return receivedByNode.compute(nodeId, (_, known) -> {
            long received = known == null ? 0 : known;
            if (report.after() > received) {
                return received; // Earlier windows went to another leader, and come first.
            }
            for (UsageReport.Window window : report.windows()) {
                if (window.sequence() > received) {
                    received = window.sequence();
                    state.allocations()
                            .find(window.allocationId())
                            .filter(allocation -> allocation.nodeId().equals(nodeId))
                            .ifPresent(allocation -> add(
                                    state,
                                    allocation,
                                    window.task(),
                                    window.usage().shifted(skew),
                                    window.sequence() <= report.delivered(),
                                    now));
                }
            }
            return received;
        });
    }

    /** The history of each of the job's tasks, stored or not. */
    public Function<TaskKey, UsageHistory> ofJob(Supplier<ClusterState> newest, Job job, Instant now) {
        Map<TaskKey, UsageHistory> histories = new HashMap<>();
        moving.lock();
        try {
            ClusterState state = newest.get();
            for (TaskGroup group : job.taskGroups()) {
                for (Task task : group.tasks()) {
                    TaskKey key = new TaskKey(job.key(), group.name(), task.name());
                    UsageHistory recent = Optional.ofNullable(byTask.get(key))
                            .filter(it -> it.jobCreateIndex() == job.createIndex())
                            .map(Unstored::history)
                            .orElse(UsageHistory.EMPTY);
                    histories.put(key, StoredUsageHistory.of(state, key).plus(recent, now));
                }
            }
        } finally {
            moving.unlock();
        }
        return key -> histories.getOrDefault(key, UsageHistory.EMPTY);
    }

    /** The tasks whose history should be stored now. */
    public List<TaskKey> due(Instant now) {
        return byTask.entrySet().stream()
                .filter(entry -> !entry.getValue().dueAt().isAfter(now))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** Hands the tasks' history to {@code store}, and takes it back if that throws. */
    public void move(List<TaskKey> tasks, Instant now, Consumer<Map<TaskKey, Unstored>> store) {
        Map<TaskKey, Unstored> taken = new TreeMap<>();
        moving.lock();
        try {
            tasks.forEach(task -> Optional.ofNullable(byTask.remove(task)).ifPresent(it -> taken.put(task, it)));
            store.accept(taken);
        } catch (Refusal refusal) {
            // After an unknown outcome the leader steps down, and the agents tell the next one.
            if (refusal.kind() != Refusal.Kind.OUTCOME_UNKNOWN) {
                taken.forEach((task, unstored) -> merge(task, unstored, now));
            }
            throw refusal;
        } finally {
            moving.unlock();
        }
    }

    /** Forgets the nodes that are gone. */
    public void prune(StateTableReadAccess state) {
        receivedByNode.keySet().removeIf(id -> state.nodes().find(id).isEmpty());
    }

    private void add(
            StateTableReadAccess state,
            Allocation allocation,
            String task,
            UsagePeriod usage,
            boolean sentBefore,
            Instant now) {
        StoredJob job = state.jobs()
                .stored(allocation.job())
                .filter(it -> it.owns(allocation))
                .flatMap(it -> state.jobs().stored(requireNonNullElse(it.parent(), it.key())))
                .orElse(null);
        if (job == null
                || !allocation.grant().tasks().containsKey(task)
                || usage.end().isAfter(now.plusSeconds(1))) {
            return;
        }
        TaskKey key = new TaskKey(job.key(), allocation.group(), task);
        Instant storedAt = state.rows(StoredUsageHistory.TABLE)
                .find(key)
                .map(StoredUsageHistory::storedAt)
                .orElse(Instant.EPOCH);
        if ((sentBefore && usage.end().isBefore(storedAt))
                || (byTask.size() >= StoredUsageHistory.MAX_ROWS && !byTask.containsKey(key))) {
            return;
        }
        // A kill is stored at once, but a crash loop writes no more often than a window closes.
        Instant dueAt = usage.kills() > 0
                ? storedAt.plus(settings.windowLength())
                : usage.end().plus(settings.storeInterval());
        merge(key, new Unstored(job.createIndex(), UsageHistory.of(usage, settings.windowLength()), dueAt), now);
    }

    private void merge(TaskKey task, Unstored added, Instant now) {
        byTask.merge(
                task,
                added,
                (before, _) -> before.jobCreateIndex() != added.jobCreateIndex()
                        ? added
                        : new Unstored(
                                added.jobCreateIndex(),
                                before.history().plus(added.history(), now),
                                Collections.min(List.of(before.dueAt(), added.dueAt()))));
    }
}
