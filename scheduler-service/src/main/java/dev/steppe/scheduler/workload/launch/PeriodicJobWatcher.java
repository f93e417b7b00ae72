package dev.steppe.scheduler.workload.launch;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.PeriodicLaunchTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.DeadlineQueue;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * Launches the children of periodic jobs on schedule. Launches that were missed while there was no leader collapse into
 * one.
 */
@Component
public final class PeriodicJobWatcher implements LeaderWatcher {
    private final DeadlineQueue<JobKey> deadlines = new DeadlineQueue<>();
    private final Map<JobKey, PeriodicLaunchCommand> nextLaunches = new HashMap<>();

    @Override
    public void begin(ClusterState state, Instant now) {
        deadlines.clear();
        nextLaunches.clear();
        state.jobs().launchers().forEach(job -> scheduleNext(state, job.key()));
    }

    @Override
    public boolean wants(StateCommit commit) {
        return commit.touches(PeriodicLaunchTable.TABLE)
                || commit.edits(JobTable.TABLE).stream()
                        .anyMatch(edit -> edit.latest().launchesChildren());
    }

    @Override
    public boolean observe(StateCommit commit) {
        List<JobKey> changed = Stream.concat(
                        commit.edits(JobTable.TABLE).stream()
                                .filter(edit -> edit.latest().launchesChildren())
                                .map(RowEdit::key),
                        commit.edits(PeriodicLaunchTable.TABLE).stream().map(RowEdit::key))
                .toList();
        changed.forEach(key -> scheduleNext(commit.after(), key));
        return !changed.isEmpty();
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        // Every launch is followed by a commit, its own or the one that made it stale, and that commit schedules the
        // next launch.
        List<CompletableFuture<Boolean>> replies = deadlines.takeDue(now).stream()
                .map(key -> commands.submit(requireNonNull(nextLaunches.remove(key))))
                .toList();
        replies.forEach(StateCommandSubmitter::await);
        return deadlines.next();
    }

    private void scheduleNext(ClusterState state, JobKey key) {
        deadlines.remove(key);
        nextLaunches.remove(key);
        state.jobs().find(key).ifPresent(job -> {
            Instant from = state.periodicLaunches()
                    .find(key)
                    .map(PeriodicLaunchTable.PeriodicLaunchRow::until)
                    .filter(job.submitTime()::isBefore)
                    .orElse(job.submitTime());
            CronSchedule.nextLaunch(job, from).ifPresent(due -> {
                deadlines.set(key, due);
                nextLaunches.put(key, new PeriodicLaunchCommand(key, job.jobModifyIndex(), due));
            });
        });
    }
}
