package dev.steppe.scheduler.simulation;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobDependency;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.ParameterizedJob;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.job.JobTable;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.launch.DispatchJobCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * In one seed of three, jobs depend on each other, batch groups are ordered, and a job is dispatched under a cap. It has
 * dice of its own, so the other seeds tell the stories that they would without it.
 */
final class SimulatedPipelines {
    private static final JobKey RENDER = SampleData.key("render");

    private final SeededRandom dice;
    private boolean enabled;

    SimulatedPipelines(long seed) {
        this.dice = new SeededRandom(new SplittableRandom(seed ^ 0x706970656c696e65L));
        this.enabled = dice.oneIn(3) || Boolean.getBoolean("simulation.pipelines");
    }

    void disable() {
        enabled = false;
    }

    /** The job, perhaps with other dependencies, and perhaps with its groups in order. */
    Job order(Job job, List<String> ids) {
        if (!enabled) {
            return job;
        }
        Job ordered = job.type() == JobType.BATCH && job.group("load").isEmpty() && dice.oneIn(2) ? pipeline(job) : job;
        if (dice.oneIn(2)) {
            return ordered;
        }
        return ordered.withDependsOn(Stream.generate(
                        () -> dice.oneIn(2) ? dice.of(List.of("migrate", "db")) : dice.of(ids))
                .limit(dice.of(List.of(0, 1, 1, 1, 2)))
                .distinct()
                .filter(id -> !id.equals(job.id()))
                .map(id -> new JobDependency(
                        id,
                        Set.of("migrate", "etl", "sweep").contains(id) && !dice.oneIn(6)
                                ? JobDependency.Status.COMPLETE
                                : JobDependency.Status.HEALTHY))
                .toList());
    }

    /** Perhaps does something to the jobs that others wait for, or to the queue. */
    void strike(SimulatedRegions regions, String region) {
        if (!enabled || !dice.oneIn(3)) {
            return;
        }
        SimulatedCluster cluster = regions.get(region);
        JobTable jobs = cluster.state().jobs();
        switch (dice.between(0, 9)) {
            case 0, 1 ->
                regions.run(region, vary(TestJobSpec.batch("migrate", 1)).job());
            case 2, 3 ->
                regions.run(
                        region, vary(TestJobSpec.service("db", 1).rolling(1)).job());
            case 4 ->
                dice.any(jobs.all().stream().filter(StoredJob::latestWaits).toList())
                        .ifPresent(job -> regions.run(region, jobs.latest(job).spec()));
            case 5 -> regions.run(region, render());
            default -> {
                if (jobs.stored(RENDER).isEmpty()) {
                    regions.run(region, render());
                }
                for (int left = dice.between(1, 3); left > 0; left--) {
                    cluster.submit(new DispatchJobCommand(RENDER, "", Map.of(), "", ""));
                }
            }
        }
    }

    private Job render() {
        TestJobSpec spec = vary(
                dice.oneIn(8)
                        ? TestJobSpec.of(JobType.SYSBATCH, RENDER.id(), 1)
                        : TestJobSpec.batch(RENDER.id(), dice.between(1, 2)).rescheduling(1));
        int cap = dice.of(List.of(0, 1, 1, 2, 2, 3));
        Job job = spec.job()
                .withParameterizedJob(
                        new ParameterizedJob(ParameterizedJob.Payload.OPTIONAL, List.of(), List.of(), cap));
        return dice.oneIn(2) ? job : order(job, List.of("db"));
    }

    private TestJobSpec vary(TestJobSpec spec) {
        return spec.labelled("v" + dice.between(0, 2))
                .behaving(dice.oneIn(6) ? TestJobSpec.Behaviour.CRASHES : TestJobSpec.Behaviour.GOOD);
    }

    /** A chain, or a fan out and in again. */
    private Job pipeline(Job job) {
        TaskGroup first = job.taskGroups().getFirst();
        TaskGroup plain = first.withNetworks(List.of()).withCount(1);
        List<TaskGroup> groups = new ArrayList<>(List.of(first));
        groups.add(job.group("side").orElse(plain).withName("side").withAfter(List.of(first.name())));
        boolean fans = dice.oneIn(2);
        if (fans) {
            groups.add(plain.withName("other").withAfter(List.of(first.name())));
        }
        groups.add(plain.withName("load").withAfter(fans ? List.of("side", "other") : List.of("side")));
        return job.withTaskGroups(List.copyOf(groups));
    }
}
