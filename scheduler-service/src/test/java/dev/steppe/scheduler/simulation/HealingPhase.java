package dev.steppe.scheduler.simulation;

import static dev.steppe.scheduler.simulation.CommitInvariants.require;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.deployment.GroupRollout;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.NodeResources;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.schema.region.RegionJobChange;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.deployment.DeploymentCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Mends the nodes and regions and adds room, but changes no job: whatever waits must wake by itself. */
record HealingPhase(SimulatedRegions regions) {
    private static final Duration LONGEST = Duration.ofHours(3);

    void heal() {
        regions.calmDown();
        regions.all().forEach(this::mend);
        awaitRest();
    }

    void awaitRest() {
        Duration passed = Duration.ZERO;
        do {
            require(passed.compareTo(LONGEST) < 0, "the cluster never settles", stillOpen());
            passed = passed.plus(TestJobSpec.MIN_HEALTHY_TIME);
            for (String name : regions.names()) {
                SimulatedCluster cluster = regions.get(name);
                cluster.state()
                        .deployments()
                        .active()
                        .forEach(it -> RandomFaultInjector.attempt(() -> attendTo(name, it)));
                cluster.advance(TestJobSpec.MIN_HEALTHY_TIME);
                cluster.settle();
            }
        } while (!stillOpen().isEmpty() || wakesOnceMore());
    }

    private void mend(SimulatedCluster cluster) {
        for (int spare = 0; spare < RandomJobGenerator.MOST_COUNT + RandomJobGenerator.MOST_CANARIES; spare++) {
            NodeResources roomy = NodeResources.of(new Amount(100_000, 200_000, 100_000), "lo", "127.0.0.1");
            cluster.join(regions.devices()
                    .fitSpare(SampleData.node("spare" + spare)
                            .withNodeResources(roomy)
                            .withMeta(Map.of("rack", "spare" + spare))));
        }
        cluster.submit(new StopJobCommand(SampleData.key("cron"), false, false, 0));
        for (SimulatedNodeAgent agent : cluster.agents()) {
            agent.connected(true);
            agent.cure();
        }
    }

    /** Blocked evaluations are woken in rounds, and one may just be waiting for its turn. */
    private boolean wakesOnceMore() {
        long before = commits();
        regions.pass(1);
        return commits() != before;
    }

    private long commits() {
        return regions.all().stream().mapToLong(it -> it.state().index()).sum();
    }

    private List<Object> stillOpen() {
        List<Object> open = new ArrayList<>();
        for (SimulatedCluster cluster : regions.all()) {
            ClusterState state = cluster.state();
            open.addAll(state.evaluations().pending());
            open.addAll(state.deployments().active());
            open.addAll(state.nodes().draining());
            open.addAll(RebalanceMove.open(state));
            Rebalance.running(state).ifPresent(open::add);
            open.addAll(state.nodeCredentials().inRecovery());
            open.addAll(state.rows(RegionJobChange.TABLE).all());
            cluster.agents().stream()
                    .filter(SimulatedNodeAgent::busy)
                    .map(SimulatedNodeAgent::nodeId)
                    .forEach(open::add);
        }
        return open;
    }

    /** Does for a deployment what only a person can. */
    private void attendTo(String region, Deployment deployment) {
        SimulatedCluster cluster = regions.get(region);
        String id = deployment.id();
        if (deployment.status() == Deployment.Status.PAUSED) {
            cluster.submit(new DeploymentCommand.PauseCommand(id, false));
        } else if (deployment.status() == Deployment.Status.RUNNING && awaitsPromotion(deployment)) {
            cluster.submit(new DeploymentCommand.PromoteCommand(id, true, List.of()));
        } else if (deployment.waitsForRegions() && waitsInVain(region, deployment.jobKey())) {
            boolean complete = deployment.status() == Deployment.Status.BLOCKED;
            cluster.submit(complete ? new DeploymentCommand.UnblockCommand(id) : new DeploymentCommand.FailCommand(id));
        }
    }

    private static boolean awaitsPromotion(Deployment deployment) {
        List<GroupRollout> waiting = deployment.taskGroups().values().stream()
                .filter(group -> group.desiredCanaries() > 0 && !group.promoted())
                .toList();
        return waiting.stream().anyMatch(group -> !group.autoPromote())
                && waiting.stream().allMatch(group -> group.healthyAllocs() >= group.desiredCanaries());
    }

    private boolean waitsInVain(String region, JobKey job) {
        return regions.all().stream()
                        .allMatch(it ->
                                it.state().rows(RegionJobChange.TABLE).all().isEmpty())
                && !regions.rules(region).allAgreeOn(job);
    }
}
