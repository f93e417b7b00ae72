package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.Refusal;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobVersion;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.deployment.DeploymentCommand;
import dev.steppe.scheduler.workload.job.RevertJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import dev.steppe.scheduler.workload.scaling.ScaleJobCommand;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What people ask of the jobs in one region, and what they may expect of the answer. */
final class SimulatedUsers {
    private final SimulatedRegions regions;
    private final String region;
    private final SimulatedCluster cluster;
    private final SeededRandom dice;
    private final RandomJobGenerator jobs;
    private final List<String> ids;
    /** The last that was run of each job, for when the cluster no longer has it. */
    private final Map<String, Job> files = new HashMap<>();

    /** @param ids the jobs that they run */
    SimulatedUsers(SimulatedRegions regions, String region, SeededRandom dice, List<String> ids) {
        this.regions = regions;
        this.region = region;
        this.cluster = regions.get(region);
        this.dice = dice;
        this.jobs = new RandomJobGenerator(dice, () -> cluster.state().featureVersion());
        this.ids = ids;
    }

    void submit() {
        String id = dice.of(ids);
        Optional<Job> current = cluster.state().jobs().find(SampleData.key(id));
        Job file = files.get(id);
        if (file == null || current.isPresent() || dice.oneIn(3)) {
            file = current.filter(_ -> !dice.oneIn(5))
                    .map(jobs::vary)
                    .orElseGet(() -> regions.moves().vary(regions.devices().ask(jobs.invent(id, regions.names()))));
        }
        file = regions.pipelines().order(file, ids);
        files.put(id, file);
        regions.run(region, file);
    }

    void runAgain(Job job) {
        boolean failed = !job.stop()
                && cluster.stoppedReleases().holdsBack(cluster.state().jobs().requireStored(job.key()))
                && statusOfDeployment(cluster, job.key()).equals(Optional.of(Deployment.Status.FAILED));
        regions.run(region, job.spec());
        require(
                !failed || submittedSince(job),
                "the same file, run again after a failed deployment, does not try again",
                job.key());
    }

    void scale(Job job) {
        scale(cluster, job.key(), dice.of(job.taskGroups()).name(), jobs.count(job.type()));
    }

    static void scale(SimulatedCluster cluster, JobKey job, String group, int count) {
        boolean finished = statusOfDeployment(cluster, job)
                .filter(it -> it == Deployment.Status.BLOCKED || it == Deployment.Status.SUCCESSFUL)
                .isPresent();
        boolean withinBounds = cluster.state()
                .jobs()
                .find(job)
                .filter(it -> it.type() != JobType.SYSTEM)
                .flatMap(it -> it.group(group))
                .filter(it -> count > 0 || it.scaling() == null)
                .isPresent();
        try {
            cluster.submit(new ScaleJobCommand(
                    job, new ScalingRequest(count, Map.of("Group", group), "", false, Map.of(), false, 0)));
        } catch (Refusal refusal) {
            require(!(finished && withinBounds), "a region that has finished cannot scale", refusal);
            throw refusal;
        }
    }

    void stop(Job job) {
        StopJobCommand stop = new StopJobCommand(job.key(), dice.oneIn(2), false, 0);
        if (dice.oneIn(2)) {
            regions.stopEverywhere(region, stop);
        } else {
            cluster.submit(stop);
        }
    }

    void revert(Job job) {
        JobVersion version =
                dice.of(cluster.state().jobs().requireStored(job.key()).history());
        cluster.submit(new RevertJobCommand(job.key(), version.number(), null, (_, _, _) -> {}));
    }

    void order(Deployment deployment) {
        String id = deployment.id();
        List<String> members = cluster.state().allocations().ofJob(deployment.jobKey()).stream()
                .filter(it -> it.deploymentId().equals(id) && it.live())
                .map(Allocation::id)
                .toList();
        cluster.submit(
                switch (dice.between(0, 11)) {
                    case 0, 1 -> new DeploymentCommand.FailCommand(id);
                    case 2 -> new DeploymentCommand.PauseCommand(id, true);
                    case 3, 4 -> new DeploymentCommand.PauseCommand(id, false);
                    case 5 -> new DeploymentCommand.SetHealthCommand(id, members, List.of());
                    case 6 ->
                        new DeploymentCommand.SetHealthCommand(
                                id, List.of(), dice.any(members).stream().toList());
                    case 7 -> new DeploymentCommand.PromoteCommand(id, false, List.of("web"));
                    case 8 -> new DeploymentCommand.UnblockCommand(id);
                    default -> new DeploymentCommand.PromoteCommand(id, true, List.of());
                });
    }

    private boolean submittedSince(Job job) {
        return cluster.state().jobs().requireStored(job.key()).history().stream()
                .anyMatch(it -> it.number() > job.version() && it.cause() == JobVersion.Cause.SUBMISSION);
    }

    private static Optional<Deployment.Status> statusOfDeployment(SimulatedCluster cluster, JobKey job) {
        return cluster.state().deployments().latestOf(job).map(Deployment::status);
    }
}
