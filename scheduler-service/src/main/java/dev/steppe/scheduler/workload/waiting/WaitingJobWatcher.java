package dev.steppe.scheduler.workload.waiting;

import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.springframework.stereotype.Component;

/** Starts jobs whose dependencies are met, and queued children whose turn has come. It sees no commit while none waits. */
@Component
public final class WaitingJobWatcher implements LeaderWatcher {
    private final Set<JobKey> toCheck = new TreeSet<>();

    @Override
    public void begin(ClusterState state, Instant now) {
        toCheck.clear();
        toCheck.addAll(state.jobs().waitingOrWithQueue());
    }

    @Override
    public boolean wants(StateCommit commit) {
        return !commit.after().jobs().waitingOrWithQueue().isEmpty();
    }

    @Override
    public boolean observe(StateCommit commit) {
        JobTable jobs = commit.after().jobs();
        Set<JobKey> waiting = jobs.waitingOrWithQueue();
        if (waiting.isEmpty()) {
            return false;
        }
        Set<JobKey> changed = new HashSet<>();
        commit.edits(JobTable.TABLE).forEach(edit -> {
            changed.add(edit.key());
            Optional.ofNullable(edit.latest().parent()).ifPresent(changed::add);
        });
        commit.edits(DeploymentTable.TABLE)
                .forEach(edit -> changed.add(edit.latest().jobKey()));
        commit.edits(AllocationTable.TABLE).forEach(edit -> {
            changed.add(edit.latest().job());
            Optional.ofNullable(AllocationTable.dispatcherOf(edit.latest().job()))
                    .ifPresent(changed::add);
        });
        // Nodes decide when a restore's recovery ends, and which failures of a system job count.
        if (commit.touches(NodeTable.TABLE)
                || commit.touches(NodeCredentialTable.TABLE)
                || changed.stream().anyMatch(jobs::isDependency)) {
            toCheck.addAll(waiting);
        } else {
            changed.stream().filter(waiting::contains).forEach(toCheck::add);
        }
        return !toCheck.isEmpty();
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        // Checked here first, so that the writer is asked only when there is something to write.
        List<CompletableFuture<Boolean>> replies = toCheck.stream()
                .map(StartWaitingJobsCommand::new)
                .filter(command -> !command.due(state).isEmpty())
                .map(commands::submit)
                .toList();
        toCheck.clear();
        replies.forEach(StateCommandSubmitter::await);
        return NEVER;
    }
}
