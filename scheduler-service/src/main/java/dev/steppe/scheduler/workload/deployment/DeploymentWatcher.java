package dev.steppe.scheduler.workload.deployment;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.DeadlineQueue;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.springframework.stereotype.Component;

/**
 * Drives each active deployment to its end: it counts healthy allocations, starts the next batch, promotes canaries,
 * and marks the deployment successful or failed. A job's deployment is assessed whenever the deployment, the job or one
 * of its allocations changes, and at its progress deadline. {@link DeploymentNextStep} chooses the step, and
 * {@link AdvanceDeploymentCommand} writes it. The watcher places and stops nothing itself: it creates an evaluation,
 * and the scheduler replaces the next allocations.
 *
 * <p>It runs only on the leader. Its methods are never called concurrently, so its fields need no lock.
 *
 * <p>Counts and deadlines are stored in the deployment, so {@link #begin} rebuilds all that is kept here. The command
 * assesses the deployment again on the writer's thread, so a stale view here cannot cause a wrong step. Every job with
 * an active deployment has an entry in {@code deadlines}, which is how changes to other jobs are ignored.
 */
@Component
public final class DeploymentWatcher implements LeaderWatcher {
    private final Set<JobKey> changedJobs = new TreeSet<>();

    /** The watched jobs whose deployments also depend on the nodes. */
    private final Set<JobKey> systemJobs = new HashSet<>();

    private final DeadlineQueue<JobKey> deadlines = new DeadlineQueue<>();

    @Override
    public void begin(ClusterState state, Instant now) {
        changedJobs.clear();
        deadlines.clear();
        systemJobs.clear();
        state.deployments().active().forEach(deployment -> changedJobs.add(deployment.jobKey()));
    }

    @Override
    public boolean wants(StateCommit commit) {
        return commit.touches(DeploymentTable.TABLE)
                || !commit.after().deployments().active().isEmpty();
    }

    @Override
    public boolean observe(StateCommit commit) {
        commit.edits(DeploymentTable.TABLE)
                .forEach(edit -> changedJobs.add(edit.latest().jobKey()));
        if (deadlines.size() > 0) {
            commit.edits(JobTable.TABLE).forEach(edit -> markChangedIfWatched(edit.key()));
            commit.edits(AllocationTable.TABLE)
                    .forEach(edit -> markChangedIfWatched(edit.latest().job()));
            if (!commit.edits(NodeTable.TABLE).isEmpty()) {
                changedJobs.addAll(systemJobs);
            }
        }
        return !changedJobs.isEmpty();
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        changedJobs.addAll(deadlines.takeDue(now));
        List<CompletableFuture<Boolean>> replies = new ArrayList<>();
        for (JobKey job : changedJobs) {
            deadlines.remove(job);
            systemJobs.remove(job);
            state.deployments().latestOf(job).filter(Deployment::active).ifPresent(deployment -> {
                // Assessed here first, so that the writer is asked only when there is something to write.
                DeploymentNextStep assessment = DeploymentNextStep.of(state, deployment, now);
                deadlines.set(job, assessment.deadline());
                state.jobs()
                        .stored(job)
                        .filter(it -> it.type().runsOnEveryNode())
                        .ifPresent(_ -> systemJobs.add(job));
                if (assessment.step() != DeploymentNextStep.PlainStep.WAIT) {
                    replies.add(commands.submit(new AdvanceDeploymentCommand(deployment.id())));
                }
            });
        }
        changedJobs.clear();
        replies.forEach(StateCommandSubmitter::await);
        return deadlines.next();
    }

    private void markChangedIfWatched(JobKey job) {
        if (deadlines.contains(job)) {
            changedJobs.add(job);
        }
    }
}
