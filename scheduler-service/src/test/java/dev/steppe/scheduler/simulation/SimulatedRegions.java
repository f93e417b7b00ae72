package dev.steppe.scheduler.simulation;

import dev.steppe.model.Problems;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.api.TestApiRequests;
import dev.steppe.scheduler.autoscaling.SimulatedAutoscaler;
import dev.steppe.scheduler.federation.rollout.SimulatedFederation;
import dev.steppe.scheduler.fleet.gc.RetentionSettings;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.MultiregionJobHandler;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One seed's clusters, each with an autoscaler, and the way from a user's request to them. */
final class SimulatedRegions {
    private static final List<String> NAMES = List.of("west", "east", "north");
    private static final JobAdmissionCheck ADMISSION = SimulatedAutoscaler.admission();
    private static final RetentionSettings SHORT_RETENTION = new RetentionSettings(
            Duration.ofSeconds(40), Duration.ofSeconds(30), Duration.ofSeconds(90), Duration.ofSeconds(90));

    private final Map<String, SimulatedCluster> clusters = new LinkedHashMap<>();
    private final SeededRandom dice;
    private final SimulatedFederation federation;
    private final SimulatedDevices devices;
    private final SimulatedMoves moves;

    private final SimulatedPipelines pipelines;
    private boolean calm;

    SimulatedRegions(
            int count,
            SeededRandom dice,
            SimulatedDevices devices,
            SimulatedMoves moves,
            SimulatedPipelines pipelines) {
        this.moves = moves;
        this.pipelines = pipelines;
        this.devices = devices;
        this.dice = dice;
        this.federation = new SimulatedFederation(ADMISSION, dice.random(), this::scaleMeanwhile);
        for (String name : NAMES.subList(0, count)) {
            SimulatedCluster cluster = new SimulatedCluster(dice.random().nextLong(), SHORT_RETENTION, this::exitTime);
            List<LeaderWatcher> watchers = new ArrayList<>(federation.join(name, cluster::state, cluster.commands()));
            watchers.add(SimulatedAutoscaler.watcher(this::load, cluster::state, cluster::now));
            cluster.add(watchers);
            cluster.equipWith(devices::fit);
            cluster.listen(rules(name));
            cluster.listen(new QuotaInvariants(cluster));
            cluster.listen(new PipelineInvariants());
            clusters.put(name, cluster);
        }
    }

    SimulatedDevices devices() {
        return devices;
    }

    SimulatedMoves moves() {
        return moves;
    }

    SimulatedPipelines pipelines() {
        return pipelines;
    }

    List<String> names() {
        return NAMES.subList(0, clusters.size());
    }

    Collection<SimulatedCluster> all() {
        return clusters.values();
    }

    SimulatedCluster get(String name) {
        return Objects.requireNonNull(clusters.get(name));
    }

    MultiregionInvariants rules(String name) {
        return new MultiregionInvariants(name, clusters);
    }

    void connect(String name, boolean reachable) {
        federation.connect(name, reachable);
    }

    /** From now on every region can be reached, and the load is what the autoscaler aims for. */
    void calmDown() {
        calm = true;
        names().forEach(name -> connect(name, true));
    }

    /** Lets time pass in all regions alike, with everything done as soon as it is due. */
    void pass(int ticks) {
        all().forEach(SimulatedCluster::settle);
        for (int tick = 0; tick < ticks; tick++) {
            for (SimulatedCluster cluster : all()) {
                cluster.advance(SimulatedCluster.TICK);
                cluster.settle();
            }
        }
    }

    /** As {@code job run} does. */
    void run(String name, Job job) {
        var options =
                new RegisterJobCommand.Options(IndexCheck.NONE, RandomJobGenerator.preservesCounts(job.id()), 0, null);
        RegisterJobCommand register = new RegisterJobCommand(job, options, ADMISSION, new Problems());
        MultiregionJobHandler others = federation.seenFrom(name);
        SimulatedCluster cluster = get(name);
        if (others.isMultiregion(job, cluster.state())) {
            others.register(register, false, TestApiRequests.plain(cluster.state()));
        } else {
            cluster.submit(register);
        }
    }

    /** As {@code job stop -global} does. */
    void stopEverywhere(String name, StopJobCommand stop) {
        federation.seenFrom(name).stop(stop, TestApiRequests.plain(get(name).state()));
    }

    private void scaleMeanwhile(JobKey job) {
        if (dice.oneIn(3)) {
            SimulatedCluster cluster = get(dice.of(names()));
            RandomFaultInjector.attempt(
                    () -> SimulatedUsers.scale(cluster, job, "web", dice.between(1, RandomJobGenerator.MOST_COUNT)));
        }
    }

    private Duration exitTime() {
        return Duration.ofSeconds(dice.of(List.of(0, 0, 1, 5)));
    }

    private double load() {
        return SimulatedAutoscaler.TARGET * (calm ? 1 : dice.of(List.of(0.5, 1.0, 1.5)));
    }
}
