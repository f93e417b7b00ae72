package dev.steppe.scheduler.fleet.drain;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.stereotype.Component;

/** Advances drains whenever a draining node, or a job that is migrating off one, changes. */
@Component
public final class DrainWatcher implements LeaderWatcher {
    private Set<JobKey> migratingJobs = Set.of();

    @Override
    public void begin(ClusterState state, Instant now) {
        migratingJobs = Set.of();
    }

    @Override
    public boolean wants(StateCommit commit) {
        return !commit.after().nodes().draining().isEmpty()
                || !commit.after().allocations().surging().isEmpty();
    }

    @Override
    public boolean observe(StateCommit commit) {
        NodeTable nodes = commit.after().nodes();
        if (commit.touches(NodeTable.TABLE)
                && !commit.after().allocations().surging().isEmpty()) {
            return true;
        }
        if (nodes.draining().isEmpty()) {
            return false;
        }
        Predicate<String> draining =
                id -> nodes.find(id).map(Node::drainStrategy).isPresent();
        return commit.edits(NodeTable.TABLE).stream().map(RowEdit::key).anyMatch(draining)
                || commit.touches(NodeCredentialTable.TABLE)
                || commit.edits(EvaluationTable.TABLE).stream()
                        .anyMatch(it -> migratingJobs.contains(it.latest().jobKey()))
                || commit.edits(VolumeTable.CLAIMS).stream()
                        .anyMatch(it -> draining.test(it.latest().nodeId()))
                || commit.edits(JobTable.TABLE).stream().map(RowEdit::key).anyMatch(migratingJobs::contains)
                || commit.edits(AllocationTable.TABLE).stream()
                        .map(RowEdit::latest)
                        .anyMatch(it -> migratingJobs.contains(it.job()) || draining.test(it.nodeId()));
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        DrainStepPlanner planner = new DrainStepPlanner(state, now);
        migratingJobs = planner.migratingJobs();
        if (!planner.changed().isEmpty() || !planner.drained().isEmpty()) {
            commands.run(new AdvanceDrainsCommand());
        }
        return planner.nextCheck();
    }
}
