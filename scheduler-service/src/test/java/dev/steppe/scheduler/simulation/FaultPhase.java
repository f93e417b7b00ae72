package dev.steppe.scheduler.simulation;

import dev.steppe.model.json.Json;
import dev.steppe.scheduler.evaluation.EvaluationBrokerSettings;
import dev.steppe.scheduler.scheduling.Plan;
import java.time.Duration;
import java.util.function.UnaryOperator;

/** Runs the parts of one region out of step with each other, and lets mischief strike between them. */
final class FaultPhase implements InterleavingLeaderClient.Meddler {
    private static final int MOST_NESTED_WORKERS = 3;

    private final SimulatedRegions regions;
    private final SimulatedCluster cluster;
    private final SeededRandom dice;
    private final RandomFaultInjector mischief;
    private final SimulatedQuotas quotas;
    private final UnaryOperator<Plan> tampering;
    private int workers;

    /** A worker's process dies, and leaves its delivery out. */
    private static final class WorkerDied extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    FaultPhase(
            SimulatedRegions regions,
            String region,
            SeededRandom dice,
            RandomFaultInjector mischief,
            SimulatedQuotas quotas,
            UnaryOperator<Plan> tampering) {
        this.regions = regions;
        this.cluster = regions.get(region);
        this.dice = dice;
        this.mischief = mischief;
        this.quotas = quotas;
        this.tampering = tampering;
    }

    @Override
    public void betweenCalls() {
        if (dice.oneIn(60)) {
            throw new WorkerDied();
        }
        if (dice.oneIn(60)) {
            cluster.advance(EvaluationBrokerSettings.DEFAULTS.nackTimeout());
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

    void step() {
        quotas.meddle(cluster);
        regions.moves().strike(cluster);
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
                    regions.pass(dice.between(0, 12));
                    cluster.settle();
                    new SteadyStateInvariants(cluster).checkQuietMoment();
                    new QuotaInvariants(cluster).checkQuietMoment();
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

    private void stepAgent(SimulatedNodeAgent agent) {
        if (!dice.oneIn(4)) {
            agent.run();
        }
        if (!dice.oneIn(3)) {
            agent.report();
        }
    }
}
