package dev.steppe.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Refusal;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.NodeResources;
import dev.steppe.scheduler.deployment.DeploymentOrder;
import dev.steppe.scheduler.evaluation.BrokerSettings;
import dev.steppe.scheduler.gc.Retention;
import dev.steppe.scheduler.job.StopJob;
import dev.steppe.scheduler.scheduling.Plan;
import dev.steppe.scheduler.state.State;
import dev.steppe.scheduler.testing.Samples;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** One seed's story: a time of trouble in which every part runs out of step, then a time of peace in which all must heal. */
final class Simulation implements MeddledLeader.Meddler {
    private static final int STEPS = 400;
    private static final int MOST_NESTED_WORKERS = 3;
    private static final Duration LONGEST_PEACE = Duration.ofHours(3);
    private static final Retention SHORT_RETENTION = new Retention(
            Duration.ofSeconds(40), Duration.ofSeconds(30), Duration.ofSeconds(90), Duration.ofSeconds(90));

    private final long seed;
    private final Cluster cluster;
    private final Dice dice;
    private final Mischief mischief;
    private final UnaryOperator<Plan> tampering;
    private int workers;

    /** A worker's process dies, and leaves its delivery out. */
    private static final class WorkerDied extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** @param tampering what is done to each plan on its way to the applier, to see the checks fail */
    Simulation(long seed, UnaryOperator<Plan> tampering) {
        SplittableRandom random = new SplittableRandom(seed);
        this.cluster = new Cluster(random.nextLong(), SHORT_RETENTION);
        this.seed = seed;
        this.dice = new Dice(random);
        this.mischief = new Mischief(cluster, dice);
        this.tampering = tampering;
    }

    Cluster cluster() {
        return cluster;
    }

    /** Runs, and tells what went wrong and how to see it again. */
    Optional<String> failure() {
        try {
            run();
            return Optional.empty();
        } catch (AssertionError | RuntimeException e) {
            List<StackTraceElement> where =
                    Stream.of(e.getStackTrace()).limit(4).toList();
            return Optional.of(
                    "seed %d failed at index %d; follow it with -Dsimulation.first=%d -Dsimulation.seeds=1%n%s%nat %s"
                            .formatted(seed, cluster.state().index(), seed, e, where));
        }
    }

    State run() {
        for (int number = dice.between(2, 4); number > 0; number--) {
            cluster.join("n" + number, dice.rack());
        }
        for (int step = 1; step <= STEPS; step++) {
            step();
            if (step % 100 == 0) {
                cluster.invariants().audit(cluster.state());
            }
        }
        heal();
        cluster.invariants().audit(cluster.state());
        new Settlement(cluster.state(), cluster.now()).check();
        return cluster.state();
    }

    @Override
    public void betweenCalls() {
        if (dice.oneIn(60)) {
            throw new WorkerDied();
        }
        if (dice.oneIn(60)) {
            cluster.advance(BrokerSettings.DEFAULTS.nackTimeout());
        }
        for (int steps = dice.oneIn(2) ? dice.between(1, 4) : 0; steps > 0; steps--) {
            step();
        }
    }

    @Override
    public Plan onItsWay(Plan plan) {
        // A follower's plan travels as JSON.
        return tampering.apply(dice.oneIn(20) ? Json.MAPPER.readValue(Json.bytes(plan), Plan.class) : plan);
    }

    private void step() {
        switch (dice.between(0, 15)) {
            case 0, 1, 2 -> mischief.strike();
            case 3, 4, 5, 6, 7 -> work();
            case 8, 9 ->
                cluster.watchers().stream()
                        .filter(_ -> !dice.oneIn(4))
                        .forEach(watcher -> cluster.watch(watcher, dice.oneIn(4) ? 2 : Integer.MAX_VALUE));
            case 10, 11, 12 -> cluster.agents().forEach(this::stepAgent);
            case 13, 14 -> cluster.advance(Duration.ofMillis(dice.between(100, 2_000)));
            default -> {
                if (dice.oneIn(3)) {
                    cluster.pass(Cluster.TICK.multipliedBy(dice.between(0, 12)));
                    new Settlement(cluster.state(), cluster.now()).checkNothingIsForgotten();
                }
            }
        }
    }

    private void work() {
        if (workers == MOST_NESTED_WORKERS) {
            return;
        }
        workers++;
        try {
            cluster.work(this);
        } catch (WorkerDied expected) {
            // Only the nack timer can now free its evaluation.
        } finally {
            workers--;
        }
    }

    private void stepAgent(ModelAgent agent) {
        if (!dice.oneIn(4)) {
            agent.run(cluster.state(), cluster.now());
        }
        if (!dice.oneIn(3)) {
            cluster.report(agent);
        }
    }

    /** Mends the nodes and adds room, but touches no job: whatever waits must wake by itself. */
    private void heal() {
        for (int spare = 0; spare < RandomJobs.MOST_COUNT + RandomJobs.MOST_CANARIES; spare++) {
            NodeResources roomy = NodeResources.of(new Amount(100_000, 200_000, 100_000), "lo", "127.0.0.1");
            cluster.join(Samples.node("spare" + spare).withNodeResources(roomy).withMeta(Map.of("rack", "spare")));
        }
        cluster.submit(new StopJob(Samples.key("cron"), false, false, 0));
        for (ModelAgent agent : cluster.agents()) {
            agent.connected(true);
            agent.cure();
        }
        Instant limit = cluster.now().plus(LONGEST_PEACE);
        do {
            Invariants.require(cluster.now().isBefore(limit), "the cluster never settles", stillOpen());
            cluster.state().deployments().active().forEach(this::attendTo);
            cluster.advance(Spec.MIN_HEALTHY_TIME);
            cluster.settle();
        } while (!stillOpen().isEmpty() || cluster.agents().stream().anyMatch(ModelAgent::busy) || wakesOnceMore());
    }

    /** Blocked evaluations are woken in rounds, and one may just be waiting for its turn. */
    private boolean wakesOnceMore() {
        long before = cluster.state().index();
        cluster.pass(Cluster.TICK);
        return cluster.state().index() != before;
    }

    private List<Object> stillOpen() {
        State state = cluster.state();
        return Stream.of(
                        state.evaluations().pending(),
                        state.deployments().active(),
                        state.nodes().draining())
                .<Object>flatMap(Collection::stream)
                .toList();
    }

    /** Does for a deployment what only a person can. */
    private void attendTo(Deployment deployment) {
        boolean canariesReady = deployment.taskGroups().values().stream()
                .allMatch(group -> group.promoted() || group.healthyAllocs() >= group.desiredCanaries());
        try {
            if (deployment.status() == Deployment.Status.PAUSED) {
                cluster.submit(new DeploymentOrder.Pause(deployment.id(), false));
            } else if (canariesReady && deployment.statusDescription().contains("manual promotion")) {
                cluster.submit(new DeploymentOrder.Promote(deployment.id(), true, List.of()));
            }
        } catch (Refusal overtaken) {
            assertThat(overtaken.kind()).isEqualTo(Refusal.Kind.INVALID);
        }
    }
}
