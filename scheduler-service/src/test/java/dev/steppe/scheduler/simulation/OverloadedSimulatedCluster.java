package dev.steppe.scheduler.simulation;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Disconnect;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.fleet.gc.RetentionSettings;
import dev.steppe.scheduler.fleet.node.SetNodeEligibilityCommand;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.deployment.DeploymentCommand;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;

/** One seed's cluster with too much to run, in which nothing fails or finishes unless a test makes it. */
final class OverloadedSimulatedCluster {
    /** With nodes that are alike, chance decides between them, and so at times who gets the last room. */
    private static final boolean ALIKE = Boolean.getBoolean("foresight.alike");

    /** How long after a change something may follow from it: a blocked evaluation's next round, or a verdict. */
    private static final List<Duration> ECHOES =
            List.of(Duration.ofMillis(100), Duration.ofMillis(200), TestJobSpec.MIN_HEALTHY_TIME);

    final SimulatedCluster cluster;
    final SeededRandom dice;

    OverloadedSimulatedCluster(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        cluster = new SimulatedCluster(random.nextLong(), RetentionSettings.DEFAULTS);
        dice = new SeededRandom(random);
        boolean preempts = dice.oneIn(2);
        configure(new SchedulerConfig.Preemption(true, preempts, preempts, preempts));
        for (int number = dice.between(3, 6); number > 0; number--) {
            Amount size = ALIKE
                    ? new Amount(4_000, 8_192, 100_000)
                    : new Amount(3_000 + 137L * number, dice.between(3, 12) * 1_000L + 7L * number, 100_000);
            cluster.join(SampleData.node("n" + number)
                    .withDatacenter(dice.oneIn(10) ? "dc2" : "dc1")
                    .withNodeResources(NodeResources.of(size, "lo", "127.0.0.1"))
                    .withMeta(Map.of("rack", dice.rack())));
        }
        if (dice.oneIn(4)) {
            cluster.submit(new SetNodeEligibilityCommand(anyNode().id(), Node.Eligibility.INELIGIBLE));
        }
        if (seed % 4 == 0) {
            cluster.submit(tx -> {
                tx.put(SimulatedQuotas.namespace(JobKey.DEFAULT_NAMESPACE, "shared"));
                return tx.put(SimulatedQuotas.quota("shared", 0, 6_000 + seed % 7 * 2_000, 0, List.of()));
            });
        }
        for (String id : List.of("logs", "api", "shop", "etl", "mail", "sweep")) {
            if (id.equals("shop") || !dice.oneIn(4)) {
                cluster.run(RegisterJobCommand.of(invent(id)));
            }
        }
        // Either way the cluster is at rest; after the longer time, deployments without room have failed.
        cluster.pass(
                dice.oneIn(2)
                        ? TestJobSpec.MIN_HEALTHY_TIME.multipliedBy(2)
                        : TestJobSpec.PROGRESS_DEADLINE.plusSeconds(10));
    }

    ClusterState state() {
        return cluster.state();
    }

    Node anyNode() {
        return dice.any(state().nodes().all()).orElseThrow();
    }

    void configure(SchedulerConfig.Preemption preemption) {
        cluster.submit(tx -> tx.put(tx.schedulerConfig().current().withPreemptionConfig(preemption)));
    }

    void addLike(String nodeId, int count) {
        Node model = state().nodes().require(nodeId);
        for (int number = 1; number <= count; number++) {
            cluster.join(model.withId("new" + number).withName("new" + number));
        }
    }

    /** Lets time pass, with canaries promoted, until nothing more is to come. It stops wherever something may be due. */
    void comeToRest() {
        NavigableSet<Instant> stops = new TreeSet<>();
        long seen = 0;
        while (true) {
            cluster.settle();
            state().deployments().active().forEach(this::promote);
            cluster.settle();
            Instant now = cluster.now();
            if (state().index() != seen) {
                seen = state().index();
                ECHOES.forEach(echo -> stops.add(now.plus(echo)));
                state().evaluations()
                        .pending()
                        .forEach(it -> stops.add(Objects.requireNonNullElse(it.waitUntil(), now)));
                state().nodes()
                        .draining()
                        .forEach(it -> stops.add(
                                Objects.requireNonNull(it.drainStrategy()).forceDeadline()));
            }
            Instant next = stops.higher(now);
            if (next == null) {
                return;
            }
            cluster.advance(Collections.min(List.of(SimulatedCluster.TICK, Duration.between(now, next))));
        }
    }

    /** By "job.group", how many allocations should run and do not. Counted afresh, without the scheduler's help. */
    Map<String, Integer> unplaced() {
        Map<String, Integer> missing = new TreeMap<>();
        for (StoredJob stored : state().jobs().all()) {
            Job job = state().jobs().current(stored);
            for (TaskGroup group : job.taskGroups()) {
                List<Allocation> held = state().allocations().ofJob(job.key()).stream()
                        .filter(it -> it.group().equals(group.name()))
                        .filter(it -> CommitInvariants.holdsItsName(it) || isWaitedFor(it))
                        .toList();
                long count = job.type().runsOnEveryNode()
                        ? state().nodes().all().stream()
                                .filter(node ->
                                        group.count() > 0 && node.schedulable() && CommitInvariants.suits(group, node))
                                .filter(node -> job.datacenters().contains(node.datacenter()))
                                .filter(node -> held.stream()
                                        .noneMatch(it -> it.nodeId().equals(node.id())))
                                .count()
                        : group.count() - held.size();
                if (count > 0) {
                    missing.put(job.id() + "." + group.name(), (int) count);
                }
            }
        }
        return missing;
    }

    /** With {@code disconnect { replace = false }}, a slot waits for its silent node, and not for room. */
    private boolean isWaitedFor(Allocation it) {
        Disconnect rule = state().releases().groupOf(it).disconnect();
        return it.live() && it.status() == ClientStatus.UNKNOWN && rule != null && Boolean.FALSE.equals(rule.replace());
    }

    private void promote(Deployment deployment) {
        if (deployment.statusDescription().contains("manual promotion")
                && deployment.taskGroups().values().stream()
                        .allMatch(it -> it.healthyAllocs() >= it.desiredCanaries())) {
            cluster.submit(new DeploymentCommand.PromoteCommand(deployment.id(), true, List.of()));
        }
    }

    /** Without manual health checks, which nobody here would answer. */
    private Job invent(String id) {
        Job job = new RandomJobGenerator(dice, () -> FeatureVersions.CURRENT).invent(id);
        boolean manual = job.taskGroups().stream()
                .anyMatch(it -> it.update() != null && it.update().healthCheck() == HealthCheck.MANUAL);
        return manual
                ? invent(id)
                : new TestJobSpec(job).behaving(TestJobSpec.Behaviour.ENDLESS).job();
    }
}
