package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Multiregion;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.writer.CommitListener;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What must hold of a multi-region job after each commit of one region. */
record MultiregionInvariants(String home, Map<String, SimulatedCluster> regions, Set<String> acceptedRollouts)
        implements CommitListener {
    MultiregionInvariants(String home, Map<String, SimulatedCluster> regions) {
        this(home, regions, new HashSet<>());
    }

    @Override
    public void committed(StateCommit commit) {
        for (RowEdit<JobKey, AcceptedRegionRollout> edit : commit.edits(AcceptedRegionRollout.TABLE)) {
            // At feature version 1, a change on its way to a region cannot store what would keep the counts.
            if (edit.after() != null
                    && commit.touches(JobTable.TABLE)
                    && commit.after().featureVersion() >= 2) {
                checkCountsKept(
                        commit, edit.key(), !acceptedRollouts.add(edit.latest().id()));
            }
        }
        for (RowEdit<String, Deployment> edit : commit.edits(DeploymentTable.TABLE)) {
            if (edit.before() != null
                    && edit.before().status() == Deployment.Status.PENDING
                    && edit.latest().status() == Deployment.Status.RUNNING) {
                checkTurn(commit.after(), edit.latest().jobKey());
            }
        }
    }

    /** Whether every region of the job has the same rollout, and none has failed or withdrawn it, or waits for a dependency. */
    boolean allAgreeOn(JobKey job) {
        ClusterState state = regions.get(home).state();
        Multiregion block = state.jobs().find(job).map(Job::multiregion).orElse(null);
        return block == null
                || block.names().stream()
                        .allMatch(region -> !resubmittedIn(region, job)
                                && regions.get(region)
                                        .state()
                                        .jobs()
                                        .stored(job)
                                        .filter(StoredJob::latestWaits)
                                        .isEmpty()
                                && statusIn(region, state, job)
                                        .filter(it ->
                                                it != Deployment.Status.FAILED && it != Deployment.Status.CANCELLED)
                                        .isPresent());
    }

    /** A change that comes again after a restore was built from counts that are newer than a scale in the backup. */
    private static void checkCountsKept(StateCommit commit, JobKey key, boolean again) {
        Job before = commit.before().jobs().find(key).filter(job -> !job.stop()).orElse(null);
        Job after = commit.after().jobs().find(key).orElse(null);
        if (before == null || after == null) {
            return;
        }
        for (TaskGroup group : after.taskGroups()) {
            before.group(group.name())
                    .filter(old -> RandomJobGenerator.preservesCounts(key.id())
                            ? group.scaling() == null || old.count() > 0
                            : old.scaling() != null
                                    && group.scaling() != null
                                    && justScaled(commit.before(), before, old)
                                    && !(again
                                            && commit.index() - before.jobModifyIndex() > SimulatedCluster.RESTORE_GAP))
                    .ifPresent(old -> require(
                            old.count() == group.count(),
                            "a multi-region submission overwrote a scale",
                            List.of(key, group.name(), old.count(), group.count())));
        }
    }

    private static boolean justScaled(ClusterState state, Job job, TaskGroup group) {
        return state.scalingEvents().ofGroup(job.key(), group.name()).stream()
                .anyMatch(it -> it.event().createIndex() == job.jobModifyIndex());
    }

    private void checkTurn(ClusterState state, JobKey job) {
        Multiregion block = state.jobs().require(job).multiregion();
        boolean goesOn = block.strategy().onFailure().equals(Multiregion.FAIL_LOCAL);
        List<String> ahead = block.names().stream()
                .takeWhile(region -> !region.equals(home))
                .filter(region -> statusIn(region, state, job)
                        .filter(it -> it == Deployment.Status.BLOCKED
                                || it == Deployment.Status.SUCCESSFUL
                                || (goesOn && it == Deployment.Status.FAILED))
                        .isEmpty())
                .toList();
        int most = block.strategy().maxParallel();
        require(
                most == 0 || ahead.size() < most,
                "a region starts a release that those before it have not finished",
                List.of(job, home, ahead));
    }

    /** How another region stands with the rollout that {@code here} has. Empty if it has another. */
    private Optional<Deployment.Status> statusIn(String region, ClusterState here, JobKey job) {
        ClusterState there = regions.get(region).state();
        return AcceptedRegionRollout.of(there, job)
                .filter(it -> AcceptedRegionRollout.of(here, job)
                        .filter(own -> own.id().equals(it.id()))
                        .isPresent())
                .map(it -> there.deployments()
                        .find(it.deploymentId())
                        .map(Deployment::status)
                        // A release that is held, or was dropped while it was, has a deployment in name only.
                        .orElse(
                                it.deploymentId().isEmpty()
                                        ? Deployment.Status.SUCCESSFUL
                                        : Deployment.Status.CANCELLED));
    }

    /** Whether the region has reverted the job, or run it by itself, since the rollout that the regions share. */
    private boolean resubmittedIn(String region, JobKey job) {
        ClusterState there = regions.get(region).state();
        return AcceptedRegionRollout.of(there, job)
                .flatMap(rollout -> there.jobs()
                        .stored(job)
                        .filter(it -> JobVersionWriter.lastSubmission(it).number() > rollout.version()))
                .isPresent();
    }
}
